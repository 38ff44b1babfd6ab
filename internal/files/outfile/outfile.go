// Package outfile writes any number of local files at once, within the process's limit of open files.
package outfile

import (
	"errors"
	"io"
	"os"

	"github.com/tfshard/tfshard/internal/jobs/budget"
)

// Each descriptor takes a place in one of these. Files that find none among the kept are opened anew for each write.
var (
	kept  = make(chan struct{}, budget.Files()/4)
	brief = make(chan struct{}, max(budget.Files()/8, 1))
)

type file struct {
	path          string
	open          *os.File // Nil if it is not kept open.
	durable       bool
	written, sent int64
}

// Create starts a file, or empties it. Close syncs it.
func Create(path string) (_ io.WriteCloser, err error) {
	f := &file{path: path, durable: true}
	select {
	case kept <- struct{}{}:
		if f.open, err = os.Create(path); err != nil {
			<-kept
		}
	default:
		err = f.with(os.O_CREATE|os.O_TRUNC, func(*os.File) error { return nil })
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// SkipSync says that a file need not survive a crash. It does nothing, and returns false, unless the file is from Create.
func SkipSync(created io.Writer) bool {
	f, ok := created.(*file)
	if ok {
		f.durable = false
	}
	return ok
}

func (f *file) with(flags int, use func(*os.File) error) error {
	if f.open != nil {
		return use(f.open)
	}
	brief <- struct{}{}
	defer func() { <-brief }()
	open, err := os.OpenFile(f.path, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(use(open), open.Close())
}

// Write sends a durable file's bytes to the disk as it goes, so that the sync in Close has little left to wait for.
func (f *file) Write(p []byte) (n int, err error) {
	const writebackSize = 4 << 20
	err = f.with(os.O_APPEND, func(open *os.File) (err error) {
		n, err = open.Write(p)
		if f.written += int64(n); f.durable && f.written-f.sent >= writebackSize {
			startWriteback(open, f.sent, f.written-f.sent)
			f.sent = f.written
		}
		return err
	})
	return n, err
}

func (f *file) Close() (err error) {
	if f.durable {
		err = f.with(0, (*os.File).Sync)
	}
	if f.open == nil {
		return err
	}
	closeErr := f.open.Close()
	if !errors.Is(closeErr, os.ErrClosed) {
		<-kept
	}
	return errors.Join(err, closeErr)
}
