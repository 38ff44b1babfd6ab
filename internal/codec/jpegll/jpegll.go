// Package jpegll decodes lossless JPEG (ITU-T T.81, annex H), as DICOM files hold it.
package jpegll

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/tfshard/tfshard/internal/codec/unread"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	markerSOF3 = 0xc3
	markerDHT  = 0xc4
	markerRST0 = 0xd0
	markerSOI  = 0xd8
	markerSOS  = 0xda
	markerDRI  = 0xdd
)

var errSegment = errors.New("a segment of the lossless JPEG data is invalid")

// A Decoder decodes images on one goroutine, and reuses its memory. The zero value is ready.
type Decoder struct {
	rest      []byte
	precision int
	ids       []byte // Of the components.
	restart   int    // Pixels between restart markers, or 0.
	tables    [4]table
	bits      bitReader
	image     pixel.Image
}

// Decode returns the 16-bit samples of an image, which must have the given size. They are valid until the next call.
func (d *Decoder) Decode(data []byte, width, height, channels int) ([]uint16, error) {
	if width*height*channels/8 > len(data) { // Each sample takes a bit.
		return nil, io.ErrUnexpectedEOF
	}
	pixel.Reset[uint16](&d.image, width, height, channels)
	d.rest, d.ids, d.restart, d.tables = data, d.ids[:0], 0, [4]table{}
	for missing := uint(1)<<channels - 1; missing != 0; {
		marker, body, err := d.nextSegment()
		switch {
		case err != nil:
		case marker == markerDHT:
			err = d.defineTables(body)
		case marker == markerDRI && len(body) == 2:
			d.restart = uint16At(body)
		case marker == markerSOF3:
			err = d.readFrame(body)
		case marker&0xf0 == 0xc0:
			err = unread.Feature("JPEG data that is not lossless with Huffman codes, in spite of the transfer syntax")
		case marker == markerSOS:
			err = d.readScan(body, &missing)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.image.Uint16, nil
}

func uint16At(b []byte) int { return int(binary.BigEndian.Uint16(b)) }

func (d *Decoder) nextSegment() (marker byte, body []byte, err error) {
	for marker == 0 || marker == 0xff || marker == markerSOI {
		if _, d.rest, _ = bytes.Cut(d.rest, []byte{0xff}); len(d.rest) < 3 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		marker = d.rest[0]
	}
	end := 1 + max(uint16At(d.rest[1:]), 2)
	if end > len(d.rest) {
		return 0, nil, io.ErrUnexpectedEOF
	}
	body, d.rest = d.rest[3:end], d.rest[end:]
	return marker, body, nil
}

func (d *Decoder) readFrame(body []byte) error {
	if len(body) < 6 || len(body) != 6+3*int(body[5]) || body[0] < 2 || body[0] > 16 || len(d.ids) > 0 {
		return errSegment
	}
	if img := &d.image; uint16At(body[1:]) != img.Height || uint16At(body[3:]) != img.Width || int(body[5]) != img.Channels {
		return errors.New("the lossless JPEG data has another size than the file states")
	}
	d.precision = int(body[0])
	for component := range slices.Chunk(body[6:], 3) {
		if d.ids = append(d.ids, component[0]); component[1] != 0x11 && d.image.Channels > 1 {
			return unread.Feature("subsampled lossless JPEG")
		}
	}
	return nil
}

// A scan codes some channels of every pixel.
type scan struct {
	channels  []channel
	predictor int
	first     uint16 // The prediction of the first pixel after a restart.
}

type channel struct {
	index int
	table *table
}

// readScan decodes a scan, and clears the bit of each of its channels in missing.
func (d *Decoder) readScan(body []byte, missing *uint) error {
	if len(body) < 6 || len(body) != 4+2*int(body[0]) {
		return errSegment
	}
	s, dropped := scan{channels: make([]channel, 0, 3), predictor: int(body[len(body)-3])}, int(body[len(body)-1])
	for component := range slices.Chunk(body[1:len(body)-3], 2) {
		i := slices.Index(d.ids, component[0])
		if i < 0 || *missing&(1<<i) == 0 || component[1]>>4 > 3 {
			return errSegment
		}
		s.channels, *missing = append(s.channels, channel{i, &d.tables[component[1]>>4]}), *missing&^(1<<i)
	}
	img, rows := &d.image, d.image.Height
	if s.predictor < 1 || s.predictor > 7 || dropped >= d.precision || d.restart%img.Width != 0 {
		return errSegment
	}
	if s.first = 1 << (d.precision - dropped - 1); d.restart > 0 {
		rows = d.restart / img.Width
	}
	for top := 0; top < img.Height; top += rows {
		if err := d.readInterval(&s, top, min(top+rows, img.Height)); err != nil {
			return err
		}
	}
	for _, c := range s.channels {
		for i := c.index; dropped > 0 && i < len(img.Uint16); i += img.Channels {
			img.Uint16[i] <<= dropped
		}
	}
	return nil
}

// readInterval decodes the rows between two markers.
func (d *Decoder) readInterval(s *scan, top, bottom int) error {
	if top > 0 {
		for len(d.rest) > 0 && d.rest[0] == 0xff {
			d.rest = d.rest[1:]
		}
		if len(d.rest) == 0 || d.rest[0]&^7 != markerRST0 {
			return errors.New("a restart marker of the lossless JPEG data is missing")
		}
		d.rest = d.rest[1:]
	}
	d.rest = d.bits.reset(d.rest)
	samples, step, stride := d.image.Uint16, d.image.Channels, d.image.Stride
	for y := top; y < bottom; y++ {
		for x := 0; x < stride; x += step {
			for _, c := range s.channels {
				i, predicted := y*stride+x+c.index, s.first
				switch {
				case x > 0 && (s.predictor == 1 || y == top):
					predicted = samples[i-step]
				case x > 0:
					predicted = predict(s.predictor, int(samples[i-step]), int(samples[i-stride]), int(samples[i-stride-step]))
				case y > top:
					predicted = samples[i-stride]
				}
				samples[i] = predicted + d.bits.difference(c.table)
			}
		}
	}
	return d.bits.err()
}

// predict follows table H.1, for the predictors from 2 to 7.
func predict(predictor, left, above, corner int) uint16 {
	return uint16([...]int{2: above, corner, left + above - corner, left + (above-corner)>>1, above + (left-corner)>>1, (left + above) >> 1}[predictor])
}
