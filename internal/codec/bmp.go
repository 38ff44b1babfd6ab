package codec

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec/bmp"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

func bmpHeader(data []byte) (Header, error) {
	f, err := bmp.Parse(data)
	return Header{Width: f.Width, Height: f.Height, Gray: err == nil && f.Gray()}, err
}

func (d *Decoder) openBMP(data []byte) (bmp.File, error) {
	f, err := bmp.Parse(data)
	if err != nil {
		return f, err
	}
	return f, d.bmp.Open(f)
}

func (d *Decoder) decodeBMP(job *Job, h *Header, crop image.Rectangle) error {
	f, err := d.openBMP(job.Data)
	if err != nil {
		return err
	}
	out := d.target(job, h, f.Channels(), h.Gray || f.Channels() == 3)
	palette := d.bmp.Decode(out, crop)
	if out == job.Out {
		return nil
	}
	return d.finish(job, h, &pixel.Raster{Image: *out, Palette: palette})
}
