package sample

import (
	"image"
	"net/url"
	"slices"
	"unsafe"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Number is the type of an array's elements.
type Number interface {
	bool | uint8 | uint16 | int32 | int64 | float32
}

// Heading says which array of a batch a value adds to.
type Heading struct {
	Name string
	// Ragged says that a sample has a list of rows, not just one.
	Ragged bool
	// Offsets names an array that gets the Starts of a ragged one.
	Offsets string
	// Fill pads rows that are smaller than the largest of their batch.
	Fill float32
}

// Collator gathers the arrays of a run of samples on one goroutine. [Join] makes a batch of several runs.
type Collator struct {
	// Size is that of the sample's finished image. Set it before each Add.
	Size image.Point

	spec     Spec
	samples  int
	columns  []column
	found    int                // The column that was found last.
	headings map[string]Heading // By field name.
	shape    [4]int             // Memory for the shape of one block.
}

// column collects one array of a batch. Each sample adds a block of rows to it.
type column struct {
	Heading
	element string // NumPy's name for the type, or "bytes".
	fill    []byte // One element.
	row     []int  // The shape of the zero value's row. No batch has a smaller one.
	shapes  []int  // Of each block: its number of rows, and then the shape of a row.
	data    []byte
	lengths []int // Of each byte string.
}

// Reset empties the collator, for samples of the given spec. It keeps its memory while the spec is the same slice.
func (c *Collator) Reset(spec Spec) {
	if len(spec) != len(c.spec) || unsafe.SliceData(spec) != unsafe.SliceData(c.spec) {
		*c = Collator{spec: spec, headings: map[string]Heading{}}
		var zero Sample
		spec.Fit(&zero)
		_ = c.Add(&zero) // Declares the arrays, so that an empty batch has them too.
	}
	c.truncate(0)
}

// Add collates a checked sample. After an error, nothing of it has been added.
func (c *Collator) Add(s *Sample) error {
	for i, value := range s.Values {
		if err := value.Collate(&c.spec[i], c); err != nil {
			c.truncate(c.samples)
			return inField(&c.spec[i], err)
		}
	}
	c.samples++
	return nil
}

// truncate keeps only the first samples.
func (c *Collator) truncate(samples int) {
	c.samples = samples
	for i := range c.columns {
		col := &c.columns[i]
		col.shapes = col.shapes[:min(samples*(1+len(col.row)), len(col.shapes))]
		elements := 0
		for shape := range slices.Chunk(col.shapes, 1+len(col.row)) {
			elements += pixel.Count(shape)
		}
		size := elements * len(col.fill)
		if col.element == bytesElement {
			col.lengths = col.lengths[:elements]
			for _, length := range col.lengths {
				size += length
			}
		}
		col.data = col.data[:size]
	}
}

// Rows adds a sample's block to an array, and returns it for the caller to fill.
// The shape is the number of rows, and then the shape of one row.
func Rows[T Number](c *Collator, heading Heading, shape ...int) []T {
	col := c.find(heading.Name)
	if col == nil {
		name, fill := describe[T](heading.Fill)
		col = c.declare(heading, name, fill, shape)
	}
	start, size := len(col.data), pixel.Count(shape)*len(col.fill)
	col.shapes, col.data = append(col.shapes, shape...), slices.Grow(col.data, size)[:start+size]
	return pixel.Cast[T](col.data[start:])
}

const bytesElement = "bytes"

// Strings is Rows for byte strings, which it copies.
func (c *Collator) Strings(heading Heading, values [][]byte, shape ...int) {
	col := c.find(heading.Name)
	if col == nil {
		col = c.declare(heading, bytesElement, nil, shape)
	}
	col.shapes = append(col.shapes, shape...)
	for _, value := range values {
		col.data, col.lengths = append(col.data, value...), append(col.lengths, len(value))
	}
}

// find starts its search at the column after the last one found, since every sample adds to them in the same order.
func (c *Collator) find(name string) *column {
	for range c.columns {
		if c.found++; c.found >= len(c.columns) {
			c.found = 0
		}
		if col := &c.columns[c.found]; col.Name == name {
			return col
		}
	}
	return nil
}

func (c *Collator) declare(heading Heading, element string, fill []byte, shape []int) *column {
	c.columns = append(c.columns, column{Heading: heading, element: element, fill: fill, row: slices.Clone(shape[1:])})
	return &c.columns[len(c.columns)-1]
}

// heading returns the usual names of a field's array and of its offsets.
func (c *Collator) heading(f *Field) Heading {
	heading, known := c.headings[f.Name]
	if !known {
		heading = Heading{Name: f.ArrayName(), Ragged: true, Offsets: f.ArrayName() + ";offsets"}
		c.headings[f.Name] = heading
	}
	return heading
}

// reserved are the names of a batch's own arrays.
var reserved = []string{
	"keys", "images", "seq_lens", "image_sizes", "depths", "classes", "soft_labels", "texts", "indices", "values", "dense_shape", "targets", "target_lengths",
	"masks", "instance_masks", "keypoints", "boxes", "box_classes", "box_slices", "box_offsets", "box_ignored", "box_names",
}

// ArrayName returns the name of the field's array: the field's name, escaped to be
// a file name, with a prefix if one of the batch's own arrays has that name.
func (f *Field) ArrayName() string {
	name := url.PathEscape(f.Name)
	if slices.Contains(reserved, name) {
		return "feature;" + name
	}
	return name
}
