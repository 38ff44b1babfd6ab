package codec

import (
	"math"

	"github.com/tfshard/tfshard/internal/codec/pnm"
)

func pnmHeader(data []byte) (Header, error) {
	f, err := pnm.Parse(data)
	return Header{Width: f.Width, Height: f.Height, Gray: f.Channels == 1, Deep: f.White > 255}, err
}

// decodePNM sets d.raw to the whole image.
func (d *Decoder) decodePNM(job *Job) error {
	f, err := pnm.Parse(job.Data)
	if err != nil {
		return err
	}
	shades := !job.IDs && job.Bands == 0
	if !shades || job.Deep || f.Channels == 1 || f.White <= 255 {
		return f.Decode(&d.raw, shades)
	}
	// Pillow takes deep colours straight to the nearest 8-bit shade.
	if err := f.Decode(&d.stored, false); err != nil {
		return err
	}
	d.raw.Reset(f.Width, f.Height, f.Channels)
	for i, v := range d.stored.Uint16 {
		d.raw.Uint8[i] = uint8(math.RoundToEven(float64(v) / float64(f.White) * 255))
	}
	return nil
}
