package decode

import (
	"sync"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/schema"
)

// memoSize bounds a memo, in bytes. It is enough for about a million samples.
const memoSize = 192 << 20

// memo spares later epochs the reading of records whose pixels are in the cache.
// It holds all of a sample but its images, once a worker has fetched it.
type memo struct {
	mutex   sync.RWMutex
	samples map[recordID]remembered
	size    int
}

type recordID struct {
	shard  int32
	record int64
}

type remembered struct {
	content cache.Key
	offset  int64
	example []byte // In the default schema, with empty images.
}

// remember keeps a sound sample that was fetched by number. A file of a source
// may change under the loader, and a column may need the whole record, so those
// are read every time.
func (w *worker) remember(it *item, s *slot) {
	if it.loaded || w.set == nil || len(w.options.Features) > 0 {
		return
	}
	const overhead = 96 // Of a map entry.
	m, id := &w.memo, recordID{it.shard, it.record}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, known := m.samples[id]; known || m.size >= memoSize {
		return
	}
	if m.samples == nil {
		m.samples = map[recordID]remembered{}
	}
	sample, builder := s.sample, &w.fetcher.builder
	sample.Images = make([][]byte, len(s.sample.Images))
	builder.Reset()
	schema.Default().Write(builder, &sample)
	example := builder.Append(nil)
	m.samples[id], m.size = remembered{s.content, it.offset, example}, m.size+overhead+cap(example)
}

// recall fills a slot from the memo, if the item is there and has no payload of its own.
func (w *worker) recall(it *item, s *slot) bool {
	if it.loaded || w.cache == nil {
		return false
	}
	w.memo.mutex.RLock()
	known, ok := w.memo.samples[recordID{it.shard, it.record}]
	w.memo.mutex.RUnlock()
	if ok {
		s.payload, s.content, s.recalled, it.offset = known.example, known.content, true, known.offset
		s.err = w.parse(s, new(schema.Default()))
	}
	return ok
}
