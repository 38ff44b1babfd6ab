package salvage

import (
	"errors"
	"io"
)

// pagedFile makes small reads cheap, and remembers a failed one.
type pagedFile struct {
	file  io.ReaderAt
	size  int64
	page  []byte
	start int64
	err   error
}

const (
	pageSize = 64 << 10
	peekSize = 16
)

// peek returns the peekSize bytes at offset, with zeros for those past the end.
func (f *pagedFile) peek(offset int64) []byte {
	if offset < f.start || offset+peekSize > f.start+int64(len(f.page)) {
		f.start, f.page = offset, append(f.page[:0], make([]byte, min(pageSize, max(f.size-offset, 0)+peekSize))...)
		if offset < f.size {
			_, _ = f.ReadAt(f.page[:min(pageSize, f.size-offset)], offset)
		}
	}
	return f.page[offset-f.start:][:peekSize]
}

func (f *pagedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		f.err = err
	}
	return n, err
}
