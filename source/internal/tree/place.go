package tree

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/problem"
)

const maxTextSize = 1 << 30

// Place is a file or a folder in a tree.
type Place struct {
	Tree Tree
	Name string
}

// Join returns the place of a name below this folder.
func (p Place) Join(name string) Place { return Place{p.Tree, join(p.Name, name)} }

// Path tells a person where the place is.
func (p Place) Path() string { return p.Tree.Path(p.Name) }

// Open streams the file.
func (p Place) Open(ctx context.Context) (io.ReadCloser, error) { return p.Tree.Open(ctx, p.Name) }

// Buffered buffers the stream of the file at a path. In a bucket each read is a request, so the buffer is large there.
func Buffered(stream io.Reader, path string) *bufio.Reader {
	if address.IsURL(path) {
		return bufio.NewReaderSize(stream, 4<<20)
	}
	return bufio.NewReaderSize(stream, 64<<10)
}

// ReadText reads the file as text. If it is in another encoding, the error says how to name that.
func (p Place) ReadText(ctx context.Context, from encoding.Encoding) (string, error) {
	var text strings.Builder
	if err := p.CopyText(ctx, &text, from, maxTextSize); err != nil {
		return "", err
	}
	return text.String(), nil
}

// CopyText is ReadText for a file that need not fit in memory.
func (p Place) CopyText(ctx context.Context, out io.Writer, from encoding.Encoding, limit int64) error {
	file, err := p.Open(ctx)
	if err != nil {
		return problem.InFile(p.Path(), err)
	}
	defer file.Close()
	err = textfile.Copy(out, file, from, limit)
	if _, misread := errors.AsType[*textfile.EncodingError](err); misread {
		err = problem.Errorf("%w: save the file as UTF-8, or name its encoding, as in {Options.Encoding=windows-1252} or {Options.Encoding=utf-16le}", err)
	}
	if err != nil {
		return problem.InFile(p.Path(), err)
	}
	return nil
}
