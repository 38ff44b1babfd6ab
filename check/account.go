package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// account adds up what is found in one shard. All accounts are updated on one goroutine.
type account struct {
	*shard.Shard
	split       *split
	checksIndex bool
	room        *atomic.Int64 // How many more faults the report may list.

	walk    walk
	whole   problem.List // Faults of the file as a whole.
	faults  problem.List // Faults in its records.
	omitted int64
	shown   int64 // The bytes that progress has counted.
}

// add lists faults in records while the report has room, and then only counts them.
func (a *account) add(faults ...*problem.Error) {
	listed := min(int64(len(faults)), a.room.Load())
	a.room.Add(-listed)
	a.faults, a.omitted = append(a.faults, faults[:listed]...), a.omitted+int64(len(faults))-listed
}

func (a *account) problemAt(place record.Position, cause error) *problem.Error {
	return &problem.Error{File: a.Path, Record: place.Record, Offset: place.Offset, Err: cause}
}

// close finds the faults of the shard as a whole, once it has been read.
func (a *account) close(ctx context.Context, indexProblems problem.List, allowEmpty bool) {
	a.whole = indexProblems
	switch {
	case !a.Readable():
	case a.walk.Damaged:
		// No index fits a damaged shard, so a stale one is not reported.
		a.whole = slices.DeleteFunc(a.whole, func(fault *problem.Error) bool { return errors.Is(fault, setfile.ErrStaleIndex) })
		a.explainLineEnds(ctx)
	case a.Entry != nil:
		a.whole = append(a.whole, problem.Of(a.Compare(a.walk.Records, a.walk.Checksum))...)
	case a.walk.Records == 0 && !allowEmpty:
		a.whole = append(a.whole, problem.InFilef(a.Path, "the shard is empty; if that is meant, pass {Options.AllowEmpty}"))
	}
}

// explainLineEnds replaces the many faults that a conversion of line ends leaves with that one cause.
func (a *account) explainLineEnds(ctx context.Context) {
	inFraming := func(fault *problem.Error) bool { return frame.IsDamage(fault.Err) }
	first := slices.IndexFunc(a.faults, inFraming)
	if first < 0 || a.walk.Breaks == 0 {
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
		all = append(all, problem.InFilef(a.Path, "it has at least %s past the limit of {Options.MaxProblems}", human.Count(a.omitted, "problem")))
	}
	return all
}
