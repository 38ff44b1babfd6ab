package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// stateFiles are the files of --state and --save-state.
// Ranks of read do not wait for each other, so a file that they share has a place for each.
type stateFiles struct {
	from, to string
	start    place // No rank of this run starts before it.
}

// savedRun is what such a file holds. Its State is at the place of the slowest rank in Ranks.
type savedRun struct {
	decode.State
	Ranks map[int]place `json:"ranks"`
	Start place         `json:"start"` // The place of a rank that is not in Ranks yet.
}

// place is a State's epoch, position and number of bucketed batches.
type place [3]int64

func placeOf(s decode.State) place { return place{int64(s.Epoch), s.Position, int64(s.Bucketed)} }

func (p place) compare(other place) int { return slices.Compare(p[:], other[:]) }

func (run *savedRun) moveTo(p place) {
	run.Epoch, run.Position, run.Bucketed = int(p[0]), p[1], int(p[2])
}

func loadRun(ctx context.Context, path string) (*savedRun, error) {
	if _, err := decode.LoadState(ctx, nil, path); err != nil { // It explains what is wrong with any other file.
		return nil, err
	}
	run := new(savedRun)
	text, err := fileio.AppendFile(ctx, store.OrDefault(nil), nil, path)
	if err == nil {
		err = json.Unmarshal(text, run)
	}
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	return run, nil
}

// resume sets the state that a rank starts from, if there is one.
func (f *stateFiles) resume(ctx context.Context, options *decode.Options, out *output) error {
	if f.from == "" {
		return nil
	}
	run, err := loadRun(ctx, f.from)
	if f.from == f.to && errors.Is(err, fs.ErrNotExist) {
		return nil // With one file for both flags, the same command starts a run and resumes it.
	} else if err != nil {
		return err
	}
	options.Resume, f.start = &run.State, placeOf(run.State)
	lacksRanks := len(run.Ranks) > 0 && len(run.Ranks) < run.World
	if lacksRanks {
		f.start = run.Start
	}
	switch own, saved := run.Ranks[options.Rank]; {
	case saved && run.World == cmp.Or(options.World, 1):
		run.moveTo(own)
	case f.from == f.to:
		run.moveTo(f.start)
	case lacksRanks: // One rank may save for all, if something else keeps them in step.
		out.note("%s has the places of only %d of %d ranks: resuming from the slowest of those", address.Public(f.from), len(run.Ranks), run.World)
	}
	return nil
}

// save stores a rank's place, even after ctx is cancelled. It keeps the places of the run's other ranks.
func (f *stateFiles) save(ctx context.Context, state decode.State, rank int) error {
	ctx, files := context.WithoutCancel(ctx), store.OrDefault(nil)
	if f.to == "" {
		return nil
	} else if state.World == 1 {
		return state.Save(ctx, files, f.to)
	}
	// On a file system with no locks, one rank may undo another's save. That repeats batches, and loses none.
	if unlock, err := fileio.WaitForLock(ctx, files, address.Join(address.Dir(f.to), "."+address.Base(f.to)+".lock")); err == nil {
		defer unlock()
	}
	run := savedRun{State: state, Ranks: map[int]place{}, Start: f.start}
	old, err := loadRun(ctx, f.to)
	if problem.KindOf(err) == problem.Data { // Save replaces an empty file, and refuses any other.
		err = state.Save(ctx, files, f.to)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && old.leadsTo(state, rank) {
		run.Ranks, run.Start = old.Ranks, slices.MinFunc([]place{old.Start, f.start}, place.compare)
	}
	run.Ranks[rank] = placeOf(state)
	run.moveTo(slices.MinFunc(slices.Collect(maps.Values(run.Ranks)), place.compare))
	if err := fileio.Publish(ctx, files, f.to, fileio.JSON(run)); err != nil {
		return fmt.Errorf("saving the state to %s: %w", address.Public(f.to), err)
	}
	return nil
}

// leadsTo reports whether a rank's state is from this run. One that lies before the rank's saved place is from a new run.
func (run *savedRun) leadsTo(state decode.State, rank int) bool {
	return len(run.Ranks) > 0 && run.World == state.World && maps.Equal(run.Settings, state.Settings) &&
		run.Ranks[rank].compare(placeOf(state)) <= 0
}
