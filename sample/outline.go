package sample

import (
	"fmt"
	"image"
	"unsafe"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/rle"
	"github.com/tfshard/tfshard/internal/jobs/budget"
)

// Outline says which pixels belong to one object, in one of four forms. The zero Outline has no pixels.
// The check turns each form into RLE, with the same pixels that pycocotools gives, and that is what is stored.
type Outline struct {
	// Polygons each list x and y of their corners, in pixels.
	Polygons [][]float64
	// Runs and RLE are COCO's uncompressed and compressed counts.
	Runs []uint32
	RLE  []byte
	// File is a mask. The object is the pixels that have ID, or if that is 0, all that are
	// not 0. The id of an RGB pixel is R + 256·G + 65536·B, as in COCO's panoptic files.
	File []byte
	ID   int
	// Size is that of the picture that the outline was drawn on. Zero means the image's.
	Size image.Point

	moves []Map  // Pending.
	text  []byte // Memory for RLE.
}

// Reset makes the outline empty, and keeps its memory.
func (o *Outline) Reset() { *o = Outline{moves: o.moves[:0], text: o.text[:0]} }

// tracer is the memory in which outlines are traced and moved.
type tracer struct {
	shape       rle.Shape
	resampler   resampler
	part, whole Pixels
	moves       []Map
	file        Pixels
	decoded     []byte       // What file was decoded from.
	claim       budget.Claim // For file, while a sample is checked.
}

// check gives an outline on a picture of the given size its RLE, and empties its other forms.
func (t *tracer) check(o *Outline, size image.Point, decoder *codec.Decoder) (err error) {
	if len(o.File) > 0 {
		if err := t.decode(o.File, decoder); err != nil {
			return err
		}
		o.Size = t.file.Bounds().Max
	} else if o.Size == (image.Point{}) {
		o.Size = size
	}
	if len(o.moves) == 0 && o.Size != size || len(o.moves) > 0 && o.moves[len(o.moves)-1].To != size {
		return fmt.Errorf("it has %dx%d pixels, and its image has %dx%d", o.Size.X, o.Size.Y, size.X, size.Y)
	}
	switch t.shape.Reset(o.Size); {
	case len(o.RLE) > 0:
		return t.shape.AddText(o.RLE)
	case len(o.File) > 0:
		t.addPixels(o.ID)
	case len(o.Runs) > 0:
		err = t.shape.AddRuns(o.Runs)
	case len(o.Polygons) > 0:
		err = t.shape.AddPolygons(o.Polygons)
	default:
		return nil
	}
	if err == nil {
		o.text = t.shape.AppendText(o.text[:0])
		o.RLE, o.Polygons, o.Runs, o.File = o.text, nil, nil, nil
	}
	return err
}

// decode sets file, unless the previous object had the same.
func (t *tracer) decode(file []byte, decoder *codec.Decoder) error {
	if len(file) == len(t.decoded) && unsafe.SliceData(file) == unsafe.SliceData(t.decoded) {
		return nil
	}
	header, err := decoder.Admit(file)
	if err != nil {
		return err
	}
	t.release(decoder)
	t.claim.Need(header.Memory(image.Pt(header.Width, header.Height)))
	t.decoded = file
	return decoder.Decode(&codec.Job{Data: file, IDs: true, Out: &t.file})
}

// release drops the decoded file, and the decoder's memory, if they were only lent.
func (t *tracer) release(decoder *codec.Decoder) {
	t.claim.End(func() { t.file = Pixels{}; decoder.Drop() })
}

func (t *tracer) addPixels(want int) {
	width, height := t.file.Width, t.file.Height
	for x := range width {
		for y := range height {
			if id := idAt(&t.file, y*width+x); id != 0 && (id == want || want == 0) {
				t.shape.Add(x*height+y, x*height+y+1)
			}
		}
	}
}

// draw sets the pixels of a checked outline to 1 in a picture of zeros, after the given moves.
func (t *tracer) draw(result []uint8, o *Outline, moves []Map) error {
	if len(o.RLE) == 0 {
		return nil
	}
	t.shape.Reset(o.Size)
	if err := t.shape.AddText(o.RLE); err != nil {
		return err
	}
	if part := t.shape.Bounds(); !part.Empty() {
		t.part.Reset(part.Dx(), part.Dy(), 1)
		t.shape.Draw(t.part.Uint8, part)
		t.resampler.plan(moves, o.Size)
		resample(&t.resampler, result, &t.part, part)
	}
	return nil
}

func (t *tracer) render(o *Outline, moves []Map) (*Pixels, error) {
	size := sizeAfter(moves, o.Size)
	t.whole.Reset(size.X, size.Y, 1)
	clear(t.whole.Uint8)
	return &t.whole, t.draw(t.whole.Uint8, o, moves)
}

// settle applies an outline's pending moves to its RLE.
func (t *tracer) settle(o *Outline) error {
	if len(o.moves) == 0 {
		return nil
	}
	size := o.moves[len(o.moves)-1].To
	if len(o.RLE) > 0 {
		transpose := Map{X: [3]float64{0, 1}, Y: [3]float64{1, 0}, From: size, To: image.Pt(size.Y, size.X)}
		t.moves = append(append(t.moves[:0], o.moves...), transpose)
		columns, err := t.render(o, t.moves)
		if err != nil {
			return err
		}
		t.shape.Reset(size)
		t.shape.AddColumns(columns.Uint8)
		o.text = t.shape.AppendText(o.text[:0])
		o.RLE = o.text
	}
	o.Size, o.moves = size, o.moves[:0]
	return nil
}

// Pixels returns the outline of a checked object after its moves, as ones on zeros. They are valid until the next call.
func (v *Objects) Pixels(row int) (*Pixels, error) {
	return v.tracer.render(&v.Outlines[row], v.Outlines[row].moves)
}

// RLE returns the outline of a checked object after its moves, as COCO's compressed counts. It is empty if there is none.
func (v *Objects) RLE(row int) ([]byte, error) {
	err := v.tracer.settle(&v.Outlines[row])
	return v.Outlines[row].RLE, err
}
