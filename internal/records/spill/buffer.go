package spill

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
)

// Buffer holds bytes in memory or, once they are many, in a temporary file. Write to it, and then read its Content.
type Buffer struct {
	held []byte
	file *Scratch
	size int64
	err  error
}

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (n int, err error) {
	const bytesPerValue = 32
	if b.size += int64(len(p)); b.file == nil && b.size <= int64(ListLimit)*bytesPerValue {
		b.held = append(b.held, p...)
		return len(p), nil
	} else if b.file == nil {
		if b.file, err = NewScratch(); err == nil {
			_, err = b.file.Write(b.held)
		}
		b.held = nil
	}
	if err == nil {
		n, err = b.file.Write(p)
	}
	b.err = cmp.Or(b.err, err)
	return n, b.Err()
}

// Content returns what was written. It is for one goroutine, and a failure to read it also shows in Err.
func (b *Buffer) Content() *io.SectionReader {
	if b.file != nil {
		b.err = cmp.Or(b.err, b.file.Flush())
	}
	return io.NewSectionReader(b, 0, b.size)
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

// Close removes the file.
func (b *Buffer) Close() {
	if b.file != nil {
		b.file.Close()
	}
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keeping a long list on disk: %w (TMPDIR chooses the folder)", err)
}
