package dicom

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/codec/jpeg"
	"github.com/tfshard/tfshard/internal/codec/jpegll"
	"github.com/tfshard/tfshard/internal/codec/packbits"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var (
	errFrames    = errors.New("the pixel data does not hold the stated number of frames")
	errRunLength = errors.New("the run-length data is invalid, or ends before the last pixel")
)

// splitFrames finds the coded data of each frame, which may come in several fragments.
func (d *Decoder) splitFrames() error {
	f := d.file
	items := scanner{rest: f.pixels.value, order: binary.LittleEndian}
	_, err := items.next() // A table of offsets, which may be empty.
	for err == nil {
		var item element
		if item, err = items.next(); item.tag != tagItem {
			break
		}
		if last := len(d.frames) - 1; last < 0 || f.Frames > 1 && (f.coding == runLength || bytes.HasPrefix(item.value, []byte("\xff\xd8\xff"))) {
			d.frames = append(d.frames, slices.Clip(item.value))
		} else {
			d.frames[last] = append(d.frames[last], item.value...)
		}
	}
	if len(d.frames) < f.Frames {
		return errFrames
	}
	return nil
}

// readNative takes a frame that has no compression.
func (d *Decoder) readNative(frame int) {
	f := d.file
	stored, start, size := f.pixels.value, frame*f.frameBits()/8, f.frameBits()/8
	unit := f.bits / 8
	if unit <= 1 && string(f.pixels.vr[:]) == "OW" {
		unit = 2 // Small samples are stored as words.
	}
	swap := 0 // Byte i of the little-endian samples is byte i^swap of the file.
	if f.order == binary.BigEndian && unit > 1 {
		swap = unit - 1
	}
	byteAt := func(i int) byte { return stored[min(i^swap, len(stored)-1)] }
	switch d.samples = stored[start:][:size]; {
	case f.bits == 1:
		d.layout.Size = 1
		for i := range d.rewrite(f.frameBits()) {
			bit := frame*f.frameBits() + i
			d.samples[i] = byteAt(bit/8) >> (bit % 8) & 1
		}
	case swap > 0:
		for i := range d.rewrite(size) {
			d.samples[i] = byteAt(start + i)
		}
	}
	if old := d.samples; f.sharesChroma() {
		for i := range len(d.rewrite(size/2*3)) / 3 {
			pair := old[i/2*4:][:4]
			d.samples[3*i], d.samples[3*i+1], d.samples[3*i+2] = pair[i%2], pair[2], pair[3]
		}
	} else if f.planar && f.channels > 1 {
		d.interleave(3, d.layout.Size, func(plane int) int { return plane })
	}
}

// interleave mixes samples that lie in planes. Each unit of the given size goes to its place among those of a pixel.
func (d *Decoder) interleave(planes, size int, place func(plane int) int) {
	old := d.samples
	mixed, length := d.rewrite(len(old)), len(old)/planes
	for plane := range planes {
		for b := range size {
			for from, to := plane*length+b, place(plane)*size+b; to < len(mixed); from, to = from+size, to+planes*size {
				mixed[to] = old[from]
			}
		}
	}
}

// readRuns decodes a run-length frame (PS3.5, annex G). It starts with a count of segments
// and 15 offsets. Each segment holds one byte of one channel, the high bytes first.
func (d *Decoder) readRuns(frame []byte) error {
	const headerSize = 64
	size, pixels := d.layout.Size, d.file.Width*d.file.Height
	segments := d.file.channels * size
	if len(frame) < headerSize || binary.LittleEndian.Uint32(frame) != uint32(segments) || segments*pixels > packbits.MaxRatio*len(frame) {
		return errRunLength
	}
	planes := d.rewrite(segments * pixels)
	for i, end := segments-1, uint32(len(frame)); i >= 0; i-- {
		start := binary.LittleEndian.Uint32(frame[4+4*i:])
		if start < headerSize || start > end || packbits.Expand(planes[i*pixels:][:pixels], frame[start:end]) < pixels {
			return errRunLength
		}
		end = start
	}
	d.interleave(segments, 1, func(segment int) int { return segment ^ (size - 1) })
	return nil
}

// readLossyJPEG gives gray or RGB.
func (d *Decoder) readLossyJPEG(frame []byte) error {
	f := d.file
	d.embedded = jpeg.AppendEmbedded(d.embedded[:0], nil, frame, !f.isYBR())
	h, err := jpeg.ReadHeader(d.embedded)
	if err != nil {
		return err
	}
	if h.Width != f.Width || h.Height != f.Height || h.Gray != (f.channels == 1) || f.Width*f.Height/jpeg.MaxPixelsPerByte > len(frame) {
		return errors.New("the JPEG data has another size than the file states")
	}
	if d.layout.Size, d.layout.Bits = 1, min(d.layout.Bits, 8); d.jpeg == nil {
		d.jpeg = new(jpeg.Decoder)
	}
	stride := f.Width * f.channels
	return d.jpeg.Decode(&jpeg.Job{Data: d.embedded, Gray: h.Gray, Pix: d.rewrite(stride * f.Height), Stride: stride})
}

func (d *Decoder) readLosslessJPEG(frame []byte) error {
	if d.lossless == nil {
		d.lossless = new(jpegll.Decoder)
	}
	f := d.file
	samples, err := d.lossless.Decode(frame, f.Width, f.Height, f.channels)
	d.layout.Size, d.layout.Bits = 2, min(d.layout.Bits, 16)
	words := d.rewrite(2 * len(samples))
	for i, v := range samples {
		binary.LittleEndian.PutUint16(words[2*i:], v)
	}
	if f.bits == 8 {
		d.setSamples(len(samples), 1, func(i int) uint32 { return uint32(samples[i]) })
	}
	return err
}

// rewrite makes the samples n arbitrary bytes. The old ones stay valid until its next call.
func (d *Decoder) rewrite(n int) []byte {
	d.banks[0], d.banks[1] = pixel.Resize(d.banks[1], n), d.banks[0]
	d.samples = d.banks[0]
	return d.samples
}

// setSamples replaces the samples by n of the given size.
func (d *Decoder) setSamples(n, size int, at func(i int) uint32) {
	samples := d.rewrite(n*size + 3) // Each is written as four bytes.
	for i := range n {
		binary.LittleEndian.PutUint32(samples[i*size:], at(i))
	}
	d.samples, d.layout.Size = samples[:n*size], size
}
