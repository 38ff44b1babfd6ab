package decode

import (
	"cmp"
	"sync"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// memoSize bounds a memo, in bytes. It is enough for about a million samples.
const memoSize = 192 << 20

// memo spares later epochs the reading of records whose pixels are in the cache.
// It holds all of a sample but its image.
type memo struct {
	spec    sample.Spec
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
	example []byte // The key and the fields, with an empty file for each slice of the image.
}

// memoReader uses a memo on one goroutine.
type memoReader struct {
	builder proto.Builder
	view    proto.View
	sample  sample.Sample
	blank   sample.Image
}

// remember keeps a checked sample, if there is room.
func (r *memoReader) remember(m *memo, it *item, d *decoded) {
	const overhead = 96 // Of a map entry.
	r.builder.Reset()
	r.builder.Bytes("key", d.sample.Key)
	for i, value := range d.sample.Values {
		if picture, ok := value.(*sample.Image); ok {
			r.blank.Files = resize(r.blank.Files, picture.Slices())
			value = &r.blank
		} else if objects, ok := value.(*sample.Objects); ok && len(objects.Classes.Names) > 0 && len(m.spec[i].Classes) == 0 {
			return // Only its record names its classes.
		}
		if value.Store(&m.spec[i], &r.builder) != nil {
			return
		}
	}
	id := recordID{it.shard, it.Place.Record}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, known := m.samples[id]; !known && m.size < memoSize {
		example := r.builder.Append(nil)
		m.samples[id], m.size = remembered{d.content, it.Place.Offset, example}, m.size+overhead+cap(example)
	}
}

// recall sets d to the sample of an item that is only a number, and reports whether the memo had it.
func (r *memoReader) recall(m *memo, it *item, f *fields, checker *sample.Checker, d *decoded) bool {
	if it.loaded {
		return false
	}
	m.mutex.RLock()
	known, ok := m.samples[recordID{it.shard, it.Place.Record}]
	m.mutex.RUnlock()
	if !ok || r.view.Parse(known.example) != nil {
		return false
	}
	m.spec.Fit(&r.sample)
	r.sample.Key, _ = r.view.Get("key").Bytes()
	for i, value := range r.sample.Values {
		err := value.Load(&m.spec[i], &r.view)
		switch value.(type) {
		case *sample.Text, *sample.Class: // A text's ids are not stored, and a phase with mixup allows fewer classes.
			err = cmp.Or(err, value.Check(&f.all[f.sources[i]], checker))
		}
		if err != nil {
			return false
		}
	}
	*d, it.Place.Offset = decoded{sample: &r.sample, content: known.content}, known.offset
	return true
}
