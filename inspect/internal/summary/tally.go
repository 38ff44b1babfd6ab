package summary

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// Tally is what one worker has seen. Tallies add up to the same in any order.
type Tally struct {
	payloads            map[string]int64
	features            [2][proto.Int64 + 1]map[string]*Feature // Plain ones and then lists, by kind and name.
	images              Images
	classes, boxClasses classCounts
	maskClasses         classCounts // Of pixels.
	labelLengths        Histogram
	characters          map[rune]bool

	options schema.Options
	file    *input.File // The one that fields are for.
	fields  []field
	view    proto.View
	list    sample.List
}

// field reads one field alone, so that a fault in another does not hide it.
type field struct {
	*schema.Mapping
	sample sample.Sample
}

// NewTally returns an empty Tally.
func NewTally(options schema.Options) *Tally {
	t := &Tally{
		options: options, payloads: map[string]int64{}, labelLengths: Histogram{}, characters: map[rune]bool{},
		images: Images{Formats: map[string]int64{}, Widths: Histogram{}, Heights: Histogram{}},
	}
	for i := range t.features {
		for kind := range t.features[i] {
			t.features[i][kind] = map[string]*Feature{}
		}
	}
	return t
}

// Add counts a record.
func (t *Tally) Add(r input.Record) error {
	if !r.Parse(&t.view) {
		t.payloads["other"]++
		return nil
	}
	for name, value := range t.view.All() {
		t.addValue(t.feature(0, name, value.Kind()), value)
	}
	payload := "Example"
	for name, steps := range t.view.Lists() {
		payload = "SequenceExample"
		t.addList(name, steps)
	}
	t.payloads[payload]++
	if t.file != r.File {
		if err := t.open(r.File); err != nil {
			return r.Problem("", err)
		}
	}
	for i := range t.fields {
		t.addField(&t.fields[i])
	}
	return nil
}

// feature counts one more record with a feature, and returns it.
func (t *Tally) feature(list int, name []byte, kind proto.Kind) *Feature {
	f := t.features[list][kind][string(name)]
	if f == nil {
		f = &Feature{Name: string(name), Type: kind.String()}
		t.features[list][kind][f.Name] = f
	}
	f.Present++
	return f
}

func (t *Tally) addList(name []byte, steps []proto.Value) {
	var kind proto.Kind
	for _, step := range steps {
		kind = cmp.Or(kind, step.Kind())
	}
	f := t.feature(1, name, kind)
	f.Steps.add(int64(len(steps)))
	for _, step := range steps {
		t.addValue(f, step)
	}
}

func (t *Tally) addValue(f *Feature, value proto.Value) {
	f.Length.add(int64(value.Len()))
	switch value.Kind() {
	case proto.Bytes:
		t.list.Bytes = value.AppendBytes(t.list.Bytes[:0])
		for _, text := range t.list.Bytes {
			f.Sizes.add(int64(len(text)))
		}
	case proto.Int64:
		t.list.Ints = value.AppendInts(t.list.Ints[:0])
		for _, n := range t.list.Ints {
			f.Ints.add(n)
		}
	case proto.Float:
		t.list.Floats = value.AppendFloats(t.list.Floats[:0])
		for _, x := range t.list.Floats {
			if math.Abs(float64(x)) <= math.MaxFloat32 {
				f.Floats.add(x)
			}
		}
	}
}

// open finds a file's image, label, objects and mask. Records with no image may still have a label.
func (t *Tally) open(file *input.File) error {
	m, err := t.options.OpenWithAnyLabel(&file.Manifest().Description, &t.view)
	if err != nil {
		return err
	}
	t.file, t.fields = file, t.fields[:0]
	var s sample.Sample
	m.Spec.Fit(&s)
	image, objects := sample.First[*sample.Image](&s), sample.First[*sample.Objects](&s)
	for i, value := range s.Values {
		switch f := m.Spec[i]; {
		case value == image:
			t.images.merge(&Images{Feature: m.Features(i)[0], Convention: m.Convention().String()})
		case value == objects:
			t.boxClasses.names = f.Classes
		case value == sample.First[*sample.Mask](&s):
			t.maskClasses.names = f.Classes
		case f.Name == sample.Label:
			t.classes.names = f.Classes
		default:
			continue
		}
		t.fields = append(t.fields, field{Mapping: m.Select(func(f *sample.Field) bool { return f.Name == m.Spec[i].Name })})
	}
	return nil
}

func (t *Tally) addField(f *field) {
	err := f.Read(&t.view, &f.sample)
	if image := sample.First[*sample.Image](&f.sample); image != nil {
		t.addImage(image)
	} else if err != nil {
		return // Faults are for verify to report.
	} else if objects := sample.First[*sample.Objects](&f.sample); objects != nil {
		t.addObjects(objects)
	} else if mask := sample.First[*sample.Mask](&f.sample); mask != nil {
		t.addMask(&f.Spec[0], mask)
	} else if class := sample.First[sample.Classified](&f.sample); class != nil {
		class.EachClass(t.classes.addOne)
	} else if text := sample.First[*sample.Text](&f.sample); text != nil {
		length := int64(0)
		for _, char := range string(norm.NFC.Bytes(text.Value)) {
			t.characters[char], length = true, length+1
		}
		t.labelLengths[length]++
	}
}

func (t *Tally) addObjects(objects *sample.Objects) {
	objects.EachClass(t.boxClasses.addOne)
	t.images.Boxes += int64(len(objects.Boxes))
	t.images.Ignored += count(objects.Ignored, func(ignored bool) bool { return ignored })
	t.images.Outlines += count(objects.Outlines, func(o sample.Outline) bool { return len(o.RLE)+len(o.File) > 0 })
	t.images.Keypoints += count(objects.Keypoints, func(p sample.Keypoint) bool { return p.Visibility != sample.Absent })
}

func count[T any](values []T, counts func(T) bool) (n int64) {
	for _, value := range values {
		if counts(value) {
			n++
		}
	}
	return n
}

func (t *Tally) addMask(f *sample.Field, mask *sample.Mask) {
	if ids, err := mask.Pixels(f); err == nil {
		addPixels(&t.maskClasses, ids.Uint8)
		addPixels(&t.maskClasses, ids.Uint16)
	}
	if ignored := t.maskClasses.byID[int64(f.IgnoreID())]; ignored != nil {
		ignored.Name = "(ignored)"
	}
}

// addPixels counts ids a run at a time.
func addPixels[T uint8 | uint16](to *classCounts, ids []T) {
	start := 0
	for i, id := range ids {
		if i+1 == len(ids) || ids[i+1] != id {
			to.add(int64(id), nil, int64(i+1-start))
			start = i + 1
		}
	}
}

func (t *Tally) addImage(image *sample.Image) {
	add := func(format string, width, height int) {
		t.images.Formats[format]++
		t.images.Widths[int64(width)]++
		t.images.Heights[int64(height)]++
	}
	if image.Slices() == 0 {
		t.images.Formats["unreadable"]++
	}
	for _, pixels := range image.Pixels {
		add("raw", pixels.Width, pixels.Height)
	}
	for _, file := range image.Files {
		if header, err := codec.ReadHeader(file); err == nil {
			if add(header.Format.String(), header.Width, header.Height); header.Orientation > 1 {
				t.images.Rotated++
			}
		} else if len(file) > 0 || len(image.Files) == 1 { // A volume may have blank slices.
			t.images.Formats["unreadable"]++
		}
	}
}

// classCounts counts the ids of one field.
type classCounts struct {
	names []string // The manifest's.
	byID  map[int64]*Class
}

func (c *classCounts) addOne(id *int64, name []byte) { c.add(*id, name, 1) }

// add counts a class. If records name it differently, the name that sorts first is kept, whatever their order.
func (c *classCounts) add(id int64, name []byte, count int64) {
	class := c.byID[id]
	if c.byID == nil {
		c.byID = map[int64]*Class{}
	}
	if class == nil {
		class = &Class{ID: id}
		c.byID[id] = class
	}
	if class.Count += count; len(name) > 0 && (class.Name == "" || string(name) < class.Name) {
		class.Name = string(name)
	}
}

func (c *classCounts) merge(other *classCounts) {
	if len(c.names) == 0 {
		c.names = other.names
	}
	for id, class := range other.byID {
		c.add(id, []byte(class.Name), class.Count)
	}
}

// sorted prefers the manifest's names, and includes its classes that no record had.
func (c *classCounts) sorted() (classes []Class) {
	for id, name := range c.names {
		if name != "" && len(c.byID) > 0 {
			c.add(int64(id), nil, 0)
			c.byID[int64(id)].Name = name
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.byID)) {
		classes = append(classes, *c.byID[id])
	}
	return classes
}
