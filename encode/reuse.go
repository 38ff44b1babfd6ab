package encode

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/source"
)

// A rerun reuses a shard that a killed run has finished if the options are the same, the other splits
// have the same pictures, and each of its samples loads as it did then. File sizes and times would not prove that.

// resumeKey spells the options that decide a shard's content.
func (o *Options) resumeKey() string {
	var charset []string
	if o.Charset != nil {
		charset = o.Charset.Symbols()
	}
	return fmt.Sprintf("%s %q %q %d %d %+v %d %q", o.Compression, o.Schema, o.Transform, o.Quality, o.Seed, o.Decoding, o.MaxRecordSize, charset)
}

func (s *stager) hashElsewhere() (hash uint64) {
	for _, picture := range s.Elsewhere {
		hash = mix.Pair(hash, picture)
	}
	return hash
}

// keep gives a finished shard a receipt, whose note holds hashElsewhere, the inputs and the pictures.
func (s *stager) keep(ctx context.Context, result *staged) error {
	if !s.resumable || s.doomed.Load() {
		return nil
	}
	note, _ := binary.Append(nil, binary.LittleEndian, append([]uint64{s.hashElsewhere()}, result.inputs...)) // Integers cannot fail.
	note, _ = binary.Append(note, binary.LittleEndian, result.pictures)
	result.inputs = nil
	return s.stage.Keep(ctx, publishing.Receipt{Entry: result.Entry, Note: note})
}

// reuse returns the outcome of a shard that a killed run has staged, if it is still right.
func (s *stager) reuse(ctx context.Context, planned plannedShard) (_ staged, ok bool) {
	if !s.resumable {
		return staged{}, false
	}
	receipt, ok := s.stage.Kept(ctx, planned.name)
	result, hashes := staged{Entry: receipt.Entry, Reused: true}, make([]uint64, 1+len(planned.places))
	if s.Compares {
		result.pictures = make([]picture, len(planned.places))
	}
	if !ok || len(receipt.Note) != binary.Size(hashes)+binary.Size(result.pictures) {
		return staged{}, false
	}
	n, _ := binary.Decode(receipt.Note, binary.LittleEndian, hashes)
	_, _ = binary.Decode(receipt.Note[n:], binary.LittleEndian, result.pictures)
	if hashes[0] != s.hashElsewhere() {
		return staged{}, false
	}
	p, inputs := s.borrow(), hashes[1:]
	defer s.giveBack(p)
	for n, place := range planned.places {
		item := s.itemAt(int(place))
		if inputs[n] == 0 { // It was bad. It must still be, and the report needs the cause.
			one := chunk{items: []source.Item{item}}
			s.encodeChunk(ctx, p, &one)
			result.Problems, ok = append(result.Problems, one.problems...), len(one.problems) > 0
		} else {
			ok = p.loadQuickly(ctx, &item) == nil && p.hashInput() == inputs[n]
		}
		if !ok || ctx.Err() != nil {
			return staged{}, false
		}
	}
	s.done.Add(int64(len(planned.places)))
	return result, true
}
