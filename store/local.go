package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/tfshard/tfshard/internal/files/outfile"
)

// Local is the Store of this machine's file system.
type Local struct{}

// Open implements Store.
func (Local) Open(_ context.Context, path string) (File, error) {
	file, err := openForReading(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements Store.
func (Local) Stat(_ context.Context, path string) (fs.FileInfo, error) { return os.Stat(path) }

// List implements Store.
func (Local) List(ctx context.Context, folder string) iter.Seq2[fs.FileInfo, error] {
	return func(yield func(fs.FileInfo, error) bool) {
		dir, err := os.Open(folder)
		if err != nil {
			yield(nil, err)
			return
		}
		defer dir.Close()
		for err == nil {
			var entries []fs.FileInfo
			if entries, err = dir.Readdir(1024); err == nil {
				err = ctx.Err()
			}
			for _, entry := range entries {
				if !yield(followLink(folder, entry), nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

func followLink(folder string, entry fs.FileInfo) fs.FileInfo {
	if entry.Mode()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(filepath.Join(folder, entry.Name())); err == nil {
			return target
		}
	}
	return entry
}

// Create implements Store.
func (Local) Create(_ context.Context, path string) (io.WriteCloser, error) {
	return outfile.Create(path)
}

// MakeFolder implements Store.
func (Local) MakeFolder(_ context.Context, path string) error { return os.MkdirAll(path, 0o777) }

// Rename implements Store.
func (Local) Rename(_ context.Context, from, to string) error { return rename(from, to) }

// Remove implements Store.
func (Local) Remove(_ context.Context, path string) error { return os.Remove(path) }

// SyncFolder implements Store.
func (Local) SyncFolder(_ context.Context, folder string) error {
	if runtime.GOOS == "windows" {
		return nil // A folder cannot be opened for syncing there.
	}
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Some network and FUSE file systems have no such operation.
	if err := dir.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// Lock implements Store with a file, which unlock removes.
func (Local) Lock(ctx context.Context, path string) (func(), error) {
	// NFS locks only a file that is open for writing. A team-mate's file may be one that we can only read.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if errors.Is(err, fs.ErrPermission) {
		lock = flock.New(path, flock.SetPermissions(0o666))
		held, err = lock.TryLock()
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) {
		return lease(ctx, path)
	} else if err != nil {
		return nil, err
	}
	// The last holder may have removed the file between our opening and locking it.
	locked, _ := lock.Stat()
	named, _ := os.Stat(path)
	if !held || !os.SameFile(locked, named) {
		_ = lock.Close()
		return nil, ErrLocked
	}
	return func() {
		err := os.Remove(path)
		_ = lock.Close()
		if err != nil {
			_ = os.Remove(path) // Windows removes only closed files.
		}
	}, nil
}
