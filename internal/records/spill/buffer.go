package spill

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
)

// Buffer holds bytes in memory or, once they are many, in a temporary file. Write to it, and then read its Content.
type Buffer struct {
	// Limit, if set, bounds the bytes in memory in place of the default, which is 16 MB.
	Limit int64

	held    []byte
	file    *Scratch
	size    int64
	err     error
	scratch []byte // For the Cells that it holds.
}

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (n int, err error) {
	const bytesPerValue = 64
	limit := cmp.Or(b.Limit, int64(ListLimit)*bytesPerValue)
	if b.err != nil {
		return 0, b.Err()
	} else if b.size += int64(len(p)); b.file == nil && b.size <= limit {
		if int(b.size) > cap(b.held) { // This leaves less garbage than append's own growth.
			b.held = append(make([]byte, 0, min(4*b.size, limit)), b.held...)
		}
		b.held = append(b.held, p...)
		return len(p), nil
	} else if b.file == nil {
		if b.file, err = NewScratch(); err == nil {
			_, err = b.file.Write(b.held)
			b.held = nil
		}
	}
	if err == nil {
		n, err = b.file.Write(p)
	}
	b.err = cmp.Or(b.err, err)
	return n, b.Err()
}

// Content returns what was written. It is for one goroutine, and a failure to read it also shows in Err.
func (b *Buffer) Content() *io.SectionReader {
	b.flush()
	return io.NewSectionReader(b, 0, b.size)
}

func (b *Buffer) flush() {
	if b.file != nil {
		b.err = cmp.Or(b.err, b.file.Flush())
	}
}

// view returns a part of what was flushed, which it reads into room if it is in the file. It may be called concurrently.
func (b *Buffer) view(room *[]byte, start, end int64) ([]byte, error) {
	if b.err != nil {
		return nil, b.err
	} else if b.file == nil {
		return b.held[start:end], nil
	}
	*room = slices.Grow((*room)[:0], int(end-start))[:end-start]
	_, err := b.file.ReadAt(*room, start)
	return *room, err
}

// ReadAt implements io.ReaderAt, within the Content.
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	if b.file == nil {
		return bytes.NewReader(b.held).ReadAt(p, offset)
	}
	n, err := b.file.ReadAt(p, offset)
	b.err = cmp.Or(b.err, err)
	return n, err
}

// Err returns the first failure of the file.
func (b *Buffer) Err() error { return explain(b.err) }

// Close frees the memory, and removes the file.
func (b *Buffer) Close() {
	if b.held, b.scratch = nil, nil; b.file != nil {
		b.file.Close()
	}
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keeping a long list on disk: %w (TMPDIR chooses the folder)", err)
}
