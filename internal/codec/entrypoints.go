package codec

import "github.com/tfshard/tfshard/internal/codec/jpeg"

// CheckAndRecord is [Decoder.Check] that also replaces the content of points, unless that is nil, by the file's
// entry points. Only a sequential JPEG file has any. See [Job.EntryPoints].
func (d *Decoder) CheckAndRecord(data []byte, points *[]byte) error {
	if points != nil {
		*points = (*points)[:0]
	}
	if Sniff(data) != JPEG {
		return d.Check(data)
	}
	_, err := d.admit(data)
	if err == nil {
		err = d.jpeg.Decode(&jpeg.Job{Data: data, Record: points})
	}
	return explain(JPEG, err)
}
