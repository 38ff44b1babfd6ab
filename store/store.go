// Package store opens, lists and writes files. All of tfshard's access to data
// goes through a Store, so that a test can put in one that fails. The default
// one is the local disk and, once store/cloud is imported, s3://, gs:// and https://.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
)

// ErrLocked means that another writer holds a lock.
var ErrLocked = errors.New("another writer is at work here")

// Store is a tree of files. A missing file gives an error that is fs.ErrNotExist.
type Store interface {
	Open(ctx context.Context, path string) (File, error)
	// Stat follows links.
	Stat(ctx context.Context, path string) (fs.FileInfo, error)
	// List yields a folder's entries in no set order. It follows links, so only
	// a broken one has fs.ModeSymlink.
	List(ctx context.Context, folder string) iter.Seq2[fs.FileInfo, error]

	// Create starts a file, or empties it. The content is durable once Close
	// succeeds, and the name once its folder is synced.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// MakeFolder makes a folder and its parents, unless it exists.
	MakeFolder(ctx context.Context, path string) error
	// Rename moves a file over any that is there, which gives way in one step.
	// In a bucket, a crash may leave the file under both names.
	Rename(ctx context.Context, from, to string) error
	// Remove removes a file or an empty folder.
	Remove(ctx context.Context, path string) error
	// SyncFolder makes the names in a folder durable.
	SyncFolder(ctx context.Context, folder string) error
	// Lock takes a named lock until unlock or the end of the process, or fails with ErrLocked.
	Lock(ctx context.Context, path string) (unlock func(), err error)
}

// File is an open file. If its name is given to another, it stays the same file
// or fails with ErrChanged. One in a bucket can be read while Open's context lasts.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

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
