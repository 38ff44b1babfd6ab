package object

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

// upload streams what is written to it into one object.
type upload struct {
	allowed func() error
	pipe    *io.PipeWriter
	cancel  context.CancelFunc
	done    chan struct{}
	err     error
}

// Create implements store.Store. The object appears, whole, when Close succeeds.
func (s *Store) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	allowed := func() error { return s.allow(ctx, path) }
	if err := allowed(); err != nil {
		return nil, err
	}
	content, pipe := io.Pipe()
	uploading, cancel := context.WithCancel(ctx)
	u := &upload{allowed: allowed, pipe: pipe, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(u.done)
		u.err = s.change(uploading, "write", path, func(ctx context.Context, p place) error {
			defer context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })()
			return p.Write(ctx, p.key, content, Condition{})
		})
		content.Close()
	}()
	return u, nil
}

func (u *upload) Write(p []byte) (int, error) {
	n, err := u.pipe.Write(p)
	if err != nil {
		<-u.done
		err = cmp.Or(u.err, err)
	}
	return n, err
}

func (u *upload) Close() error {
	if err := u.allowed(); err != nil { // The lock may have been lost since Create.
		u.Abort()
		return err
	}
	defer u.cancel()
	u.pipe.Close()
	<-u.done
	return u.err
}

// Abort is for fileio.Finish.
func (u *upload) Abort() {
	u.cancel()
	<-u.done
}

// Rename implements store.Store as a move or, where the service has none, as a copy and a removal.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	return s.change(ctx, "rename", from, func(ctx context.Context, source place) error {
		target, err := s.locate(ctx, to)
		if err != nil {
			return err
		} else if target.Bucket != source.Bucket {
			return errors.New("the new name is in another bucket")
		}
		info, err := source.Stat(ctx, source.key)
		if err != nil || source.key == target.key {
			return err
		}
		if mover, ok := source.Bucket.(Mover); ok && (mover.Move(ctx, target.key, info) == nil || arrived(ctx, source, target, info)) {
			return nil
		}
		if err = source.Copy(ctx, target.key, info); errors.Is(err, errors.ErrUnsupported) {
			err = s.relay(ctx, s.newFile(ctx, source, info), to)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return store.ErrChanged // Callers take a missing file for one that was moved already.
		} else if err != nil {
			return err
		}
		if purger, ok := source.Bucket.(Purger); ok {
			return purger.Purge(ctx, source.key)
		}
		return source.deleteFound(ctx)
	})
}

// arrived reports whether a move that seemed to fail has happened. A retry is refused if only the first answer was lost.
func arrived(ctx context.Context, source, target place, moved Info) bool {
	if _, err := source.Stat(ctx, source.key); !isMissing(err) {
		return false
	}
	found, err := target.Stat(ctx, target.key)
	return err == nil && found.Bytes == moved.Bytes
}

// relay copies by way of this machine.
func (s *Store) relay(ctx context.Context, from *file, to string) error {
	defer from.Close()
	target, err := s.Create(ctx, to)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(target, io.NewSectionReader(from, 0, from.info.Bytes), make([]byte, 1<<20))
	return fileio.Finish(target, err)
}
