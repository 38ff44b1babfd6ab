package sample

import (
	"fmt"
	"image"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/proto"
)

// Mask gives each pixel of the image a class id. It is never interpolated or stored with loss.
type Mask struct {
	// File is an image whose palette indices or gray values are the ids.
	File []byte
	// Colors gives the id of each colour, as 0xRRGGBB. An RGB file needs it, and in an 8-bit
	// gray one it replaces the values that it lists. The ids are what is stored.
	Colors map[uint32]uint16
	// BeforeEXIF says that the mask lies on the image as that is stored, so that Check must turn
	// it upright. A mask whose size fits only the stored image is turned anyway.
	BeforeEXIF bool

	moves  []Map  // Pending. They are all applied in one pass when the ids are needed.
	merged []Mask // Those of other samples, each with its own moves.
	memory *maskMemory
}

// Kind returns "mask".
func (*Mask) Kind() string { return "mask" }

// IgnoreID returns the id of the pixels that steps add to a mask.
func (f *Field) IgnoreID() int {
	if f.Ignore != nil {
		return *f.Ignore
	}
	return 255
}

// Reset replaces the file, and forgets all else of the last one.
func (v *Mask) Reset(file []byte) {
	*v = Mask{File: file, moves: v.moves[:0], merged: v.merged[:0], memory: v.memory}
}

func (v *Mask) scratch() *maskMemory {
	if v.memory == nil {
		v.memory = new(maskMemory)
	}
	return v.memory
}

// size returns the size of the mask after its moves.
func (v *Mask) size() (image.Point, error) {
	header, err := codec.ReadHeader(v.File)
	return sizeAfter(v.moves, image.Pt(header.Width, header.Height)), err
}

// Check proves that the mask has the size of its image, and that each pixel has a class or the ignore id.
func (v *Mask) Check(f *Field, c *Checker) error {
	if err := v.align(c, "mask", 1); err != nil || c.SkipPixels {
		return err
	}
	defer v.reserve().release()
	ids, err := v.memory.decode(v, f, image.Rectangle{})
	if err != nil {
		return err
	}
	return f.checkPixels(ids)
}

// align turns the file upright if it must, and checks that its size is that of the image times at most maxScale.
func (v *Mask) align(c *Checker, what string, maxScale int) error {
	v.scratch().decoder.MaxPixels = c.MaxPixels
	header, err := v.memory.decoder.Admit(v.File)
	if err != nil {
		return err
	}
	turn, err := c.image.Turn()
	if err != nil {
		return err
	}
	size := sizeAfter(v.moves, image.Pt(header.Width, header.Height))
	fits := func(image image.Point) bool { return size.X/image.X <= maxScale && image.Mul(size.X/image.X) == size }
	beforeEXIF := v.BeforeEXIF && header.Orientation == 1 // A file with a rotation of its own is upright once decoded.
	if v.BeforeEXIF = false; fits(turn.From) && (beforeEXIF || !fits(turn.To)) && !turn.IsIdentity() {
		v.Move(turn)
	} else if !fits(turn.To) {
		return fmt.Errorf("the %s has %dx%d pixels, and its image has %dx%d", what, size.X, size.Y, turn.To.X, turn.To.Y)
	}
	return nil
}

// checkPixels compares the ids of a mask with the field's classes.
func (f *Field) checkPixels(ids *Pixels) error {
	for i := 0; len(f.Classes) > 0 && i < ids.Width*ids.Height; i++ {
		if id := idAt(ids, i); id >= len(f.Classes) && id != f.IgnoreID() {
			return fmt.Errorf("the mask has the id %d at x %d, y %d: the classes run from 0 to %d, and %d is ignored",
				id, i%ids.Width, i/ids.Width, len(f.Classes)-1, f.IgnoreID())
		}
	}
	return nil
}

// Store writes the file as it is, or as a PNG of ids if the mask has moved or has colours.
func (v *Mask) Store(f *Field, example *proto.Builder) error {
	file, err := v.Encoded(f)
	example.Bytes(f.Name, file)
	return err
}

// Encoded returns the file that Store writes. It is valid until the next call.
func (v *Mask) Encoded(f *Field) ([]byte, error) {
	if len(v.moves)+len(v.merged) == 0 && v.Colors == nil {
		return v.File, nil
	}
	defer v.reserve().release()
	pixels, err := v.render(f, f.added())
	if err == nil {
		err = f.checkPixels(pixels)
	}
	if err != nil {
		return nil, err
	}
	like := codec.Header{Format: codec.PNG}
	if f.Float { // PNG has no floats.
		like = codec.Header{Format: codec.DICOM, Gray: true}
	}
	v.memory.file, err = v.memory.encoder.AppendLike(v.memory.file[:0], pixels, like, 0)
	return v.memory.file, err
}

// Load reads the file.
func (v *Mask) Load(f *Field, example *proto.View) error {
	value := example.Get(f.Name)
	file, ok := value.Bytes()
	if v.Reset(file); !ok {
		return f.notOne(value, f.Kind)
	}
	return nil
}

// Move adds the map to those that are pending.
func (v *Mask) Move(m Map) {
	v.moves = append(v.moves, m)
	for i := range v.merged {
		v.merged[i].Move(m)
	}
}

// Merge implements [Merger].
func (v *Mask) Merge(other Value) {
	from := other.(interface{ mask() *Mask }).mask()
	added := extend(&v.merged)
	added.Reset(from.File)
	added.Colors, added.moves = from.Colors, append(added.moves, from.moves...)
	for i := range from.merged {
		v.Merge(&from.merged[i])
	}
}

func (v *Mask) mask() *Mask { return v }

// Draw tints the pixels by their ids.
func (v *Mask) Draw(f *Field, on Canvas) error {
	defer v.reserve().release()
	ids, err := v.render(f, 0)
	if err == nil {
		on.Tint(ids, 1) // A class then has the colour of its boxes.
	}
	return err
}
