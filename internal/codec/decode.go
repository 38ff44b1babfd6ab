// Package codec recognises, decodes, checks and encodes image files.
//
// Decoding gives what a person sees in a viewer. The format comes from the
// content, EXIF orientation is applied, transparency is laid on a background,
// 16-bit values are scaled, and an animation gives its first frame. Each format
// has a package below this one; any other is left to Go's image package.
//
// Where a file is unclear, these rules hold:
//   - A damaged EXIF block is ignored, and so are bytes after the image's end.
//   - A BMP whose alpha is zero everywhere is opaque.
//   - An index past the end of a PNG's palette is black.
//   - In a GIF with no colour table, each index is a shade of gray.
//   - An APNG gives its default image.
package codec

import (
	"cmp"
	"fmt"
	"image"

	"github.com/tfshard/tfshard/internal/codec/bmp"
	"github.com/tfshard/tfshard/internal/codec/dicom"
	"github.com/tfshard/tfshard/internal/codec/jpeg"
	"github.com/tfshard/tfshard/internal/codec/png"
	"github.com/tfshard/tfshard/internal/codec/tiff"
	"github.com/tfshard/tfshard/internal/codec/webp"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// DefaultMaxPixels is the limit of a [Decoder] that sets none.
const DefaultMaxPixels = 1 << 28

// Background is the colour behind transparent pixels. The zero value is white.
type Background = pixel.Background

// A Job asks for the pixels of one file.
type Job struct {
	Data []byte
	// Frame chooses among [Header.Frames]. A job for a later one than 0 must follow a job for the same file.
	Frame int

	// Shrink is 2, 4 or 8 to decode at that fraction of the size, which the file
	// must allow: see [Header.Shrinkable] and [Header.Shrunk].
	Shrink int
	// Crop is the part to decode, in upright, shrunk pixels. Zero means all.
	Crop image.Rectangle
	// EntryPoints spare reading a JPEG file outside the crop, and Record receives them where they are lacking. See [jpeg.Job].
	EntryPoints []byte
	Record      *[]byte
	// CheckAll fails the job for damage outside the crop too.
	CheckAll bool
	// Gray asks for one channel, equal to Pillow's gray. Otherwise there are three.
	Gray       bool
	Background Background
	// Deep keeps the precision of a file whose [Header.Deep] is set. It then gives
	// Uint16, or Float32 with no window applied if it is [Header.Measured].
	Deep bool
	// IDs asks for the numbers that a mask stores: one channel of palette indexes
	// or gray values, or three of RGB, in 8 or 16 bits as in the file. Alpha is
	// dropped, and Gray, Background and Deep are ignored. JPEG and DICOM are refused.
	IDs bool
	// Bands, if not 0, asks for the file's own values as Float32, and is the number of channels that it must have.
	// A palette is looked up, and alpha is dropped if it is not counted. Gray, Background and Deep are ignored.
	Bands int

	Out *pixel.Image // Receives the pixels, with no gap between rows. Its memory is reused.
}

func (j *Job) channels() int {
	if j.Gray {
		return 1
	}
	return 3
}

// A Decoder decodes images on one goroutine. The zero value is ready. It keeps
// its memory between calls, and soon stops allocating for JPEG, PNG, BMP, TIFF and WebP.
type Decoder struct {
	MaxPixels int // Larger images are refused. Zero means DefaultMaxPixels.

	claim     budget.Claim // For checks. Whoever asks for pixels claims their memory.
	jpeg      *jpeg.Decoder
	png       png.Decoder
	webp      webp.Decoder
	tiff      tiff.Decoder
	bmp       bmp.Decoder
	dicom     dicom.Decoder
	converter converter
	header    Header // Of the latest job.
	values    []float32
	raw       pixel.Image // Decoded, but not yet converted.
	stored    pixel.Image // Converted, but not yet upright.
}

// Drop lets go of the decoder's memory.
func (d *Decoder) Drop() { *d = Decoder{MaxPixels: d.MaxPixels, claim: d.claim} }

// Decode does a job. After an error, its Out is arbitrary.
func (d *Decoder) Decode(job *Job) error {
	h, crop, err := d.plan(job)
	if err != nil {
		return err
	}
	return explain(h.Format, d.decode(job, &h, crop))
}

// Admit reads a header, and refuses an image of more than MaxPixels.
func (d *Decoder) Admit(data []byte) (Header, error) {
	h, err := ReadHeader(data)
	switch limit := cmp.Or(d.MaxPixels, DefaultMaxPixels); {
	case err != nil:
	case h.Width > limit/h.Height:
		err = refuse(ErrTooLarge, "the %v image has %dx%d pixels, over the limit of %d", h.Format, h.Width, h.Height, limit)
	case h.channels/4 > limit/(h.Width*h.Height):
		err = refuse(ErrTooLarge, "the %v image has %dx%d pixels of %d channels, over the limit of %d pixels of 4", h.Format, h.Width, h.Height, h.channels, limit)
	}
	return h, err
}

// plan returns a job's header, and its crop in the stored orientation.
func (d *Decoder) plan(job *Job) (h Header, crop image.Rectangle, err error) {
	if job.Frame == 0 {
		if d.header, err = d.Admit(job.Data); err != nil {
			return h, crop, err
		}
	}
	if h = d.header; job.Frame < 0 || job.Frame >= h.Frames {
		return h, crop, fmt.Errorf("the file has no frame %d", job.Frame)
	}
	if h.onlyBands && job.Bands == 0 {
		return h, crop, refuse(ErrUnsupported, "the %v file has %d channels that are not gray or RGB: start the transform with raw=%[2]d", h.Format, h.channels)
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
		if err := d.check(job.Data, h, nil); err != nil {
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
	case TIFF:
		return d.decodeTIFF(job, h, crop)
	}
	src, err := d.raster(job, h, crop)
	if err != nil {
		return err
	}
	if job.IDs && h.Format == GIF && src.Palette == nil {
		return unsupported(GIF, "a mask whose frame covers only a part of the image")
	}
	return d.finish(job, h, &src)
}

// raster returns the stored samples in a part of a file whose decoder has memory of its own for them.
func (d *Decoder) raster(job *Job, h *Header, part image.Rectangle) (r pixel.Raster, err error) {
	switch h.Format {
	case PNG:
		rows := part.Max.Y
		if job.CheckAll {
			_, rows = h.StoredSize()
		}
		if r, err = d.png.Decode(job.Data, rows); err == nil {
			r.Image = r.View(part)
		}
	case PNM:
		if err = d.decodePNM(job); err == nil {
			r.Image = d.raw.View(part)
		}
	case WebP:
		r.Image, err = d.webp.Decode(job.Data, part)
	default:
		r, err = rasterByLibrary(job.Data, h, part)
	}
	return r, err
}

// target returns where a decoder should write. That is the job's own image if
// the samples are plain 8-bit shades that need no further work.
func (d *Decoder) target(job *Job, h *Header, channels int, plain bool) *pixel.Image {
	if plain && channels == job.channels() && h.Orientation == 1 && !job.IDs && job.Bands == 0 {
		return job.Out
	}
	return &d.raw
}

// finish converts the cropped samples of a file and makes them upright.
func (d *Decoder) finish(job *Job, h *Header, src *pixel.Raster) error {
	if h.Orientation == 1 {
		return d.converter.convert(job.Out, src, job, h)
	}
	err := d.converter.convert(&d.stored, src, job, h)
	if err == nil {
		turns[h.Orientation].apply(job.Out, &d.stored)
	}
	return err
}
