package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/pool"
)

// These have moved to internal/address and internal/fileio, and go once their callers have.
var (
	IsURL, Join, Dir, Base, Within = address.IsURL, address.Join, address.Dir, address.Base, address.Within
)

// AppendFile appends a whole file to dst.
func AppendFile(ctx context.Context, files Store, dst []byte, path string) ([]byte, error) {
	file, err := files.Open(ctx, path)
	if err != nil {
		return dst, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return dst, err
	}
	size := int(info.Size())
	dst = slices.Grow(dst, size)
	if n, err := file.ReadAt(dst[len(dst):len(dst)+size], 0); n < size {
		if errors.Is(err, io.EOF) {
			err = &fs.PathError{Op: "read", Path: path, Err: errors.New("the file shrank while it was read")}
		}
		return dst, err
	}
	return dst[:len(dst)+size], nil
}

// WriteFile makes a file with the given content.
func WriteFile(ctx context.Context, files Store, path string, content []byte) error {
	file, err := files.Create(ctx, path)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return Finish(file, err)
}

// ReplaceFile gives path its content by way of a temporary file, so that a
// crash leaves either the old content or the new.
func ReplaceFile(ctx context.Context, files Store, path, temporary string, content []byte) error {
	err := WriteFile(ctx, files, temporary, content)
	if err == nil {
		err = files.Rename(ctx, temporary, path)
	}
	if err != nil {
		_ = files.Remove(ctx, temporary)
		return err
	}
	return files.SyncFolder(ctx, Dir(path))
}

// RemoveAll removes a folder and all that is in it. A missing folder is no error.
func RemoveAll(ctx context.Context, files Store, path string) error {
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
	err := Each(ctx, path, len(names), func(i int) error { return RemoveAll(ctx, files, Join(path, names[i])) })
	if err == nil {
		err = files.Remove(ctx, path)
	}
	if errors.Is(err, fs.ErrNotExist) { // In a bucket, a folder goes with its last file.
		return nil
	}
	return err
}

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

// Conceal takes the user and query, which may be secrets, out of a web URL. The store
// that it returns adds them back when it reads a path in that URL's folder or below.
func Conceal(files Store, path string) (_ Store, public string) {
	secret, _ := address.Parse(path)
	if public = address.Public(path); !secret.IsWeb() || secret.User+secret.Query == "" {
		return files, path
	}
	return &concealed{files, secret, address.Dir(public)}, public
}

type concealed struct {
	Store
	secret address.URL
	folder string
}

func (c *concealed) reveal(path string) string {
	if u, _ := address.Parse(path); u.User+u.Query == "" && address.Within(path, c.folder) {
		u.User, u.Query = c.secret.User, c.secret.Query
		return u.String()
	}
	return path
}

func (c *concealed) Open(ctx context.Context, path string) (File, error) {
	return c.Store.Open(ctx, c.reveal(path))
}

func (c *concealed) Reopen(ctx context.Context, path string, found Stamp) (File, error) {
	return Reopen(ctx, c.Store, c.reveal(path), found)
}

func (c *concealed) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	return c.Store.Stat(ctx, c.reveal(path))
}
