// Package codec recognises, decodes, checks and encodes image files.
//
// Decoding gives what a person sees in a viewer. The format comes from the
// content, EXIF orientation is applied, transparency is laid on a background,
// 16-bit values are scaled, and an animation gives its first frame.
package codec

import (
	"cmp"
	"fmt"
	"image"

	"github.com/tfshard/tfshard/internal/codec/dicom"
	"github.com/tfshard/tfshard/internal/codec/jpeg"
	"github.com/tfshard/tfshard/internal/codec/png"
	"github.com/tfshard/tfshard/internal/codec/webp"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// DefaultMaxPixels is the limit of a [Decoder] that sets none.
const DefaultMaxPixels = 1 << 28

// Background is the colour behind transparent pixels. The zero value is white.
type Background = pixel.Background

// A Job asks for the pixels of one file.
type Job struct {
	Data []byte

	// Shrink is 2, 4 or 8 to decode at that fraction of the size, which the file
	// must allow: see [Header.Shrinkable] and [Header.Shrunk].
	Shrink int
	// Crop is the part to decode, in upright, shrunk pixels. Zero means all.
	Crop image.Rectangle
	// CheckAll fails the job for damage outside the crop too.
	CheckAll bool
	// Gray asks for one channel, equal to Pillow's gray. Otherwise there are three.
	Gray       bool
	Background Background
	// Deep keeps the precision of a file whose [Header.Deep] is set. PNG and TIFF
	// then give Uint16, and DICOM gives rescaled Float32, with no window applied.
	Deep bool
	// IDs asks for the numbers that a mask stores: one channel of palette indexes
	// or gray values, or three of RGB, in 8 or 16 bits as in the file. Alpha is
	// dropped, and Gray, Background and Deep are ignored. JPEG and DICOM are refused.
	IDs bool

	Out *pixel.Image // Receives the pixels, with no gap between rows. Its memory is reused.
}

func (j *Job) channels() int {
	if j.Gray {
		return 1
	}
	return 3
}

// A Decoder decodes images on one goroutine. The zero value is ready. It keeps
// its memory between calls, and soon stops allocating for JPEG, PNG, BMP and WebP.
type Decoder struct {
	MaxPixels int // Larger images are refused. Zero means DefaultMaxPixels.

	jpeg      jpeg.Decoder
	png       png.Decoder
	webp      webp.Decoder
	strips    stripDecoder
	dicom     dicom.Decoder
	converter converter
	row       []uint8
	palette   [4 * 256]uint8
	raw       pixel.Image // Decoded, but not yet converted.
	stored    pixel.Image // Converted, but not yet upright.
}

// Decode does a job. After an error, its Out is arbitrary.
func (d *Decoder) Decode(job *Job) error {
	h, crop, err := d.plan(job)
	if err != nil {
		return err
	}
	return explain(h.Format, d.decode(job, &h, crop))
}

// Check proves that a file is whole and decodes to its last row. It makes no
// pixels for JPEG, PNG, BMP, DICOM and the colours of WebP.
func (d *Decoder) Check(data []byte) error {
	h, err := d.admit(data)
	if err == nil {
		err = d.check(data, &h)
	}
	return explain(h.Format, err)
}

func (d *Decoder) check(data []byte, h *Header) error {
	switch h.Format {
	case JPEG:
		return d.jpeg.Decode(&jpeg.Job{Data: data})
	case PNG:
		return d.png.Check(data)
	case WebP:
		return d.webp.Check(data)
	case DICOM:
		return d.openDICOM(data)
	case BMP:
		_, err := d.openBMP(data)
		return err
	}
	_, err := d.raster(data, h, image.Rectangle{Max: image.Pt(h.StoredSize())})
	return err
}

// admit reads a header, and refuses an image of more than MaxPixels.
func (d *Decoder) admit(data []byte) (Header, error) {
	h, err := ReadHeader(data)
	if limit := cmp.Or(d.MaxPixels, DefaultMaxPixels); err == nil && h.Width > limit/h.Height {
		err = refuse(ErrTooLarge, "the %v image has %dx%d pixels, over the limit of %d", h.Format, h.Width, h.Height, limit)
	}
	return h, err
}

// plan returns a job's header, and its crop in the stored orientation.
func (d *Decoder) plan(job *Job) (h Header, crop image.Rectangle, err error) {
	if h, err = d.admit(job.Data); err != nil {
		return h, crop, err
	}
	if job.Shrink > 1 && !h.Shrinkable {
		return h, crop, fmt.Errorf("this %v file cannot be decoded at a reduced scale", h.Format)
	}
	if job.IDs && (h.Format == JPEG || h.Format == DICOM) {
		return h, crop, refuse(ErrUnsupported, "a %v file does not hold exact ids: save the mask as PNG", h.Format)
	}
	size, _ := h.Shrunk(job.Shrink)
	whole := image.Rectangle{Max: size}
	if crop = cmp.Or(job.Crop, whole); crop.Empty() || !crop.In(whole) {
		return h, crop, fmt.Errorf("the crop %v is not a part of the %dx%d image", crop, size.X, size.Y)
	}
	return h, turns[h.Orientation].stored(crop, size), nil
}

func (d *Decoder) decode(job *Job, h *Header, crop image.Rectangle) error {
	stopsEarly := h.Format == JPEG || h.Format == WebP || h.Format == TIFF
	if size, _ := h.Shrunk(job.Shrink); job.CheckAll && stopsEarly && crop.Dx()*crop.Dy() < size.X*size.Y {
		if err := d.check(job.Data, h); err != nil {
			return err
		}
	}
	switch h.Format {
	case JPEG:
		return d.decodeJPEG(job, h, crop)
	case DICOM:
		return d.decodeDICOM(job, h, crop)
	case BMP:
		return d.decodeBMP(job, h, crop)
	}
	src, err := d.raster(job.Data, h, crop)
	if err != nil {
		return err
	}
	if job.IDs && h.Format == GIF && src.Palette == nil {
		return unsupported(GIF, "a mask whose frame covers only a part of the image")
	}
	d.finish(job, h, &src)
	if job.IDs && h.bilevel {
		for i := range job.Out.Uint8 {
			job.Out.Uint8[i] &= 1
		}
	}
	return nil
}

// raster returns the stored samples in a part of a PNG, WebP, TIFF or GIF file.
func (d *Decoder) raster(data []byte, h *Header, part image.Rectangle) (r pixel.Raster, err error) {
	switch h.Format {
	case PNG:
		if r, err = d.png.Decode(data); err == nil {
			r.Image = r.View(part)
		}
	case WebP:
		r.Image, err = d.webp.Decode(data, part)
	case TIFF:
		r, err = d.decodeTIFF(data, h, part)
	default:
		r, err = rasterByLibrary(func() (image.Image, error) { return decodeGIF(data) }, h, part)
	}
	return r, err
}

// finish converts the cropped samples of a file and makes them upright.
func (d *Decoder) finish(job *Job, h *Header, src *pixel.Raster) {
	if h.Orientation == 1 {
		d.converter.convert(job.Out, src, job)
		return
	}
	d.converter.convert(&d.stored, src, job)
	turns[h.Orientation].apply(job.Out, &d.stored)
}
