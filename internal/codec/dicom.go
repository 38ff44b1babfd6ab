package codec

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec/dicom"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

func dicomHeader(data []byte) (Header, error) {
	f, err := dicom.Parse(data)
	if err != nil {
		return Header{}, err
	}
	h := Header{Width: f.Width, Height: f.Height, Frames: f.Frames, Gray: f.Gray(), Measured: f.Gray(), Deep: f.Gray() || f.Deep()}
	if h.Gray {
		h.Window = f.Window
	}
	return h, nil
}

func (d *Decoder) checkDICOM(data []byte, h *Header) error {
	err := d.dicom.Open(data)
	for frame := 0; err == nil && frame < h.Frames; frame++ {
		err = d.dicom.Seek(frame)
	}
	return err
}

func (d *Decoder) decodeDICOM(job *Job, h *Header, crop image.Rectangle) error {
	if job.Frame == 0 {
		if err := d.dicom.Open(job.Data); err != nil {
			return err
		}
	}
	if err := d.dicom.Seek(job.Frame); err != nil {
		return err
	}
	channels := 1
	if !h.Gray && job.Bands == 0 {
		colors := d.dicom.Colors(&d.raw)
		return d.finish(job, h, &pixel.Raster{Image: colors.View(crop)})
	} else if !h.Gray {
		channels = 3
	}
	if h.Gray && job.Bands == 0 && !job.Deep && d.shadeDICOM(job, h, crop) {
		return nil
	}
	d.values = pixel.Resize(d.values, crop.Dx()*channels) // One row stays in the cache.
	return d.converter.convertValues(job.Out, job, h, crop.Size(), channels, func(y int) []float32 {
		d.dicom.Values(d.values, crop.Min.X, crop.Min.Y+y)
		return d.values
	})
}

// shadeDICOM applies the file's window with no values in between, or reports that it cannot.
func (d *Decoder) shadeDICOM(job *Job, h *Header, crop image.Rectangle) bool {
	ramp, ok := pixel.NewRamp(d.dicom.Layout(), h.Window, crop.Dx()*crop.Dy())
	if !ok {
		return false
	}
	out := d.target(job, h, 1, true)
	out.Reset(crop.Dx(), crop.Dy(), 1)
	for y := range out.Height {
		ramp.Apply(out.Row(y), d.dicom.Samples(crop.Min.X, crop.Min.Y+y))
	}
	if out != job.Out {
		d.converter.convertShades(job.Out, &pixel.Raster{Image: *out}, job)
	}
	return true
}
