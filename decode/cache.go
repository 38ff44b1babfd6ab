package decode

import (
	"context"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// pixelCache keeps the pixels at a plan's checkpoints on disk. A nil one keeps nothing.
type pixelCache struct {
	files        *cache.Cache
	checkpoints  []uint64 // The hash of each of the plan's checkpoints.
	hits, misses atomic.Int64
}

// openCache returns nil if no cache is wanted, or the plan has nothing to keep.
func openCache(ctx context.Context, o CacheOptions, plan *transform.Plan, fingerprint uint64) *pixelCache {
	if o.Folder == "" || len(plan.Checkpoints()) == 0 {
		return nil
	}
	c, tag := new(pixelCache), fingerprint
	for _, checkpoint := range plan.Checkpoints() {
		c.checkpoints = append(c.checkpoints, xxh3.HashString(checkpoint))
		tag = mix.Pair(tag, xxh3.HashString(checkpoint))
	}
	c.files = cache.Open(ctx, cache.Options{Folder: o.Folder, MaxSize: o.MaxSize, Tag: tag, Store: o.Store, Warn: o.Warn})
	return c
}

func (c *pixelCache) isWarm() bool { return c != nil && c.files.Warm() }

// sync stores what is pending, and finds what other processes have stored.
func (c *pixelCache) sync(ctx context.Context) {
	if c != nil {
		c.files.Sync(ctx)
	}
}

// keyAt returns the key of an image's pixels at a checkpoint, counted from 1.
func (c *pixelCache) keyAt(content cache.Key, checkpoint int) cache.Key {
	steps := c.checkpoints[checkpoint-1]
	return cache.Key{Hi: mix.Pair(content.Hi, steps), Lo: mix.Pair(content.Lo, steps)}
}

// lookUp finds a sample's pixels at the latest checkpoint that is stored, and reports whether there is one.
func (c *pixelCache) lookUp(ctx context.Context, entries *cache.Reader, d *decoded) bool {
	for checkpoint := len(c.checkpoints); checkpoint > 0; checkpoint-- {
		if stored, ok := entries.Get(ctx, c.keyAt(d.content, checkpoint)); ok {
			d.checkpoint, d.stored = checkpoint, stored
			c.hits.Add(1)
			return true
		}
	}
	return false
}

// wants reports whether the cache lacks a sample's pixels at the last checkpoint, and can store them.
func (c *pixelCache) wants(d *decoded) bool {
	return c != nil && d.content != (cache.Key{}) && d.checkpoint < len(c.checkpoints)
}

// keep stores a sample's pixels at the last checkpoint.
func (c *pixelCache) keep(ctx context.Context, d *decoded, pixels []byte) {
	c.files.Put(ctx, c.keyAt(d.content, len(c.checkpoints)), pixels)
}

// hashFiles returns the hash of an image's files. It is zero for raw pixels, which are not cached.
func hashFiles(picture *sample.Image) (content cache.Key) {
	for _, file := range picture.Files {
		hash := xxh3.Hash128(file)
		content = cache.Key{Hi: mix.Pair(content.Hi, hash.Hi), Lo: mix.Pair(content.Lo, hash.Lo)}
	}
	return content
}
