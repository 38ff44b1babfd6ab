// Package localcopy keeps what is read of remote shards on the local disk, so
// that later epochs and runs need not download it again.
package localcopy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/cachedir"
	"github.com/tfshard/tfshard/store"
)

// Options adjust New.
type Options struct {
	// Folder holds the copy. Ranks and different jobs can share it.
	Folder string
	// MaxSize bounds the folder, in bytes: 20 GB by default. What does not fit is downloaded each time.
	MaxSize int64
	// Warn, if set, hears once that the folder is full or cannot be written. Neither stops a read.
	Warn func(error)
}

// copier is a Store that answers store.Reopen, by which shards are opened, from the folder.
type copier struct {
	store.Store
	folder cachedir.Folder
	warn   func(error)
	began  time.Time
	wanted sync.Map // The keys are the ids of all files that were found. Their blocks are never evicted.
	blocks sync.Map // From a blockID to its *block.
	// buffers bounds the blocks that are in memory. Each is made when it is first needed.
	buffers chan []byte

	closed    atomic.Bool // No more blocks are added.
	reserving sync.Mutex
	counted   bool // This process has listed the folder, and now trusts the ledger.
}

// New returns files, or the default store if that is nil, with a local copy of the shards at URLs.
func New(files store.Store, options Options) store.Store {
	const maxBuffers = 32
	folder := cachedir.Folder{Store: store.Local{}, Path: options.Folder, MaxSize: cmp.Or(options.MaxSize, cachedir.DefaultMaxSize), Names: blockName}
	c := &copier{Store: store.OrDefault(files), folder: folder, warn: options.Warn, began: time.Now(), buffers: make(chan []byte, maxBuffers)}
	for range maxBuffers {
		c.buffers <- nil
	}
	return c
}

// want returns the id of a file's content, and keeps its blocks from being evicted.
func (c *copier) want(path string, stamp store.Stamp) uint64 {
	id := xxh3.HashStringSeed(address.Join(address.Public(path))+hashQuery(path)+"\x00"+stamp.Version, uint64(stamp.Size))
	c.wanted.Store(id, nil)
	return id
}

// hashQuery returns a one-way hash of a URL's query, which may both select the file and hold a token.
// It leaves out the signatures of S3 and Cloud Storage, which change while the file stays the same.
func hashQuery(path string) string {
	u, _ := address.Parse(path)
	parameters := slices.DeleteFunc(strings.Split(strings.TrimPrefix(u.Query, "?"), "&"), func(parameter string) bool {
		return parameter == "" || strings.HasPrefix(parameter, "X-Amz-") || strings.HasPrefix(parameter, "X-Goog-")
	})
	if len(parameters) == 0 {
		return ""
	}
	return fmt.Sprintf("?%x", sha256.Sum256([]byte(strings.Join(parameters, "&"))))
}

func (c *copier) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	info, err := c.Store.Stat(ctx, path)
	if err == nil {
		c.want(path, store.StampOf(info))
	}
	return info, err
}

func (c *copier) List(ctx context.Context, folder string) iter.Seq2[fs.FileInfo, error] {
	return func(yield func(fs.FileInfo, error) bool) {
		for info, err := range c.Store.List(ctx, folder) {
			if err == nil {
				c.want(address.Join(folder, info.Name()), store.StampOf(info))
			}
			if !yield(info, err) {
				return
			}
		}
	}
}

// Reopen is called by store.Reopen. A file with no version could change unseen, and is not copied.
func (c *copier) Reopen(ctx context.Context, path string, found store.Stamp) (store.File, error) {
	remote, err := store.Reopen(ctx, c.Store, path, found)
	if err != nil || !address.IsURL(path) || found.Version == "" {
		return remote, err
	}
	return &file{File: remote, copier: c, id: c.want(path, found), size: found.Size}, nil
}
