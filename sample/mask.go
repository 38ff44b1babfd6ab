package sample

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/proto"
)

// Mask gives each pixel of the image a class id. It is never interpolated or stored with loss.
type Mask struct {
	// File is an image whose palette indices or gray values are the ids.
	File []byte

	moves  []Map // Pending. They are all applied in one pass when the ids are needed.
	memory *maskMemory
}

type maskMemory struct {
	decoder       codec.Decoder
	encoder       codec.Encoder
	stored, moved Pixels
	file          []byte
}

var noPixels Pixels

// ignored is the id of the pixels that steps add to a mask.
const ignored = 255

// Kind returns "mask".
func (*Mask) Kind() string { return "mask" }

// Reset replaces the file, and forgets the moves of the last one.
func (v *Mask) Reset(file []byte) { v.File, v.moves = file, v.moves[:0] }

// size returns the size of the mask after its moves.
func (v *Mask) size() (image.Point, error) {
	if len(v.moves) > 0 {
		return v.moves[len(v.moves)-1].To, nil
	}
	header, err := codec.ReadHeader(v.File)
	return image.Pt(header.Width, header.Height), err
}

// Check proves that the mask has the size of its image, and decodes to ids that fit the field.
func (v *Mask) Check(f *Field, c *Checker) error {
	if err := v.checkSize(c); err != nil || c.SkipPixels {
		return err
	}
	if err := v.decode(&c.decoder, &c.ids); err != nil {
		return err
	} else if len(c.ids.Uint16) > 0 && !f.Wide {
		return errWideMask
	}
	return nil
}

var errWideMask = errors.New("the mask has 16 bits, and its field has 8")

func (v *Mask) checkSize(c *Checker) error {
	size, err := v.size()
	if err != nil {
		return err
	}
	if want, err := c.ImageSize(); err != nil {
		return err
	} else if size != want {
		return fmt.Errorf("the mask has %dx%d pixels, and its image has %dx%d", size.X, size.Y, want.X, want.Y)
	}
	return nil
}

func (v *Mask) decode(decoder *codec.Decoder, ids *Pixels) error {
	err := decoder.Decode(&codec.Job{Data: v.File, IDs: true, Out: ids})
	if err == nil && ids.Channels != 1 {
		return errors.New("the mask has colours in place of ids: save it with a palette, or as gray")
	}
	return err
}

// Store writes the file as it is, or as a PNG if the mask has moved.
func (v *Mask) Store(f *Field, example *proto.Builder) error {
	if len(v.moves) == 0 {
		example.Bytes(f.Name, v.File)
		return nil
	}
	ids, err := v.render(ignored)
	if err == nil {
		v.memory.file, err = v.memory.encoder.Append(v.memory.file[:0], ids, codec.PNG, 0)
		example.Bytes(f.Name, v.memory.file)
	}
	return err
}

// Load reads the file.
func (v *Mask) Load(f *Field, example *proto.View) error {
	value := example.Get(f.Name)
	file, ok := value.Bytes()
	if v.Reset(file); !ok {
		return f.notOne(value, "mask")
	}
	return nil
}

// Move adds the map to those that are pending.
func (v *Mask) Move(m Map) { v.moves = append(v.moves, m) }

// Collate adds the ids to the array of the field's name.
func (v *Mask) Collate(f *Field, c *Collator) (err error) {
	ids := &noPixels
	if len(v.File) > 0 {
		if ids, err = v.render(ignored); err != nil {
			return err
		}
	}
	heading := Heading{Name: c.heading(f).Name, Fill: ignored}
	switch {
	case f.Wide:
		wide := Rows[uint16](c, heading, 1, ids.Height, ids.Width)
		copy(wide, ids.Uint16)
		for i, id := range ids.Uint8 {
			wide[i] = uint16(id)
		}
	case len(ids.Uint16) > 0:
		return errWideMask
	default:
		copy(Rows[uint8](c, heading, 1, ids.Height, ids.Width), ids.Uint8)
	}
	return nil
}

// Draw tints the pixels by their ids.
func (v *Mask) Draw(_ *Field, on Canvas) error { return v.tint(on, 0) }

func (v *Mask) tint(on Canvas, shade int64) error {
	ids, err := v.render(0)
	if err == nil {
		on.Tint(ids, shade)
	}
	return err
}

// render returns the ids after the moves, with fill where a pixel has been outside any of their windows.
func (v *Mask) render(fill uint16) (*Pixels, error) {
	if v.memory == nil {
		v.memory = new(maskMemory)
	}
	stored, moved := &v.memory.stored, &v.memory.moved
	if err := v.decode(&v.memory.decoder, stored); err != nil {
		return nil, err
	}
	switch {
	case len(v.moves) == 0:
		return stored, nil
	case len(stored.Uint16) > 0:
		resample(moved, stored, v.moves, fill)
	default:
		resample(moved, stored, v.moves, uint8(fill))
	}
	return moved, nil
}

// resample gives each pixel of dst the id that lies under its centre.
func resample[T pixel.Integer](dst, src *Pixels, moves []Map, fill T) {
	size := moves[len(moves)-1].To
	// backs holds, for each move, the map from the result back to the image before that move.
	var few [8]Map
	backs, back := few[:0], Map{X: [3]float64{1, 0}, Y: [3]float64{0, 1}, From: size, To: size}
	for i := len(moves) - 1; i >= 0; i-- {
		back = back.Then(moves[i].Inverse())
		backs = append(backs, back)
	}
	pixel.Reset[T](dst, size.X, size.Y, 1)
	ids := pixel.Samples[T](src)
	for y := range size.Y {
		row, from, to := pixel.Row[T](dst, y), 0, size.X
		for i := range backs {
			from, to = backs[i].narrow(y, from, to)
		}
		for x := range row {
			if row[x] = fill; x >= from && x < to {
				across, down := back.Point(float64(x)+0.5, float64(y)+0.5)
				row[x] = ids[min(int(down), src.Height-1)*src.Stride+min(int(across), src.Width-1)]
			}
		}
	}
}

// narrow cuts a run of pixels in row y to those whose centres the map takes into its window.
func (m *Map) narrow(y, from, to int) (int, int) {
	startX, startY := m.Point(0.5, float64(y)+0.5)
	for _, axis := range [2][3]float64{{startX, m.X[0], float64(m.To.X)}, {startY, m.Y[0], float64(m.To.Y)}} {
		start, step, length := axis[0], axis[1], axis[2]
		if step == 0 {
			if start < 0 || start >= length {
				return 0, 0
			}
			continue
		}
		enters, leaves := -start/step, (length-start)/step
		clamp := func(x float64) int { return int(min(max(math.Ceil(x), float64(from)), float64(to))) }
		from, to = clamp(min(enters, leaves)), clamp(max(enters, leaves))
	}
	return from, to
}
