package codec

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec/jpeg"
)

// Check proves that a file is whole and decodes to its last row. It makes no
// pixels for JPEG, PNG, BMP, TIFF and the colours of WebP. It may wait for memory.
func (d *Decoder) Check(data []byte) error { return d.CheckAndRecord(data, nil) }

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
	return explain(h.Format, d.check(data, &h, points))
}

func (d *Decoder) check(data []byte, h *Header, points *[]byte) error {
	switch h.Format {
	case JPEG:
		return d.forJPEG().Decode(&jpeg.Job{Data: data, Record: points})
	case PNG:
		return d.png.Check(data)
	case WebP:
		return d.webp.Check(data)
	case DICOM:
		return d.checkDICOM(data, h)
	case TIFF:
		return d.checkTIFF(data)
	case BMP:
		_, err := d.openBMP(data)
		return err
	}
	_, err := d.raster(&Job{Data: data}, h, image.Rectangle{Max: image.Pt(h.StoredSize())})
	return err
}
