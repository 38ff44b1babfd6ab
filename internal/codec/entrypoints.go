package codec

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec/jpeg"
)

// CheckAndRecord is [Decoder.Check] that also replaces the content of points, unless that is nil, by the file's
// entry points. Only a sequential JPEG file has any. See [Job.EntryPoints].
func (d *Decoder) CheckAndRecord(data []byte, points *[]byte) error {
	if points != nil {
		*points = (*points)[:0]
	}
	h, err := d.Admit(data)
	if err != nil {
		return err
	}
	d.claim.Need(h.Memory(image.Point{}))
	defer d.claim.End(d.Drop)
	if h.Format == JPEG {
		return explain(JPEG, d.forJPEG().Decode(&jpeg.Job{Data: data, Record: points}))
	}
	return explain(h.Format, d.check(data, &h))
}
