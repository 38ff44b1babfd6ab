// Package fileio reads, writes and removes whole files in any store.
package fileio

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/store"
)

// OpenStream opens a file that is read once from its start, and so may be a pipe, as a shell's <(command) is.
func OpenStream(ctx context.Context, files store.Store, path string) (io.ReadCloser, error) {
	if !address.IsURL(path) {
		if info, err := files.Stat(ctx, path); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 {
			return os.Open(path)
		}
	}
	file, err := files.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, 0, math.MaxInt64), file}, nil
}

// OpenSized opens a file that is read by offsets, and returns its size. It refuses a pipe, which would pass for an empty file.
func OpenSized(ctx context.Context, files store.Store, path string) (store.File, int64, error) {
	file, err := files.Open(ctx, path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		err = &fs.PathError{Op: "read", Path: path, Err: errors.New("it is a pipe: save its content in a file")}
	}
	if err != nil {
		_ = file.Close() // Nothing was written.
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// AppendFile appends a whole file to dst.
func AppendFile(ctx context.Context, files store.Store, dst []byte, path string) ([]byte, error) {
	file, length, err := OpenSized(ctx, files, path)
	if err != nil {
		return dst, err
	}
	defer file.Close()
	size := int(length)
	dst = slices.Grow(dst, size)
	if n, err := file.ReadAt(dst[len(dst):len(dst)+size], 0); n < size {
		if errors.Is(err, io.EOF) {
			err = &fs.PathError{Op: "read", Path: path, Err: errors.New("the file shrank while it was read")}
		}
		return dst, err
	}
	return dst[:len(dst)+size], nil
}

// RemoveAll removes a folder and all that is in it. A missing folder is no error.
func RemoveAll(ctx context.Context, files store.Store, path string) error {
	// Trying Remove first deletes a link itself, never what it points to.
	if err := files.Remove(ctx, path); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var names []string
	for entry, err := range files.List(ctx, path) {
		if err != nil {
			return err
		}
		names = append(names, entry.Name())
	}
	err := Each(ctx, path, len(names), func(i int) error { return RemoveAll(ctx, files, address.Join(path, names[i])) })
	if err == nil {
		err = files.Remove(ctx, path)
	}
	if errors.Is(err, fs.ErrNotExist) { // In a bucket, a folder goes with its last file.
		return nil
	}
	return err
}

// WaitForLock takes a store's lock as soon as it is free.
func WaitForLock(ctx context.Context, files store.Store, path string) (unlock func(), _ error) {
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 100*time.Millisecond) {
		if unlock, err := files.Lock(ctx, path); !errors.Is(err, store.ErrLocked) {
			return unlock, err
		}
		time.Sleep(pause)
	}
	return nil, ctx.Err()
}

// Each calls do for every number below n, and returns the error of the lowest that
// fails. If near is a URL, many calls run at once, to hide the latency.
func Each(ctx context.Context, near string, n int, do func(i int) error) (err error) {
	const inFlight = 32
	if address.IsURL(near) && n > 1 {
		return pool.Each(ctx, budget.Requests(inFlight), n, func(_ context.Context, _, i int) error { return do(i) })
	}
	for i := 0; i < n && err == nil; i++ {
		err = do(i)
	}
	return err
}

// Expect tells a file that its next reads go from offset towards end, and no further, for as long as ctx lasts.
func Expect(ctx context.Context, file store.File, offset, end int64) {
	if ahead, ok := file.(interface {
		Expect(ctx context.Context, offset, end int64)
	}); ok {
		ahead.Expect(ctx, offset, end)
	}
}
