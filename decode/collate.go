package decode

import (
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// rows is what one worker makes of one part of a job. Pixels of a fixed shape
// go straight to the batch, and all else waits here until the parts are joined.
type rows struct {
	keys     []byte
	keyEnds  []int
	collator sample.Collator
	columns  []partColumn
	outputs  []finished  // One for each item, good or bad.
	good     []*finished // Those of the samples that were added.

	bad problem.List
	err error // A failure that no sample is to blame for.
}

// reset empties the rows, for so many items. If pixels is given, each item's image goes to its share of that.
func (r *rows) reset(spec sample.Spec, features []feature, items int, pixels []byte, element string) {
	r.keys, r.keyEnds, r.good, r.bad, r.err = r.keys[:0], r.keyEnds[:0], r.good[:0], nil, nil
	r.collator.Reset(spec)
	r.columns = resize(r.columns, len(features))
	for i := range r.columns {
		c := &r.columns[i]
		c.Feature, c.Offsets = features[i].Feature, append(c.Offsets[:0], 0)
		c.truncate(0)
	}
	if len(spec) > 0 {
		r.outputs = resize(r.outputs, items)
	}
	for i, size := 0, len(pixels)/items; i < items && size > 0; i++ {
		lay(&r.outputs[i].image, element, pixels[i*size:(i+1)*size:(i+1)*size])
	}
}

// joinRows makes a batch's keys, fields and columns from its finished parts. A bad sample is an error unless skipBad is set.
func joinRows(b *Batch, skipBad bool) error {
	s := &b.scratch
	b.Skipped, b.Arrays, s.collators = nil, b.Arrays[:0], s.collators[:0]
	for i := range s.parts {
		part := &s.parts[i]
		if len(part.bad) > 0 && !skipBad {
			return part.bad[0]
		} else if part.err != nil {
			return part.err
		}
		b.Skipped, s.collators = append(b.Skipped, part.bad...), append(s.collators, &part.collator)
	}
	b.Keys = cutStrings(b.Keys[:0], joinKeys(b))
	b.Arrays = sample.Join(b.Arrays, s.collators, s.memory.allocate)
	b.Classes = sample.Elements[int64](b.Array("classes"))
	if texts := b.Array("texts"); texts != nil {
		b.Texts = cutStrings(b.Texts[:0], texts)
	}
	b.Columns = resize(b.Columns, len(s.parts[0].columns))
	for i := range b.Columns {
		joinColumn(b, i)
	}
	return nil
}

func joinKeys(b *Batch) *sample.Array {
	size, count := 0, 0
	for i := range b.scratch.parts {
		size, count = size+len(b.scratch.parts[i].keys), count+len(b.scratch.parts[i].keyEnds)
	}
	keys := b.addArray("keys", "bytes", b.scratch.memory.allocate(size), count)
	rest, strings := keys.Data, keys.Strings
	for i := range b.scratch.parts {
		part, start := &b.scratch.parts[i], 0
		for _, end := range part.keyEnds {
			strings, start = append(strings, rest[start:end:end]), end
		}
		rest = rest[copy(rest, part.keys):]
	}
	keys.Strings = strings
	return keys
}

// cutStrings appends an array's byte strings as parts of one new string.
func cutStrings(dst []string, from *sample.Array) []string {
	text := string(from.Data)
	for _, value := range from.Strings {
		dst, text = append(dst, text[:len(value)]), text[len(value):]
	}
	return dst
}
