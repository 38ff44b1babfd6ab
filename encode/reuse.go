package encode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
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

// note is the part of a shard's receipt that says what the shard was made from.
type note struct {
	Compares          bool
	Elsewhere, Inputs uint64
	Bad               []int
	Copies            []leftOut
	Foreign           foreignImages
}

// keep gives a finished shard a receipt.
func (s *stager) keep(ctx context.Context, result *staged) error {
	if !s.resumable {
		return nil
	}
	made := note{s.compares, s.digest, result.inputs, result.bad, result.Copies, result.Foreign}
	return s.stage.Keep(ctx, publishing.Receipt{Entry: result.Entry, Note: setfile.JSON(made)})
}

// reuse returns the outcome of a shard that a killed run has staged, if it is still right.
func (s *stager) reuse(ctx context.Context, planned plannedShard) (_ staged, ok bool) {
	if !s.resumable {
		return staged{}, false
	}
	var made note
	receipt, ok := s.stage.Kept(ctx, planned.name)
	if !ok || json.Unmarshal(receipt.Note, &made) != nil || made.Compares != s.compares || made.Elsewhere != s.digest {
		return staged{}, false
	}
	table := newKeyTable()
	defer table.clear()
	result := staged{Entry: receipt.Entry, Copies: made.Copies, Foreign: made.Foreign, Reused: true}
	if files, path := s.stage.KeyTable(receipt.Entry.Name); !table.load(ctx, files, path, &receipt.Entry) {
		return staged{}, false
	} else if result.Problems, ok = s.loadsAsBefore(ctx, planned, &made); !ok {
		return staged{}, false
	} else if s.stored != nil && table.each(func(r *row) { s.stored(r.picture, r.key) }) != nil {
		return staged{}, false
	}
	s.done.Add(int64(len(planned.places)))
	return result, true
}

// loadsAsBefore compares a shard's samples with a note. Those that were bad must still be, and it returns their faults.
func (s *stager) loadsAsBefore(ctx context.Context, planned plannedShard, made *note) (faults problem.List, same bool) {
	p, inputs := s.borrow(), uint64(0)
	defer s.giveBack(p)
	for n, place := range planned.places {
		item, input := s.items.At(int(place)), uint64(0)
		if s.items.Err() != nil {
			return nil, false
		} else if _, wasBad := slices.BinarySearch(made.Bad, n); wasBad {
			one := chunk{items: []source.Item{item}}
			s.encodeChunk(ctx, p, &one)
			faults, same = append(faults, one.problems...), len(one.problems) > 0
		} else if same = p.loadQuickly(ctx, &item) == nil; same {
			input = p.hashInput()
		}
		if inputs = mix.Pair(inputs, input); !same || ctx.Err() != nil {
			return nil, false
		}
	}
	return faults, inputs == made.Inputs
}

// keepFinished leaves the stage for a rerun after an outage of a store or any failure on a cluster, and adds that to
// the error. Bad samples leave nothing, and neither does a run that has finished nothing.
func (t *target) keepFinished(ctx context.Context, failure error) error {
	_, badSamples := errors.AsType[problem.List](failure)
	onCluster := failure != nil && t.Cluster != nil && !badSamples
	if t.DryRun || !onCluster && !errors.Is(failure, store.ErrUnavailable) || !t.draft.HasFinishedWork(context.WithoutCancel(ctx)) {
		return failure
	}
	t.draft.Leave()
	return fmt.Errorf("%w; the finished work stays in %s for a rerun", failure, t.draft.Folder())
}
