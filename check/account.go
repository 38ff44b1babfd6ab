package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// account adds up what is found in one shard. One goroutine keeps all accounts.
type account struct {
	*shard.Shard
	checksIndex bool
	room        *atomic.Int64

	records  int64
	checksum record.Checksum
	next     record.Position // Where the last stretch ended.
	lost     bool            // It ended in a search for a header.
	ended    bool            // Nothing more can be read.
	damaged  bool
	breaks   int // Of the framing. After one, the records' numbers are unknown.

	whole   problem.List // Faults of the file as a whole.
	faults  problem.List // Faults in its records.
	omitted int64
	shown   int64 // Of its bytes, as progress.
}

func (a *account) note(err error) { a.whole = append(a.whole, problem.Of(err)...) }

func (a *account) add(fault *problem.Error) {
	if a.room.Load() > 0 {
		a.room.Add(-1)
		a.faults = append(a.faults, fault)
	} else {
		a.omitted++
	}
}

// join takes in the stretch that follows the last.
func (a *account) join(s *stretch) {
	for _, fault := range s.faults {
		if a.breaks > 0 {
			fault.Record = problem.Unknown
		} else if fault.Record != problem.Unknown {
			fault.Record += a.next.Record
		}
		a.add(fault)
	}
	a.omitted, a.damaged = a.omitted+s.omitted, a.damaged || len(s.faults) > 0
	a.records, a.checksum, a.breaks = a.records+s.records, a.checksum+s.checksum, a.breaks+s.breaks
	a.next = record.Position{Record: a.next.Record + s.end.Record, Offset: s.end.Offset}
	a.lost, a.ended = s.lost, s.ended
}

// close judges the shard as a whole, once all its stretches are joined.
func (a *account) close(ctx context.Context, allowEmpty bool) {
	switch {
	case !a.Readable():
	case a.damaged:
		a.whole = slices.DeleteFunc(a.whole, func(fault *problem.Error) bool { return errors.Is(fault, setfile.ErrStaleIndex) }) // The shard is to blame.
		a.explain(ctx)
	case a.Entry != nil:
		a.note(a.Compare(a.records, a.checksum))
	case a.records == 0 && !allowEmpty:
		a.note(problem.InFilef(a.Path, "the shard is empty; if that is meant, pass --allow-empty"))
	}
}

// explain puts one cause in place of the many faults that a conversion of line ends leaves.
func (a *account) explain(ctx context.Context) {
	inFraming := func(fault *problem.Error) bool { return record.IsDamage(fault.Err) }
	first := slices.IndexFunc(a.faults, inFraming)
	if first < 0 || a.breaks == 0 {
		return
	}
	if cause := lineEndDamage(ctx, a.Shard, a.faults[first].Offset); cause != nil {
		explained, before := *a.faults[first], len(a.faults)
		explained.Err = fmt.Errorf("%w: %w", explained.Err, cause)
		a.faults, a.omitted = append(slices.DeleteFunc(a.faults, inFraming), &explained), 0
		a.room.Add(int64(before - len(a.faults)))
	}
}

func (a *account) problems() problem.List {
	slices.SortStableFunc(a.faults, func(x, y *problem.Error) int { return cmp.Compare(x.Offset, y.Offset) })
	all := slices.Concat(problem.Of(a.Err), a.faults, a.whole)
	if a.omitted > 0 {
		all = append(all, problem.InFilef(a.Path, "it has at least %s past the limit of --max-problems", human.Count(a.omitted, "problem")))
	}
	return all
}

// checkIndex is safe to call from any goroutine.
func (a *account) checkIndex(ctx context.Context) error {
	if !a.checksIndex || !a.Readable() {
		return nil
	}
	return a.CheckIndex(ctx)
}
