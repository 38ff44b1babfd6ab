package record

import (
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/records/frame"
)

const (
	// windowSize fits a core's L2 cache, so that a CRC reads what was just copied in.
	windowSize = 256 << 10
	// largeRead is the size from which a payload is worth a read of its own.
	largeRead = 32 << 10
	// shortRead is how far to read ahead where the next payload may be large.
	shortRead = 4 << 10
	// mostDirect bounds the memory that is asked for on a header's word alone.
	mostDirect = 16 << 20
	// trustedShare is for longer payloads, whose length is believed once 1/trustedShare of it has arrived.
	trustedShare = 64
)

// window is a read buffer that can show any number of bytes at once. It grows
// only as bytes arrive, never to a length that the stream merely claims.
type window struct {
	source     io.Reader
	buffer     []byte
	start, end int
	ahead      int   // How far the next refill reads beyond its need. It grows while records are small.
	err        error // From source, reported once the bytes before it are used.
}

func (w *window) reset(source io.Reader) {
	*w = window{source: source, buffer: w.buffer, ahead: shortRead}
	if part, ok := source.(*io.SectionReader); ok && part.Size() < largeRead {
		w.ahead = largeRead // So that one small record takes one read.
	}
}

func (w *window) unread() []byte { return w.buffer[w.start:w.end] }

func (w *window) len() int { return w.end - w.start }

// need makes n bytes unread, or returns the error that came first.
func (w *window) need(n int) error {
	if w.end-w.start >= n {
		return nil
	}
	return w.refill(n)
}

func (w *window) refill(n int) error {
	// Read no further than the header after a large record, so that the next fill has few bytes to move.
	if n >= largeRead {
		return w.fill(n, n+frame.HeaderSize)
	}
	limit := min(n+w.ahead, windowSize)
	w.ahead = min(4*w.ahead, windowSize)
	return w.fill(n, limit)
}

// readInto consumes a payload of size bytes into dst, most of it straight from the source. The footer and the
// next header come with the same read, so dst must have room for them. They are left unread in the window.
func (w *window) readInto(dst []byte, size int) error {
	got, dst := copy(dst, w.unread()), dst[:size+frame.Overhead]
	for w.start = w.end; got < size+frame.FooterSize; {
		if w.err != nil {
			return w.err
		}
		var read int
		read, w.err = w.source.Read(dst[got:])
		got += read
	}
	w.start, w.end, w.ahead = 0, copy(w.buffer, dst[size:got]), shortRead
	return nil
}

// fill reads until at least n bytes are unread, and at most limit.
func (w *window) fill(n, limit int) error {
	w.start, w.end = 0, copy(w.buffer, w.unread())
	for w.end < n && w.err == nil {
		if room := min(limit, max(2*w.end, windowSize)); len(w.buffer) < min(room, windowSize) || w.end == len(w.buffer) {
			grown := make([]byte, room+room/8)
			copy(grown, w.buffer[:w.end])
			w.buffer = grown
		}
		var read int
		read, w.err = w.source.Read(w.buffer[w.end:min(limit, len(w.buffer))])
		w.end += read
	}
	if w.end >= n {
		return nil
	}
	return w.err
}

// pass consumes n bytes, showing them to visit piece by piece.
func (w *window) pass(n int64, visit func([]byte)) error {
	for n > 0 {
		if err := w.need(1); err != nil {
			return err
		}
		piece := w.unread()[:min(n, int64(w.len()))]
		visit(piece)
		w.start += len(piece)
		n -= int64(len(piece))
	}
	return nil
}

// skip consumes n bytes, and seeks past a long run where the source can.
func (w *window) skip(n int64) error {
	seeker, canSeek := w.source.(io.Seeker)
	beyond := n - int64(w.len())
	if canSeek && beyond > 0 && n >= shortRead && w.err == nil {
		// The last byte is read, since a seek past the end would hide a cut.
		if _, err := seeker.Seek(beyond-1, io.SeekCurrent); err == nil {
			w.start, n = w.end, 1
			if err := w.fill(1, 1+frame.HeaderSize); err != nil {
				return err
			}
		}
	}
	return w.pass(n, func([]byte) {})
}

// cut turns the end of the source into ErrTruncated.
func cut(err error) error {
	if errors.Is(err, io.EOF) {
		return frame.ErrTruncated
	}
	return err
}
