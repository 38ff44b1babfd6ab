package spill

import (
	"bufio"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/files/outfile"
)

// Scratch is a file in the system's temporary folder that is written in order, flushed, and then read.
type Scratch struct {
	*bufio.Writer
	io.ReaderAt
	file *outfile.Temp
}

// NewScratch creates the file.
func NewScratch() (*Scratch, error) {
	file, err := outfile.NewTemp()
	if err != nil {
		return nil, err
	}
	return &Scratch{bufio.NewWriterSize(file, 256<<10), file, file}, nil
}

// Skip leaves a hole of some bytes ahead of the next write.
func (s *Scratch) Skip(bytes int64) error {
	if bytes == 0 {
		return nil
	} else if err := s.Flush(); err != nil {
		return err
	}
	_, err := s.file.Seek(bytes, io.SeekCurrent)
	return err
}

// Reader reads the file from its start.
func (s *Scratch) Reader() io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), 64<<10)
}

// Close removes the file.
func (s *Scratch) Close() { _ = s.file.Close() }
