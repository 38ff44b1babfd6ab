package sample

import (
	"errors"
	"fmt"
	"image"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// maskMemory is what a mask or a target is decoded and moved in.
type maskMemory struct {
	claim              budget.Claim
	decoder            codec.Decoder
	encoder            codec.Encoder
	resampler          resampler
	decoded, converted Pixels
	moved              *Pixels // A pointer, so that a caller can hold it after release.
	file               []byte
}

// reserve waits for the memory to decode and move the mask. The caller must release it.
func (v *Mask) reserve() *maskMemory {
	need := v.need()
	for i := range v.merged {
		need = max(need, v.merged[i].need())
	}
	v.scratch().claim.Need(need)
	return v.memory
}

func (v *Mask) need() int64 {
	header, _ := codec.ReadHeader(v.File) // Decoding reports any fault.
	stored := image.Pt(header.Width, header.Height)
	return max(header.Memory(stored), header.Memory(sizeAfter(v.moves, stored)))
}

// release drops the pixels if their memory was only lent.
func (m *maskMemory) release() {
	m.claim.End(func() {
		*m = maskMemory{claim: m.claim, decoder: codec.Decoder{MaxPixels: m.decoder.MaxPixels}, file: m.file}
	})
}

// idAt returns the number that a pixel of a decoded mask holds. For RGB that is COCO's panoptic id.
func idAt(m *Pixels, i int) int {
	switch {
	case len(m.Uint16) > 0:
		return int(m.Uint16[i*m.Channels])
	case m.Channels == 1:
		return int(m.Uint8[i])
	}
	return int(m.Uint8[3*i]) | int(m.Uint8[3*i+1])<<8 | int(m.Uint8[3*i+2])<<16
}

var errWideMask = errors.New("the mask has 16 bits, and its field has 8")

// decode returns a part of a mask or a target, or else all of it, with the field's type and channels.
func (m *maskMemory) decode(v *Mask, f *Field, part image.Rectangle) (*Pixels, error) {
	job := codec.Job{Data: v.File, Crop: part, IDs: f.Kind != targetKind, Gray: f.channels() == 1, Deep: true, Out: &m.decoded}
	err := m.decoder.Decode(&job)
	switch wide := len(m.decoded.Uint16) > 0; {
	case err != nil:
		return nil, err
	case !job.IDs:
		return &m.decoded, f.checkDepth(&m.decoded)
	case m.decoded.Channels > 1 && (v.Colors == nil || wide):
		return nil, errors.New("the mask has colours in place of ids: give a table of its colours, or save it with a palette or as gray")
	case wide && !f.Wide:
		return nil, errWideMask
	case wide || m.decoded.Channels == 1 && !f.Wide && v.Colors == nil:
		return &m.decoded, nil
	}
	colors := v.Colors
	if header, _ := codec.ReadHeader(v.File); m.decoded.Channels == 1 && !header.Gray {
		colors = nil // A palette's indices are ids already.
	}
	if f.Wide {
		return &m.converted, convertIDs[uint16](&m.converted, &m.decoded, colors)
	}
	return &m.converted, convertIDs[uint8](&m.converted, &m.decoded, colors)
}

// convertIDs looks up the colours of 8-bit pixels. A gray one that the table lacks keeps its value.
func convertIDs[T pixel.Integer](dst, src *Pixels, colors map[uint32]uint16) error {
	pixel.Reset[T](dst, src.Width, src.Height, 1)
	ids, n := pixel.Samples[T](dst), src.Channels
	latest, id := uint32(1<<24), uint16(0)
	for i := range ids {
		r, g, b := src.Uint8[n*i], src.Uint8[n*i+n/2], src.Uint8[n*i+n-1]
		if color := uint32(r)<<16 | uint32(g)<<8 | uint32(b); color != latest {
			var known bool
			if id, known = colors[color]; !known && n > 1 {
				return fmt.Errorf("the mask has the colour %d, %d, %d, which is not in the table of colours", r, g, b)
			} else if !known {
				id = uint16(r)
			}
			if latest = color; uint16(T(id)) != id {
				return errWideMask
			}
		}
		ids[i] = T(id)
	}
	return nil
}

// Collate adds the pixels to the array of the field's name.
func (v *Mask) Collate(f *Field, c *Collator) error {
	switch {
	case f.Float:
		return collateMask[float32](v, f, c)
	case f.Wide:
		return collateMask[uint16](v, f, c)
	}
	return collateMask[uint8](v, f, c)
}

func collateMask[T pixel.Sample](v *Mask, f *Field, c *Collator) error {
	var size image.Point
	var err error
	if len(v.File) > 0 { // The zero value only declares the array.
		size, err = v.size()
	}
	shape := append(c.shape[:0], 1, size.Y, size.X)
	if f.channels() > 1 {
		shape = append(shape, f.channels())
	}
	rows := Rows[T](c, Heading{Name: c.heading(f).Name, Fill: float32(f.added())}, shape...)
	if len(rows) == 0 {
		return err
	}
	defer v.reserve().release()
	return drawMask(v, f, rows, size, T(f.added()))
}

// Pixels returns the mask after its moves. They are valid until the next call.
func (v *Mask) Pixels(f *Field) (*Pixels, error) {
	defer v.reserve().release()
	return v.render(f, f.added())
}

func (v *Mask) render(f *Field, added int) (*Pixels, error) {
	switch {
	case f.Float:
		return renderMask(v, f, float32(added))
	case f.Wide:
		return renderMask(v, f, uint16(added))
	}
	return renderMask(v, f, uint8(added))
}

func renderMask[T pixel.Sample](v *Mask, f *Field, added T) (*Pixels, error) {
	size, err := v.size()
	if err != nil {
		return nil, err
	}
	if v.memory.moved == nil {
		v.memory.moved = new(Pixels)
	}
	moved := v.memory.moved
	pixel.Reset[T](moved, size.X, size.Y, f.channels())
	return moved, drawMask(v, f, pixel.Samples[T](moved), size, added)
}

// drawMask decodes what is still in view of a mask and of those merged with it, and takes that through the moves.
func drawMask[T pixel.Sample](v *Mask, f *Field, result []T, size image.Point, added T) error {
	memory := v.memory
	for i := -1; i < len(v.merged); i++ {
		piece := v
		if i >= 0 {
			piece = &v.merged[i]
		}
		header, err := codec.ReadHeader(piece.File)
		stored := image.Pt(header.Width, header.Height)
		if err != nil {
			return err
		} else if sizeAfter(piece.moves, stored) != size {
			return errors.New("the samples that were merged differ in its scale")
		}
		memory.resampler.plan(piece.moves, stored)
		if r := &memory.resampler; piece == v && (!r.aligned || r.covered().Size() != size) {
			pixel.Fill(result, added)
		}
		if part := memory.resampler.needs(); !part.Empty() {
			src, err := memory.decode(piece, f, part)
			if err != nil {
				return err
			}
			resample(&memory.resampler, result, src, part)
		}
	}
	return nil
}
