package inflate

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/gzip"
)

var errTrailing = errors.New("more data follows its end, which TensorFlow would silently drop")

// A Reader decompresses one zlib stream, or a series of gzip members (RFC 1952), of any length. It gives
// all output that came before a fault, and io.ErrUnexpectedEOF if the source ends or fails too soon.
type Reader struct {
	stream     Stream
	buffer     []byte // Earlier output, which matches refer to, and then the unread output.
	start, end int
	err        error

	header    gzip.Reader // It reads only the headers of members.
	crc, size uint32      // Of the current member's output.
}

// Reset turns to another source, and keeps the Reader's memory.
func (r *Reader) Reset(source io.Reader, isGzip bool) {
	if r.buffer == nil {
		r.buffer, r.stream.input.data = make([]byte, 3*History), make([]byte, 2*History)
	}
	r.stream.Reset(r.stream.input.data[:0])
	r.stream.input.source, r.stream.bare = source, isGzip
	r.start, r.end, r.err = 0, 0, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.start == r.end {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.fill()
	}
	n := copy(p, r.buffer[r.start:r.end])
	r.start += n
	return n, nil
}

// fill makes more output, once all has been read.
func (r *Reader) fill() (err error) {
	s := &r.stream
	if s.bare && s.state == atStart {
		if err := r.header.Reset(byteReader{&s.input}); err != nil {
			return err
		}
		s.state, r.end, r.crc, r.size = betweenBlocks, 0, 0, 0
	}
	r.start = copy(r.buffer, r.buffer[max(r.end-History, 0):r.end])
	r.end, err = s.Fill(r.buffer, r.start)
	if s.bare {
		r.crc, r.size = crc32.Update(r.crc, crc32.IEEETable, r.buffer[r.start:r.end]), r.size+uint32(r.end-r.start)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case s.bare:
		return r.endMember()
	case !s.input.atEnd():
		return errTrailing
	}
	return io.EOF
}

func (r *Reader) endMember() error {
	in := &r.stream.input
	in.align()
	if crc, size := in.read(32), in.read(32); in.overrun() {
		return io.ErrUnexpectedEOF
	} else if crc != r.crc || size != r.size {
		return gzip.ErrChecksum
	} else if in.atEnd() {
		return io.EOF
	}
	r.stream.state = atStart
	return nil
}

// byteReader reads whole bytes from a bitReader, where there must be more.
type byteReader struct{ in *bitReader }

func (b byteReader) ReadByte() (byte, error) {
	if b.in.atEnd() {
		return 0, io.ErrUnexpectedEOF
	}
	return byte(b.in.read(8)), nil
}

func (b byteReader) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = b.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}
