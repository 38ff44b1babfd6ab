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
)

var (
	// ErrLocked means that another writer holds a lock.
	ErrLocked = errors.New("another writer is at work here")
	// ErrChanged means that a file is no longer the one that was found.
	ErrChanged = errors.New("the file changed after the data set was opened")
	// ErrUnavailable is a failure of a remote store, which says nothing of the file. Such a sample is never skipped as bad.
	ErrUnavailable = errors.New("the store is not available")
)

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
