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
)

// Local is the Store of this machine's file system.
type Local struct{}

// Open implements Store.
func (Local) Open(_ context.Context, path string) (File, error) {
	// Without O_NONBLOCK a named pipe would hang here, and Go would spend four more system calls a file.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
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
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &syncedFile{file: file}, nil
}

// MakeFolder implements Store.
func (Local) MakeFolder(_ context.Context, path string) error { return os.MkdirAll(path, 0o777) }

// Rename implements Store.
func (Local) Rename(_ context.Context, from, to string) error { return os.Rename(from, to) }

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
func (Local) Lock(_ context.Context, path string) (func(), error) {
	// NFS locks only a file that is open for writing. A team-mate's file may be one that we can only read.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if errors.Is(err, fs.ErrPermission) {
		lock = flock.New(path, flock.SetPermissions(0o666))
		held, err = lock.TryLock()
	}
	if err != nil {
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

// syncedFile sends its bytes to the disk as it goes, so that the sync in Close has little left to wait for.
type syncedFile struct {
	file          *os.File
	written, sent int64
}

func (f *syncedFile) Write(p []byte) (int, error) {
	const writebackSize = 4 << 20
	n, err := f.file.Write(p)
	if f.written += int64(n); f.written-f.sent >= writebackSize {
		startWriteback(f.file, f.sent, f.written-f.sent)
		f.sent = f.written
	}
	return n, err
}

func (f *syncedFile) Close() error { return errors.Join(f.file.Sync(), f.file.Close()) }
