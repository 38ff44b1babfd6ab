// Package cache keeps byte strings on disk, in a folder that processes can share.
//
// Values are appended to a partial segment, which gets a table and its final
// name when it is sealed, and never changes again. So writers need no lock,
// and readers never meet half an entry. A cache only ever saves time: each of
// its failures becomes a warning and a miss.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/cachedir"
	"github.com/tfshard/tfshard/internal/files/handles"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Key names a value by a hash of all that it was made from.
type Key = xxh3.Uint128

// Options describe a cache.
type Options struct {
	Folder  string
	MaxSize int64 // Of all segments in the folder, in bytes.
	// Tag identifies the job. To make room, it removes only other jobs' segments.
	Tag   uint64
	Store store.Store
	Warn  func(error)
}

// Cache is safe for concurrent use.
type Cache struct {
	Options
	folder cachedir.Folder
	opened time.Time
	warm   atomic.Bool

	mutex    sync.RWMutex
	segments map[string]*segment // By name.
	entries  map[Key]entry

	writeMutex sync.Mutex
	writing    *partial
	paused     bool // Writing failed or found no room, and waits for the next Sync.
	warned     bool
}

// Open makes the folder if need be, brings it under its size, and reads its tables.
func Open(ctx context.Context, options Options) *Cache {
	c := &Cache{Options: options, opened: time.Now(), segments: map[string]*segment{}, entries: map[Key]entry{}}
	c.folder = cachedir.Folder{Store: c.Store, Path: c.Folder, MaxSize: c.MaxSize, Names: segmentName}
	err := c.Store.MakeFolder(ctx, c.Folder)
	if err == nil {
		c.folder.Sweep(ctx)
		err = c.makeRoom(ctx, func(cachedir.File) bool { return true })
	}
	if err != nil {
		c.pause(ctx, err)
	}
	c.readTables(ctx)
	return c
}

// Sync makes what was put available to all, and takes in what others have sealed.
func (c *Cache) Sync(ctx context.Context) {
	c.writeMutex.Lock()
	c.seal(ctx)
	c.paused = false
	c.writeMutex.Unlock()
	c.readTables(ctx)
}

func (c *Cache) readTables(ctx context.Context) {
	files, _ := c.folder.List(ctx) // Writing meets the same failure, and warns of it.
	for _, file := range files {
		if !file.Partial && c.isOwn(file) {
			c.warm.Store(true)
		}
		if file.Partial || c.segmentNamed(file.Name) != nil {
			continue
		}
		segment := &segment{store: c.Store, path: c.folder.Join(file.Name)}
		table, err := segment.readTable(ctx)
		if err != nil {
			c.discard(ctx, segment, err)
			continue
		}
		c.add(segment, table)
	}
}

// Warm reports whether the folder holds entries that this job made, in this run or another.
func (c *Cache) Warm() bool { return c.warm.Load() }

func (c *Cache) segmentNamed(name string) *segment {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.segments[name]
}

func (c *Cache) add(segment *segment, table map[Key]entry) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.segments[address.Base(segment.path)] = segment
	for key, entry := range table {
		entry.segment = segment
		c.entries[key] = entry
	}
}

func (c *Cache) lookUp(key Key) (entry, bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	entry, ok := c.entries[key]
	return entry, ok && !entry.segment.gone.Load()
}

// discard gives up a whole segment, so that its entries are made again.
func (c *Cache) discard(ctx context.Context, segment *segment, cause error) {
	if ctx.Err() != nil || segment.gone.Swap(true) || errors.Is(cause, fs.ErrNotExist) { // Another process made room.
		return
	}
	if errors.Is(cause, errDamaged) {
		_ = c.Store.Remove(ctx, segment.path) // If it stays, the next run warns again.
	}
	c.Warn(problem.InFile(segment.path, fmt.Errorf("%w; its entries will be rebuilt", cause)))
}

// Reader gets values for one goroutine.
type Reader struct {
	Cache *Cache
	Files handles.Held
	value []byte
}

// Get returns a value whose checksum holds. It is valid until the next Get.
func (r *Reader) Get(ctx context.Context, key Key) ([]byte, bool) {
	entry, ok := r.Cache.lookUp(key)
	if !ok {
		return nil, false
	}
	r.value = slices.Grow(r.value[:0], int(entry.size))[:entry.size]
	file, err := r.Files.Get(ctx, entry.segment)
	if err == nil {
		err = readChecked(file, r.value, entry.offset, entry.checksum)
	}
	if err != nil {
		r.Cache.discard(ctx, entry.segment, err)
		return nil, false
	}
	if !entry.segment.used.Load() {
		entry.segment.used.Store(true)
	}
	return r.value, true
}
