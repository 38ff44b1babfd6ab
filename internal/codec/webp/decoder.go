package webp

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec/vp8"
	"github.com/tfshard/tfshard/internal/codec/vp8l"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Decoder decodes files on one goroutine, and reuses its memory. The zero
// value is ready.
type Decoder struct {
	lossy    vp8.Decoder
	lossless vp8l.Decoder
	alpha    pixel.Image
	rgba     pixel.Image
}

// Check returns the error that decoding the whole canvas would.
func (d *Decoder) Check(data []byte) error {
	f, err := Parse(data)
	switch {
	case err != nil:
	case f.lossless:
		return d.lossless.Check(f.frame[vp8l.HeaderSize:], f.place.Size())
	case f.alpha != nil:
		err = d.readAlpha(f.alpha, f.place.Size(), f.place.Dy())
	}
	if err != nil {
		return err
	}
	return d.lossy.Check(f.frame)
}

// Decode returns a part of the canvas as RGB or RGBA, which stays valid until
// the next call. It does not read what lies further down.
func (d *Decoder) Decode(data []byte, crop image.Rectangle) (pixel.Image, error) {
	f, err := Parse(data)
	if err != nil {
		return pixel.Image{}, err
	}
	covered := crop.Intersect(f.place)
	part := covered.Sub(f.place.Min)
	if !f.lossless && f.alpha == nil && covered == crop {
		return d.lossy.Decode(f.frame, part)
	}
	if d.rgba.Reset(crop.Dx(), crop.Dy(), 4); covered != crop {
		clear(d.rgba.Uint8)
	}
	if covered.Empty() {
		return d.rgba, nil
	}
	if dst := d.rgba.View(covered.Sub(crop.Min)); f.lossless {
		err = d.drawLossless(&dst, &f, part)
	} else {
		err = d.drawLossy(&dst, &f, part)
	}
	return d.rgba, err
}

func (d *Decoder) drawLossless(dst *pixel.Image, f *File, part image.Rectangle) error {
	pixels, err := d.lossless.Decode(f.frame[vp8l.HeaderSize:], f.place.Size(), part.Max.Y)
	for y := 0; y < dst.Height && err == nil; y++ {
		pixel.FromARGB(dst.Row(y), pixels[(part.Min.Y+y)*f.place.Dx()+part.Min.X:])
	}
	return err
}

func (d *Decoder) drawLossy(dst *pixel.Image, f *File, part image.Rectangle) error {
	if err := d.readAlpha(f.alpha, f.place.Size(), part.Max.Y); err != nil {
		return err
	}
	colors, err := d.lossy.Decode(f.frame, part)
	alpha := d.alpha.View(part)
	for y := 0; y < dst.Height && err == nil; y++ {
		rgba, rgb := dst.Row(y), colors.Row(y)
		for x, a := range alpha.Row(y) {
			*(*[3]uint8)(rgba[4*x:]), rgba[4*x+3] = [3]uint8(rgb[3*x:]), a
		}
	}
	return err
}
