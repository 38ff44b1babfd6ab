package codec

import (
	"image"
	"io"

	"github.com/tfshard/tfshard/internal/codec/jpeg"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// leastJPEGBits is a bit for a block of 64 pixels, halved for the sparsest sampling.
const leastJPEGBits = 1.0 / 128

func jpegHeader(data []byte) (Header, error) {
	h, err := jpeg.ReadHeader(data)
	return Header{Width: h.Width, Height: h.Height, Orientation: exifOrientation(h.Exif), Gray: h.Gray, Shrinkable: true}, err
}

// decodeJPEG decodes straight into the job's image, unless the pixels have yet
// to be made gray or upright.
func (d *Decoder) decodeJPEG(job *Job, h *Header, crop image.Rectangle) error {
	if tooShort(job.Data, h.Width, h.Height, leastJPEGBits) {
		return io.ErrUnexpectedEOF
	}
	out, channels := job.Out, job.channels()
	if job.Gray && !h.Gray {
		out, channels = &d.raw, 3
	} else if h.Orientation != 1 {
		out = &d.stored
	}
	out.Reset(crop.Dx(), crop.Dy(), channels)
	err := d.jpeg.Decode(&jpeg.Job{Data: job.Data, Shrink: job.Shrink, Crop: crop, Gray: channels == 1, Pix: out.Uint8, Stride: out.Stride})
	switch {
	case err != nil:
	case out == &d.raw:
		d.finish(job, h, &pixel.Raster{Image: *out})
	case out == &d.stored:
		turns[h.Orientation].apply(job.Out, out)
	}
	return err
}
