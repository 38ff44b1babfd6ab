// Package png decodes, checks and encodes PNG files. It reads every form that
// the standard allows, and verifies every checksum.
//
// A file is inflated, unfiltered, and handed over with its samples as they are stored.
package png

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/codec/inflate"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var (
	errTooLittle = errors.New("the pixel data ends before the last row")
	errTooMuch   = errors.New("there is more pixel data than the image has room for")
)

// A Decoder decodes files on one goroutine, and reuses its memory. The zero
// value is ready.
type Decoder struct {
	stream   *inflate.Stream
	joined   []byte // The bodies of several IDAT chunks.
	rows     []byte // Each is its filter's number and then its bytes.
	filters  unfilterer
	unpacked pixel.Image // The samples of a pass, where they are not whole bytes.
	whole    pixel.Image // The passes of an interlaced image, put together.
	keyed    pixel.Image // The image with alpha for its transparent colour.
	palette  [4 * 256]uint8
}

// Decode returns at least the needed rows from the top of a file, which stay valid until the next call.
// If it stops before the last row, only the chunks' checksums vouch for the data.
func (d *Decoder) Decode(data []byte, needed int) (pixel.Raster, error) {
	f, size, err := d.open(data)
	if err != nil {
		return pixel.Raster{}, err
	}
	stopsEarly := needed < f.Height && !f.interlaced
	if stopsEarly {
		size, f.Height = size/f.Height*needed, needed
	}
	d.rows = pixel.Resize(d.rows, size+1+inflate.Slack)
	n, err := d.stream.Fill(d.rows, 0)
	if stopsEarly && n >= size && (err == nil || errors.Is(err, io.EOF)) {
		n, err = size, io.EOF
	}
	if err := endOfRows(n, size, err); err != nil {
		return pixel.Raster{}, err
	}
	var img pixel.Image
	rows := d.rows[:size]
	for _, p := range f.passes() {
		width, height, stride := p.layout(&f.Header)
		if err := checkFilters(rows[:height*stride], stride); err != nil {
			return pixel.Raster{}, err
		}
		if height > 0 {
			img = d.unpack(&f.Header, d.filters.undo(rows[:height*stride], stride, f.pixelBytes()), width, height)
			if f.interlaced {
				img = d.place(&f.Header, p, &img)
			}
		}
		rows = rows[height*stride:]
	}
	return d.color(&f, img), nil
}

// checkWindow is how many bytes Check inflates at a time.
const checkWindow = 256 << 10

// Check returns the error that decoding all rows would. It makes no pixels, and its memory
// does not grow with their number.
func (d *Decoder) Check(data []byte) error {
	f, size, err := d.open(data)
	if err != nil {
		return err
	}
	d.rows = pixel.Resize(d.rows, min(size, checkWindow)+1+inflate.Slack)
	w := window{stream: d.stream, buffer: d.rows}
	at := 0
	for _, p := range f.passes() {
		_, height, stride := p.layout(&f.Header)
		for end := at + height*stride; at < end && w.reach(at); at += stride {
			if filter := w.buffer[at-w.start]; filter > paeth {
				return filterError(filter)
			}
		}
	}
	w.reach(size)
	return endOfRows(w.start+w.n, size, w.err)
}

// A window slides over the output of a stream.
type window struct {
	stream *inflate.Stream
	buffer []byte
	start  int // The place of buffer in the output.
	n      int // The bytes in buffer.
	err    error
}

// reach slides on until the byte at offset is in the window, and reports whether it is.
func (w *window) reach(offset int) bool {
	for offset >= w.start+w.n && w.err == nil {
		if old := w.n - inflate.History; old > 0 {
			w.start, w.n = w.start+old, copy(w.buffer, w.buffer[old:w.n])
		}
		w.n, w.err = w.stream.Fill(w.buffer, w.n)
	}
	return offset < w.start+w.n
}

// open verifies the chunks, starts the stream of rows, and returns their size.
func (d *Decoder) open(data []byte) (f file, size int, err error) {
	if f, err = parse(data, true); err != nil {
		return f, 0, err
	}
	compressed := d.join(f.pixelChunks)
	// Floating point cannot overflow, whatever size the file claims.
	claimed := float64(f.Width) * float64(f.Height) * float64(f.channels()*f.Depth) / 8
	if claimed > min(inflate.MaxRatio*float64(len(compressed)), math.MaxInt/16) {
		return f, 0, errTooLittle
	}
	for _, p := range f.passes() {
		_, height, stride := p.layout(&f.Header)
		size += height * stride
	}
	if d.stream == nil {
		d.stream = new(inflate.Stream)
	}
	d.stream.Reset(compressed)
	return f, size, nil
}

// join returns the bodies of the IDAT chunks as one slice.
func (d *Decoder) join(chunks []byte) []byte {
	if first := firstChunk(chunks); len(first) == len(chunks) {
		return first.body()
	}
	d.joined = pixel.Resize(d.joined, len(chunks))[:0]
	for c := firstChunk(chunks); c != nil; c = firstChunk(chunks) {
		if chunks = chunks[len(c):]; string(c.name()) == "IDAT" {
			d.joined = append(d.joined, c.body()...)
		}
	}
	return d.joined
}

// endOfRows returns the error, if any, for a stream of rows that gave n bytes and then err.
func endOfRows(n, size int, err error) error {
	switch {
	case errors.Is(err, io.EOF) && n == size:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the compressed pixel data is cut short")
	case n > size:
		return errTooMuch
	case errors.Is(err, io.EOF):
		return errTooLittle
	}
	return err
}

func checkFilters(rows []byte, stride int) error {
	for at := 0; at < len(rows); at += stride {
		if rows[at] > paeth {
			return filterError(rows[at])
		}
	}
	return nil
}

func filterError(filter byte) error { return fmt.Errorf("a row has the invalid filter %d", filter) }
