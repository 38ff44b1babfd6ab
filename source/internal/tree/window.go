package tree

import (
	"errors"
	"io"
)

// window is a buffered reader that can seek, so that listing passes over large
// members and takes small ones several to a system call.
type window struct {
	file          io.ReaderAt
	offset, start int64
	buffer        [16 << 10]byte
	filled        int64
}

// peek returns what is buffered from the offset on, which is at least so many bytes unless the file ends or fails.
func (w *window) peek(size int64) (_ []byte, err error) {
	if w.offset < w.start || w.offset-w.start > w.filled-size {
		var n int
		n, err = w.file.ReadAt(w.buffer[:], w.offset)
		w.start, w.filled = w.offset, int64(n)
	}
	if rest := w.buffer[w.offset-w.start : w.filled]; int64(len(rest)) >= size || errors.Is(err, io.EOF) {
		return rest, nil
	}
	return nil, err
}

func (w *window) Read(p []byte) (int, error) {
	buffered, err := w.peek(1)
	if err == nil && len(buffered) == 0 {
		return 0, io.EOF
	}
	n := copy(p, buffered)
	w.offset += int64(n)
	return n, err
}

func (w *window) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	w.offset += offset
	return w.offset, nil
}
