package codec

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec/dicom"
	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var errNoWindow = refuse(ErrUnsupported, "the DICOM file has no linear window of its own: "+
	"add the step window=CENTRE:WIDTH to the transform, such as window=-600:1500 for lungs")

func dicomHeader(data []byte) (Header, error) {
	f, err := dicom.Parse(data)
	if err != nil {
		return Header{}, err
	}
	h := Header{Width: f.Width, Height: f.Height, Gray: f.Channels == 1, Deep: f.Channels == 1 || f.Bits > 8}
	if h.Gray {
		h.Window = f.Window
	}
	return h, nil
}

func (d *Decoder) openDICOM(data []byte) error {
	f, err := dicom.Parse(data)
	if err != nil {
		return err
	}
	return d.dicom.Open(f)
}

func (d *Decoder) decodeDICOM(job *Job, h *Header, crop image.Rectangle) error {
	if h.Gray && !job.Deep && h.Window.Width == 0 {
		return errNoWindow
	}
	if err := d.openDICOM(job.Data); err != nil {
		return err
	}
	switch {
	case !h.Gray:
		d.dicom.Colors(&d.raw)
		d.finish(job, h, &pixel.Raster{Image: d.raw.View(crop)})
	case job.Deep:
		pixel.Reset[float32](job.Out, crop.Dx(), crop.Dy(), job.channels())
		pixel.Reset[float32](&d.raw, crop.Dx(), 1, 1)
		for y := range crop.Dy() {
			if row := pixel.Row[float32](job.Out, y); job.Gray {
				d.dicom.Values(row, crop.Min.X, crop.Min.Y+y)
			} else {
				d.dicom.Values(d.raw.Float32, crop.Min.X, crop.Min.Y+y)
				pixel.GrayToRGB(row, d.raw.Float32)
			}
		}
	default:
		job.Out.Reset(crop.Dx(), crop.Dy(), job.channels())
		pixel.Reset[float32](&d.raw, crop.Dx(), 1, 1) // One row of floats stays in the cache.
		for y := range crop.Dy() {
			d.dicom.Values(d.raw.Float32, crop.Min.X, crop.Min.Y+y)
			kernel.Window(&d.stored, &d.raw, h.Window)
			d.converter.narrow.convert(job.Out.Row(y), d.stored.Uint8, 1, job)
		}
	}
	return nil
}
