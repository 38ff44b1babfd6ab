package codec

import (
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
	return f.Decode(&d.raw, !job.IDs && job.Bands == 0)
}
