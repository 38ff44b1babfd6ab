// Package object makes a store.Store of buckets, which have whole objects and
// ranged reads, but no folders, renames or locks. It imports no cloud SDK.
package object

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"
	"time"

	"github.com/tfshard/tfshard/store"
)

// Bucket is one service's requests. Each method retries its own, and reports
// the service's final answer as a *network.Refusal. A write is seen whole or not at all.
type Bucket interface {
	Stat(ctx context.Context, key string) (Info, error)
	// Read gives at least the part of a range that lies within the object. The body may break at any point.
	Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error)
	// List yields the keys with a prefix, and asks for pageSize at a time.
	// All the keys in a subfolder are given as one, which ends in a slash.
	List(ctx context.Context, prefix string, pageSize int) iter.Seq2[Info, error]
	// Write stores nothing, and leaves no upload behind, if ctx ends first.
	Write(ctx context.Context, key string, content io.Reader, only Condition) error
	// Copy fails with errors.ErrUnsupported if the service does not copy so large an object.
	Copy(ctx context.Context, to string, from Info) error
	// Delete may succeed for a missing object.
	Delete(ctx context.Context, key string) error
}

// Mover is a Bucket that may be able to rename an object, which leaves no second copy to be billed for.
type Mover interface {
	Move(ctx context.Context, to string, from Info) error
}

// Purger is a Bucket that may keep removed objects as old versions.
type Purger interface {
	// Purge is Delete that also drops the current version for good, where that is allowed.
	Purge(ctx context.Context, key string) error
}

// Condition makes a write depend on what is there. The zero Condition always holds.
type Condition struct {
	Missing bool
	Version string
}

// Info describes an object, or a folder if its key ends in a slash.
type Info struct {
	Key      string
	Bytes    int64
	Modified time.Time
	// Version differs between contents of one key.
	Version string

	odd bool // Its name is empty, . or .., so no path leads to it.
}

// Name implements fs.FileInfo.
func (i Info) Name() string { return path.Base(i.Key) }

// Size implements fs.FileInfo.
func (i Info) Size() int64 { return i.Bytes }

// ModTime implements fs.FileInfo.
func (i Info) ModTime() time.Time { return i.Modified }

// IsDir implements fs.FileInfo.
func (i Info) IsDir() bool { return strings.HasSuffix(i.Key, "/") }

// Sys implements fs.FileInfo. It returns a store.Stamp.
func (i Info) Sys() any { return store.Stamp{Size: i.Bytes, Version: i.Version} }

// Mode implements fs.FileInfo.
func (i Info) Mode() fs.FileMode {
	switch {
	case i.odd:
		return fs.ModeIrregular
	case i.IsDir():
		return fs.ModeDir | 0o777
	default:
		return 0o666
	}
}
