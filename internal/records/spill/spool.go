package spill

import (
	"cmp"
	"context"
	"io"

	"github.com/tfshard/tfshard/internal/files/outfile"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

// Spool is a temporary file of records that is being written.
type Spool struct {
	*record.Writer
	Path string
	file io.Closer
}

// NewSpool creates the file.
func NewSpool(ctx context.Context, files store.Store, path string) (*Spool, error) {
	file, err := files.Create(ctx, path)
	if err != nil {
		return nil, err
	}
	outfile.SkipSync(file)
	return &Spool{record.NewWriter(file, record.None), path, file}, nil
}

// Close finishes the records and closes the file.
func (s *Spool) Close() error { return cmp.Or(s.Writer.Close(), s.file.Close()) }
