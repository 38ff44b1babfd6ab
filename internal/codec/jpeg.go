package codec

import (
	"image"
	"io"

	"github.com/tfshard/tfshard/internal/codec/jpeg"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

func jpegHeader(data []byte) (Header, error) {
	h, err := jpeg.ReadHeader(data)
	return Header{Width: h.Width, Height: h.Height, Orientation: orientation(h.Exif, h.XMP), Gray: h.Gray, Shrinkable: true, inScans: h.Progressive}, err
}

// forJPEG makes the JPEG decoder when it is first needed, since its tables are large.
func (d *Decoder) forJPEG() *jpeg.Decoder {
	if d.jpeg == nil {
		d.jpeg = new(jpeg.Decoder)
	}
	return d.jpeg
}

// decodeJPEG decodes straight into the job's image, unless the pixels have yet
// to be converted or made upright.
func (d *Decoder) decodeJPEG(job *Job, h *Header, crop image.Rectangle) error {
	if h.Width*h.Height/jpeg.MaxPixelsPerByte > len(job.Data) {
		return io.ErrUnexpectedEOF
	}
	out, channels := job.Out, job.channels()
	switch {
	case (job.Gray || job.Bands > 0) && !h.Gray:
		out, channels = &d.raw, 3
	case job.Bands > 0:
		out, channels = &d.raw, 1
	case h.Orientation != 1:
		out = &d.stored
	}
	out.Reset(crop.Dx(), crop.Dy(), channels)
	err := d.forJPEG().Decode(&jpeg.Job{
		Data: job.Data, Shrink: job.Shrink, Crop: crop, Gray: channels == 1, Pix: out.Uint8, Stride: out.Stride,
		Entries: job.EntryPoints, Record: job.Record,
	})
	switch {
	case err != nil:
	case out == &d.raw:
		return d.finish(job, h, &pixel.Raster{Image: *out})
	case out == &d.stored:
		turns[h.Orientation].apply(job.Out, out)
	}
	return err
}
