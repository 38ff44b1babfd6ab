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

	"github.com/tfshard/tfshard/problem"
)

// These errors are of the kind problem.IO.
var (
	// ErrLocked means that another writer holds a lock.
	ErrLocked = problem.IO.Wrap(errors.New("another writer is at work here"))
	// ErrChanged means that a file was replaced after it was found.
	ErrChanged = problem.IO.Wrap(errors.New("the file changed after the data set was opened"))
	// ErrUnavailable means that a remote store failed or refused. The file may be sound, so its sample is never skipped as bad.
	ErrUnavailable = problem.IO.Wrap(errors.New("the store is not available"))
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
	// Rename moves a file, and replaces any file of that name in one step.
	// In a bucket, a crash may leave the file under both names.
	Rename(ctx context.Context, from, to string) error
	// Remove removes a file or an empty folder.
	Remove(ctx context.Context, path string) error
	// SyncFolder makes the names in a folder durable.
	SyncFolder(ctx context.Context, folder string) error
	// Lock takes a named lock until unlock or the end of the process, or fails with ErrLocked.
	Lock(ctx context.Context, path string) (unlock func(), err error)
}

// File is an open file. If it is replaced, reads give the old content or fail with
// ErrChanged. A file in a bucket can be read until Open's context ends.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}
