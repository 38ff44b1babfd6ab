package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"

	"github.com/tfshard/tfshard/internal/pool"
)

// These functions let a store that is far away save requests. On any other they do the plain thing.

var (
	// ErrChanged means that a file is no longer the one that was found.
	ErrChanged = errors.New("the file changed after the data set was opened")
	// ErrUnavailable is a failure of a remote store, which says nothing of the file. Such a sample is never skipped as bad.
	ErrUnavailable = errors.New("the store is not available")
)

// Each calls do for every number below n, and returns the error of the lowest that
// fails. If they work on files near a path that is a URL, many calls wait at once.
func Each(ctx context.Context, near string, n int, do func(i int) error) (err error) {
	const inFlight = 32
	if IsURL(near) && n > 1 {
		return pool.Each(ctx, inFlight, n, func(_ context.Context, _, i int) error { return do(i) })
	}
	for i := 0; i < n && err == nil; i++ {
		err = do(i)
	}
	return err
}

// Stamp tells the contents of one path apart, in any process.
type Stamp struct {
	Size    int64
	Version string
}

// StampOf returns the stamp of what Stat or List has found. A store with no versions of its own goes by the time.
func StampOf(info fs.FileInfo) Stamp {
	if stamp, ok := info.Sys().(Stamp); ok {
		return stamp
	}
	return Stamp{info.Size(), strconv.FormatInt(info.ModTime().UnixNano(), 10)}
}

// Reopen opens a file that was found before. If it was replaced since, either Reopen or every read fails with ErrChanged.
func Reopen(ctx context.Context, files Store, path string, found Stamp) (File, error) {
	if lazy, ok := files.(interface {
		Reopen(context.Context, string, Stamp) (File, error)
	}); ok {
		return lazy.Reopen(ctx, path, found)
	}
	file, err := files.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && StampOf(info) != found {
		err = ErrChanged
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// Expect tells a file that its next reads go from offset towards end, and no further, for as long as ctx lasts.
func Expect(ctx context.Context, file File, offset, end int64) {
	if ahead, ok := file.(interface {
		Expect(ctx context.Context, offset, end int64)
	}); ok {
		ahead.Expect(ctx, offset, end)
	}
}

// Finish closes a file from Create, and returns cause or else Close's error. With
// a cause, an upload is aborted, and any file that had its name stays as it was.
func Finish(file io.Closer, cause error) error {
	if upload, ok := file.(interface{ Abort() }); ok && cause != nil {
		upload.Abort()
	} else if err := file.Close(); cause == nil {
		return err
	}
	return cause
}
