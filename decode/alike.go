package decode

import (
	"slices"

	"github.com/tfshard/tfshard/proto"
)

// readsColumnsAlone reports whether a line only copies stored features from records.
func (l *line) readsColumnsAlone() bool {
	_, fromShards := l.input.(*shardInput)
	return fromShards && l.steps == nil && !slices.ContainsFunc(l.features, func(f feature) bool { return f.derive != nil || f.MultiHot })
}

// addAlike adds the first items for as long as they have the shape of the good record that was added last, and
// returns their number. They pass every check that it passed, so each column takes all their values at once.
func (w *worker) addAlike(items []item, into *rows) int {
	const most = 128 // So that the payloads stay in the first-level cache.
	r := w.reader.(*shardReader)
	w.alike = w.alike[:0]
	for i := 0; i < min(len(items), most) && items[i].loaded && items[i].Damage == nil && r.example.Fits(items[i].Payload); i++ {
		w.alike = append(w.alike, items[i].Payload)
	}
	if len(w.alike) == 0 {
		return 0
	}
	for i := range into.columns {
		c := &into.columns[i]
		c.addRows(r.example.Gather(c.Name, w.alike), len(w.alike))
	}
	if items = items[:len(w.alike)]; len(r.sample.Key) == 0 {
		into.addNames(r.input, items)
	} else {
		for _, key := range r.example.Gather(r.input.keyFeature, w.alike).AppendBytes(w.alike[:0]) {
			into.keys = append(into.keys, key...)
			into.keyEnds = append(into.keyEnds, len(into.keys))
		}
	}
	for i := range items {
		r.release(&items[i])
	}
	return len(items)
}

// addRows adds rows that all have the same number of values.
func (c *partColumn) addRows(values proto.Value, rows int) {
	start := c.values()
	c.Bytes, c.Floats, c.Ints = values.AppendBytes(c.Bytes), values.AppendFloats(c.Floats), values.AppendInts(c.Ints)
	c.keepStrings(start)
	for row, each := 1, values.Len()/rows; row <= rows; row++ {
		c.Offsets = append(c.Offsets, start+row*each)
	}
}

// addNames adds the keys of records that have none. A name ends in the record's number, so most differ from the last in one digit.
func (r *rows) addNames(in *shardInput, items []item) {
	keys, spelled := r.keys, []byte(nil)
	for i := range items {
		it, end := &items[i], len(keys)
		if i > 0 && it.shard == items[i-1].shard && it.Place.Record == items[i-1].Place.Record+1 && it.Place.Record%10 != 0 {
			keys = append(keys, spelled...)
			keys[len(keys)-1] = '0' + byte(it.Place.Record%10)
		} else {
			keys = in.appendName(keys, it)
			spelled = keys[end:]
		}
		r.keyEnds = append(r.keyEnds, len(keys))
	}
	r.keys = keys
}
