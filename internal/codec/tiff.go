package codec

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec/tiff"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

func tiffHeader(data []byte) (Header, error) {
	p, err := tiff.Parse(data)
	if err != nil {
		return Header{}, err
	}
	h := Header{
		Width: p.Size.X, Height: p.Size.Y, Orientation: orientation(data, p.XMP()),
		Gray: p.Gray(), Deep: p.Bits > 8 || p.Measured(), Measured: p.Measured(),
	}
	if h.channels, h.onlyBands = p.Channels, p.Bands(); h.Measured {
		h.Window = pixel.Window{Center: float64(p.Range()) / 2, Width: float64(p.Range()), Invert: p.Inverted()}
	}
	return h, nil
}

func (d *Decoder) decodeTIFF(job *Job, h *Header, crop image.Rectangle) error {
	p, err := tiff.Parse(job.Data)
	if err != nil {
		return err
	}
	how := tiff.Shown
	if job.Bands > 0 {
		how = tiff.Stored
	} else if job.IDs {
		how = tiff.Numbers
	}
	out := d.target(job, h, p.Channels, p.IsPlain())
	palette, err := d.tiff.Decode(out, &p, crop, how)
	if err != nil || out == job.Out {
		return err
	}
	return d.finish(job, h, &pixel.Raster{Image: *out, Palette: palette})
}

func (d *Decoder) checkTIFF(data []byte) error {
	p, err := tiff.Parse(data)
	if err != nil {
		return err
	}
	return d.tiff.Check(&p)
}
