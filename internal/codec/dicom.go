package codec

import (
	"image"

	"github.com/tfshard/tfshard/internal/dicom"
	"github.com/tfshard/tfshard/internal/pixel"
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

func (d *Decoder) checkDICOM(data []byte) error {
	f, err := dicom.Parse(data)
	if err != nil {
		return err
	}
	return d.dicom.Check(f)
}

func (d *Decoder) decodeDICOM(job *Job, h *Header, crop image.Rectangle) error {
	if h.Gray && !job.Deep && h.Window.Width == 0 {
		return errNoWindow
	}
	f, err := dicom.Parse(job.Data)
	if err != nil {
		return err
	}
	img, err := d.dicom.Decode(f)
	if err != nil {
		return err
	}
	img = img.View(crop)
	switch {
	case !h.Gray:
		d.converter.convert(job.Out, &pixel.Raster{Image: img}, job)
	case job.Deep:
		pixel.Reset[float32](job.Out, img.Width, img.Height, job.channels())
		for y := range img.Height {
			if to, from := pixel.Row[float32](job.Out, y), pixel.Row[float32](&img, y); job.Gray {
				copy(to, from)
			} else {
				pixel.GrayToRGB(to, from)
			}
		}
	default:
		d.stored.Reset(img.Width, img.Height, 1)
		for y := range img.Height {
			pixel.ApplyWindow(d.stored.Row(y), pixel.Row[float32](&img, y), h.Window)
		}
		d.converter.convert(job.Out, &pixel.Raster{Image: d.stored}, job)
	}
	return nil
}
