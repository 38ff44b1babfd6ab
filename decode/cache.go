package decode

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/transform"
)

func (l *Loader) openCache(ctx context.Context, fingerprint uint64) {
	o := l.options.Cache
	if o.Folder == "" {
		return
	}
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	tag := fingerprint
	for _, checkpoint := range l.plan.Checkpoints() {
		l.checkpoints = append(l.checkpoints, xxh3.HashString(checkpoint))
		tag = mix.Pair(tag, xxh3.HashString(checkpoint))
	}
	if len(l.checkpoints) > 0 {
		l.cache = cache.Open(ctx, cache.Options{Folder: o.Folder, MaxSize: o.MaxSize, Tag: tag, Store: o.Store, Warn: o.Warn})
	}
}

func (l *Loader) syncCache(ctx context.Context) {
	if l.cache != nil {
		l.cache.Sync(ctx)
	}
}

// lookUp points a job at the pixels of the longest prefix that is stored, and
// asks for those of the longest that there is. It reports whether it found any.
func (w *worker) lookUp(ctx context.Context, s *slot, job *transform.Job) bool {
	last := len(w.checkpoints)
	for from := last; from > 0; from-- {
		if stored, ok := w.cached.Get(ctx, w.keyAt(s, from)); ok {
			job.From, job.Stored, job.Keep = from, stored, from < last
			w.stats.cacheHits.Add(1)
			return true
		}
	}
	job.Keep = true
	w.stats.cacheMisses.Add(1)
	return false
}

// keyAt returns the key of a sample's pixels at a checkpoint, counted from 1.
func (l *Loader) keyAt(s *slot, checkpoint int) cache.Key {
	steps := l.checkpoints[checkpoint-1]
	return cache.Key{Hi: mix.Pair(s.content.Hi, steps), Lo: mix.Pair(s.content.Lo, steps)}
}

func hashImages(images [][]byte) (content cache.Key) {
	for _, image := range images {
		hash := xxh3.Hash128(image)
		content = cache.Key{Hi: mix.Pair(content.Hi, hash.Hi), Lo: mix.Pair(content.Lo, hash.Lo)}
	}
	return content
}
