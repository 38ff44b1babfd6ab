package codec

import (
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/internal/text/human"
)

// convertValues sets dst to what a job asks of rows of float32 values, which have the given channels.
func (c *converter) convertValues(dst *pixel.Image, job *Job, h *Header, size image.Point, channels int, row func(y int) []float32) error {
	switch {
	case job.Bands > 0:
		// An alpha channel may be left out.
		if channels != job.Bands && (channels != job.Bands+1 || channels%2 != 0 || channels > 4 || h.onlyBands) {
			return refuse(ErrUnsupported, "the %v file has %s, and the step raw=%d asks for another number", h.Format, human.Count(channels, "channel"), job.Bands)
		}
		pixel.Reset[float32](dst, size.X, size.Y, job.Bands)
		for y := range size.Y {
			gather(pixel.Row[float32](dst, y), row(y), 0, channels, job.Bands)
		}
	case job.IDs:
		pixel.Reset[uint16](dst, size.X, size.Y, channels)
		for y := range size.Y {
			for i, v := range row(y) {
				if v < 0 || v > math.MaxUint16 || v != float32(uint16(v)) {
					return refuse(ErrUnsupported, "the mask holds %v, and an id is a whole number from 0 to 65535", v)
				}
				dst.Uint16[y*dst.Stride+i] = uint16(v)
			}
		}
	case job.Deep:
		pixel.Reset[float32](dst, size.X, size.Y, job.channels())
		for y := range size.Y {
			switch to, from := pixel.Row[float32](dst, y), row(y); channels {
			case dst.Channels:
				copy(to, from)
			case 1:
				pixel.GrayToRGB(to, from)
			default:
				for x := range to { // The weights of Pillow's gray.
					to[x] = float32(0.299*from[3*x]) + float32(0.587*from[3*x+1]) + float32(0.114*from[3*x+2])
				}
			}
		}
	case h.Window.Width == 0:
		return noWindow(h, channels)
	default:
		dst.Reset(size.X, size.Y, job.channels())
		for y := range size.Y {
			c.values = pixel.Image{Width: size.X, Height: 1, Channels: channels, Stride: size.X * channels, Float32: row(y)}
			kernel.Window(&c.shades, &c.values, h.Window)
			c.narrow.convert(dst.Row(y), c.shades.Uint8, channels, job)
		}
	}
	return nil
}

func noWindow(h *Header, channels int) error {
	cause, example := "has no linear window of its own", "window=-600:1500 for lungs"
	if h.Format != DICOM {
		cause, example = "has signed, floating-point or 32-bit values, and does not say which are black and white", "window=500:1000 for 0 to 1000"
	}
	return refuse(ErrUnsupported, "the %v file %s: add the step window=CENTRE:WIDTH to the transform, such as %s, or raw=%d to keep the values",
		h.Format, cause, example, channels)
}

// asValues is convertValues for samples of any type.
func asValues[T pixel.Sample](c *converter, dst, src *pixel.Image, job *Job, h *Header) error {
	c.row = pixel.Resize(c.row, src.Width*src.Channels)
	return c.convertValues(dst, job, h, src.Bounds().Max, src.Channels, func(y int) []float32 {
		for i, v := range pixel.Row[T](src, y) {
			c.row[i] = float32(v)
		}
		return c.row
	})
}
