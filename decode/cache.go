package decode

import (
	"context"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// pixelCache keeps the pixels at a plan's checkpoints on disk. A nil one keeps nothing.
type pixelCache struct {
	files        *cache.Cache
	checkpoints  []uint64 // The hashes of the plan's.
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

// cacheReader uses a pixelCache on one goroutine.
type cacheReader struct {
	cache   *pixelCache
	entries cache.Reader
}

func (c *pixelCache) newReader() cacheReader {
	if c == nil {
		return cacheReader{}
	}
	return cacheReader{c, cache.Reader{Cache: c.files}}
}

// lookUp points a job at the pixels of the longest prefix of its steps that is stored, and has it
// keep those of the longest that can be. It reports whether the job has an image to start from.
func (r *cacheReader) lookUp(ctx context.Context, d *decoded, job *transform.Job) bool {
	c := r.cache
	if c == nil || d.content == (cache.Key{}) {
		return true
	}
	for from := len(c.checkpoints); from > 0; from-- {
		if stored, ok := r.entries.Get(ctx, c.keyAt(d.content, from)); ok {
			job.From, job.Stored, job.Keep = from, stored, from < len(c.checkpoints)
			c.hits.Add(1)
			return true
		}
	}
	if job.Keep = !d.recalled; job.Keep {
		c.misses.Add(1)
	}
	return job.Keep
}

func (r *cacheReader) keep(ctx context.Context, d *decoded, pixels []byte) {
	r.cache.files.Put(ctx, r.cache.keyAt(d.content, len(r.cache.checkpoints)), pixels)
}

// hashFiles returns the hash of an image's files. It is zero for raw pixels, which are not cached.
func hashFiles(picture *sample.Image) (content cache.Key) {
	for _, file := range picture.Files {
		hash := xxh3.Hash128(file)
		content = cache.Key{Hi: mix.Pair(content.Hi, hash.Hi), Lo: mix.Pair(content.Lo, hash.Lo)}
	}
	return content
}
