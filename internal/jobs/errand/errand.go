// Package errand describes work for another process whose input or output is too large to hold in memory.
package errand

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Errand is a piece of work. Its exported fields are sent, and its type must be known to gob.Register.
type Errand interface {
	Run(ctx context.Context, files store.Store, report io.Writer) error
}

// Runner has errands run elsewhere, and passes their reports to take, one at a time and in order.
type Runner func(ctx context.Context, errands []Errand, take func(report io.Reader) error) error

// Parcel is a stream of bytes on its way to another process.
type Parcel struct {
	Path    string // Of the file that holds them, if they are not in Content.
	Content []byte
	Sum     xxh3.Uint128
}

// Depot begins the paths of parcels' files. The empty Depot keeps parcels in memory.
type Depot string

const bufferSize = 256 << 10

// Wrap makes a parcel.
func (d Depot) Wrap(ctx context.Context, files store.Store, content fileio.Content) (p Parcel, err error) {
	sum := xxh3.New()
	write := func(to io.Writer) error {
		buffered := bufio.NewWriterSize(io.MultiWriter(to, sum), bufferSize)
		return cmp.Or(content(buffered), buffered.Flush())
	}
	if d == "" {
		var held bytes.Buffer
		err = write(&held)
		p.Content = held.Bytes()
	} else {
		p.Path = string(d) + rand.Text()
		err = fileio.Write(ctx, store.OrDefault(files), p.Path, write)
	}
	p.Sum = sum.Sum128()
	return p, err
}

// Read passes the parcel's bytes to take. What take has made of them is valid only if Read returns nil.
func (p Parcel) Read(ctx context.Context, files store.Store, take func(io.Reader) error) error {
	if p.Path == "" {
		return take(bytes.NewReader(p.Content))
	}
	file, err := store.OrDefault(files).Open(ctx, p.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := xxh3.New()
	content := bufio.NewReaderSize(io.TeeReader(io.NewSectionReader(file, 0, math.MaxInt64), sum), bufferSize)
	if err := take(content); err != nil {
		return err
	} else if _, err := content.WriteTo(io.Discard); err != nil {
		return err
	} else if sum.Sum128() != p.Sum {
		return problem.InFilef(p.Path, "this temporary file is damaged")
	}
	return nil
}
