package decode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
)

const stateVersion = 1

// State is a point between two batches of a run. It is the same on every rank,
// and under 1 KB as JSON.
type State struct {
	Version int `json:"version"`
	Epoch   int `json:"epoch"`
	// Position is how many of the epoch's samples all ranks together have used.
	Position int64 `json:"position"`
	// Bucketed is how many batches were delivered of the bucket that starts at Position.
	Bucketed int `json:"bucketed,omitempty"`
	World    int `json:"world"`
	// Settings describe the data and the options that decide what batches hold.
	Settings map[string]string `json:"settings"`
}

// Save writes the state to a file of a Store, or of the local disk if that is nil. A crash
// leaves the old state or the new. A file that holds anything else is never replaced.
func (s State) Save(ctx context.Context, files store.Store, path string) error {
	if old, err := store.OrDefault(files).Stat(ctx, path); err == nil && old.Size() > 0 {
		if _, err := LoadState(ctx, files, path); err != nil {
			return problem.InFilef(path, "will not save the state over another file: %w", errors.Unwrap(err))
		}
	}
	if err := fileio.Publish(ctx, store.OrDefault(files), path, fileio.JSON(s)); err != nil {
		return fmt.Errorf("saving the state to %s: %w", address.Public(path), err)
	}
	return nil
}

// LoadState reads what Save wrote.
func LoadState(ctx context.Context, files store.Store, path string) (*State, error) {
	const maxSize = 1 << 20
	files = store.OrDefault(files)
	if info, err := files.Stat(ctx, path); err == nil && info.Size() > maxSize {
		return nil, problem.InFilef(path, "not a saved state: it is far too large")
	}
	text, err := fileio.AppendFile(ctx, files, nil, path)
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	state := new(State)
	if err := json.Unmarshal(text, state); err != nil {
		return nil, problem.InFilef(path, "not a saved state: %w", err)
	} else if state.Settings == nil {
		return nil, problem.InFilef(path, "not a saved state: it has no settings")
	}
	return state, nil
}

// place is the part of a State that moves.
type place struct {
	epoch    int
	position int64
	bucketed int
}

// stateAt returns a state that shares the line's settings.
func (l *line) stateAt(p place) State {
	return State{Version: stateVersion, Epoch: p.epoch, Position: p.position, Bucketed: p.bucketed, World: l.options.World, Settings: l.settings}
}

func (s State) clone() State {
	s.Settings = maps.Clone(s.Settings)
	return s
}

// describe lists all that a resumed run must share with the first.
func describe(o *Options, mixed []mixedSet, fingerprint uint64, encoder label.Encoder) map[string]string {
	settings := map[string]string{}
	set := func(name string, matters bool, value any) {
		if matters {
			settings[name] = abridge(fmt.Sprint(value))
		}
	}
	set("data", true, fmt.Sprintf("%016x", fingerprint))
	set("batch", true, o.BatchSize)
	set("seed", true, o.Seed)
	set("shuffle", true, o.Shuffle)
	set("min-after-dequeue", o.Shuffle == ShuffleBuffer, o.MinAfterDequeue)
	set("drop-last", o.DropLast, true)
	set("where", o.Where != "", o.Where)
	set("take", o.Take != Take{}, o.Take)
	set("balance", o.Balance, true)
	set("weights", o.Weights != "", o.Weights)
	var shares []float64
	for i := range mixed {
		shares = append(shares, mixed[i].share)
	}
	set("mix", len(shares) > 0, shares)
	names := o.Schema // The spelling of "schema" is fixed by states that are already saved, so newer options have names of their own.
	names.BoxFrame = ""
	set("schema", names != schema.Options{}, fmt.Sprintf("{%s %s %s %v %d}", names.Image, names.Label, names.Key, names.Raw, names.ClassOffset))
	set("box-frame", o.Schema.BoxFrame != "", o.Schema.BoxFrame)
	set("transform", len(o.Transform) > 0, o.Transform)
	set("full-scale", o.Decoding.FullScale, true)
	set("masks", o.Decoding.Masks, true)
	set("depth", o.Decoding.Depth > 0, o.Decoding.Depth)
	set("pad", o.Pad || o.PadStride > 0, o.PadValue)
	set("pad-stride", o.PadStride > 0, o.PadStride)
	set("bucket", o.Bucket > 1, o.Bucket)
	set("charset", encoder != nil, encoder)
	set("dense", o.Dense, o.DenseLength)
	set("features", len(o.Features) > 0, o.Features)
	return settings
}

// abridge keeps a State small, by putting a hash in place of a long value's end.
// Characters that JSON would escape are hashed too.
func abridge(value string) string {
	const limit = 100
	end := strings.IndexFunc(value, func(char rune) bool { return char < ' ' || char > '~' || strings.ContainsRune(`"\<>&`, char) })
	if end < 0 && len(value) <= limit {
		return value
	} else if end < 0 || end > limit {
		end = limit
	}
	return fmt.Sprintf("%s...%016x", value[:end], xxh3.HashString(value))
}

// checkState refuses a state that a loader cannot continue exactly. A streamed order depends on the number of ranks.
func checkState(state *State, o *Options, settings map[string]string, streamed bool, samples int64) error {
	if state.Version != stateVersion {
		return problem.Optionf("the saved state has version %d, and this tfshard reads version %d", state.Version, stateVersion)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(settings)), maps.Keys(state.Settings))
	slices.Sort(names)
	var differences []error
	for _, name := range slices.Compact(names) {
		if then, now := state.Settings[name], settings[name]; then != now {
			differences = append(differences, fmt.Errorf("%s was %s and is %s", name, cmp.Or(then, "unset"), cmp.Or(now, "unset")))
		}
	}
	if state.World != o.World && streamed {
		differences = append(differences, problem.Errorf("world was %d and is %d, which only {Options.Shuffle=global} allows", state.World, o.World))
	} else if state.World != o.World && state.Bucketed > 0 {
		differences = append(differences, fmt.Errorf("world was %d and is %d, which only a state saved at the end of a bucket allows", state.World, o.World))
	}
	if len(differences) > 0 {
		all := differences[0]
		for _, difference := range differences[1:] {
			all = fmt.Errorf("%w; %w", all, difference)
		}
		return problem.Optionf("the saved state is from another run: %w", all)
	}
	if state.Epoch < 0 || state.Position < 0 || state.Position > samples || state.Bucketed < 0 || state.Bucketed >= o.Bucket {
		return problem.Optionf("the saved state is damaged: its place is outside the data")
	}
	return nil
}
