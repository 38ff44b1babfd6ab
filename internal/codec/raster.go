package codec

import "github.com/tfshard/tfshard/internal/kernel/pixel"

// A converter turns rasters into the images that jobs ask for.
type converter struct {
	narrow rowBuffers[uint8]
	wide   rowBuffers[uint16]
	colors [3*256 + 1]uint8 // A converted palette.

	row            []float32
	values, shades pixel.Image // A row before and after a window.
	lookedUp       pixel.Image
}

// rowBuffers hold a row between the stages of its conversion.
type rowBuffers[T pixel.Integer] struct{ stored, rgba, rgb []T }

// convert sets dst to src, with the channels and depth that job asks for.
func (c *converter) convert(dst *pixel.Image, src *pixel.Raster, job *Job, h *Header) error {
	switch {
	case len(src.Float32) > 0:
		return c.convertValues(dst, job, h, src.Bounds().Max, src.Channels, func(y int) []float32 { return pixel.Row[float32](&src.Image, y) })
	case job.Bands > 0 && src.Palette != nil && !h.Gray: // Gray of a few bits has a palette only to stretch it.
		c.convertShades(&c.lookedUp, src, &Job{})
		return asValues[uint8](c, dst, &c.lookedUp, job, h)
	case job.Bands > 0 && len(src.Uint16) > 0:
		return asValues[uint16](c, dst, &src.Image, job, h)
	case job.Bands > 0:
		return asValues[uint8](c, dst, &src.Image, job, h)
	}
	c.convertShades(dst, src, job)
	return nil
}

// Convert returns 8-bit pixels with the channels that job asks for: src itself if it has them, and otherwise dst.
func (d *Decoder) Convert(dst *pixel.Image, src pixel.Image, job *Job) pixel.Image {
	if src.Channels == job.channels() {
		return src
	}
	d.converter.convertShades(dst, &pixel.Raster{Image: src}, job)
	return *dst
}

// convertShades is convert from samples of 8 or 16 bits to others.
func (c *converter) convertShades(dst *pixel.Image, src *pixel.Raster, job *Job) {
	wide := len(src.Uint16) > 0
	switch {
	case job.IDs && wide:
		dropAlpha[uint16](dst, &src.Image)
		return
	case job.IDs:
		dropAlpha[uint8](dst, &src.Image)
		return
	case wide && job.Deep:
		pixel.Reset[uint16](dst, src.Width, src.Height, job.channels())
		for y := range src.Height {
			c.wide.convert(pixel.Row[uint16](dst, y), pixel.Row[uint16](&src.Image, y), src.Channels, job)
		}
		return
	}
	dst.Reset(src.Width, src.Height, job.channels())
	switch {
	case src.Palette != nil:
		c.lookUp(dst, src, job)
	case wide:
		c.narrow.stored = pixel.Resize(c.narrow.stored, src.Width*src.Channels)
		for y := range src.Height {
			pixel.Narrow(c.narrow.stored, pixel.Row[uint16](&src.Image, y))
			c.narrow.convert(dst.Row(y), c.narrow.stored, src.Channels, job)
		}
	default:
		for y := range src.Height {
			c.narrow.convert(dst.Row(y), src.Row(y), src.Channels, job)
		}
	}
}

// dropAlpha sets dst to the gray or RGB channels of src.
func dropAlpha[T pixel.Integer](dst, src *pixel.Image) {
	channels := (src.Channels - 1) | 1
	pixel.Reset[T](dst, src.Width, src.Height, channels)
	for y := range src.Height {
		gather(pixel.Row[T](dst, y), pixel.Row[T](src, y), 0, src.Channels, channels)
	}
}

// convert sets a row of dst from a row of src that has the given channels.
func (b *rowBuffers[T]) convert(dst, src []T, channels int, job *Job) {
	width := len(src) / channels
	if channels == 2 {
		b.rgba = pixel.Resize(b.rgba, 4*width)
		pixel.GrayAlphaToRGBA(b.rgba, src)
		src, channels = b.rgba, 4
	}
	switch {
	case channels == 4 && job.Gray:
		b.rgb = pixel.Resize(b.rgb, 3*width)
		pixel.Flatten(b.rgb, src, job.Background)
		pixel.RGBToGray(dst, b.rgb)
	case channels == 4:
		pixel.Flatten(dst, src, job.Background)
	case channels == job.channels():
		copy(dst, src)
	case job.Gray:
		pixel.RGBToGray(dst, src)
	default:
		pixel.GrayToRGB(dst, src)
	}
}

// lookUp converts the palette once, and then looks each pixel up in it. An index past its end is black, as in
// viewers.
func (c *converter) lookUp(dst *pixel.Image, src *pixel.Raster, job *Job) {
	clear(c.colors[:])
	c.narrow.convert(c.colors[:len(src.Palette)/4*dst.Channels], src.Palette, 4, job)
	for y := range src.Height {
		if job.Gray {
			pixel.LookUp(dst.Row(y), src.Row(y), (*[256]uint8)(c.colors[:]))
		} else {
			pixel.LookUpRGB(dst.Row(y), src.Row(y), &c.colors)
		}
	}
}
