package encode

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"runtime/debug"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/files/witness"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// settings is what a worker needs to load and encode samples as the coordinator would.
type settings struct {
	Options           Options
	Transform, Folder string
	Job               string // A random name, which tells a memo of this job from one of an earlier run.
}

func (t *target) settings() (settings, error) {
	s := settings{t.Options, t.Transform.String(), t.folder, rand.Text()}
	s.Options.Transform, s.Options.Store, s.Options.Cluster, s.Options.Exclude = nil, nil, nil, nil
	if _, err := transform.Parse(s.Transform); s.Transform != "" && err != nil {
		return s, problem.Optionf("a cluster has only the built-in steps: %w", err)
	}
	return s, nil
}

// stage returns nil in a dry run.
func (s settings) stage(worker cluster.Worker) *publishing.Stage {
	if s.Options.DryRun {
		return nil
	}
	return new(publishing.StageOf(worker.Store, s.Folder))
}

// openCrew returns the packers for a part. The caller closes their listing.
func (s settings) openCrew(ctx context.Context, worker cluster.Worker, part *source.Part) (_ *crew, err error) {
	s.Options.Workers = min(s.Options.Workers, pool.Workers(worker.Cores))
	if s.Transform != "" {
		if s.Options.Transform, err = transform.Parse(s.Transform); err != nil {
			return nil, err
		}
	}
	listing, err := part.Open(ctx, worker.Store)
	if err != nil {
		return nil, err
	}
	f, err := newFormat(s.Options, listing.Spec())
	if err != nil {
		_ = listing.Close() // It was only read.
		return nil, err
	}
	return newCrew(listing, f), nil
}

// reading is a task that reads a part's samples. Its result is left on the stage as a memo, which spares a rerun the reading.
// A memo is used only by the same build, with the same settings, part and question, and while each file that was read has the same version.
type reading[R any] struct {
	part *source.Part
	// question is all else that decides the result.
	question any
	// read says whether its result is worth a memo.
	read func(*crew) (result R, lasting bool, err error)
	// stands, if set, checks any files that a remembered result refers to.
	stands func(*R) bool
}

// mayPass reports whether a sample is bad only because a read has failed.
func mayPass(fault *problem.Error) bool { return fault != nil && problem.KindOf(fault) == problem.IO }

type memo[R any] struct {
	Job    string
	Inputs witness.Versions
	Result R
}

// do also reports whether the result is from an earlier run.
func (r reading[R]) do(ctx context.Context, worker cluster.Worker, s settings) (result R, reused bool, _ error) {
	stage, name, inputs := s.stage(worker), r.memoName(s), witness.Watch(worker.Store)
	remembers := stage != nil && r.part.ReadsOnlyItsStore()
	var old memo[R]
	if remembers && wire.Unmarshal(stage.Recall(ctx, name), &old) == nil && old.Inputs.Hold(ctx, worker.Store) && (r.stands == nil || r.stands(&old.Result)) {
		return old.Result, old.Job != s.Job, nil
	}
	c, err := s.openCrew(ctx, cluster.Worker{Cores: worker.Cores, Store: inputs}, r.part)
	if err != nil {
		return result, false, err
	}
	defer c.listing.Close()
	result, lasting, err := r.read(c)
	if err = cmp.Or(err, ctx.Err()); err != nil || !lasting || !remembers {
		return result, false, err
	}
	encoded, err := wire.Marshal(&memo[R]{s.Job, inputs.Seen(), result})
	if err == nil {
		err = stage.Remember(ctx, name, encoded)
	}
	return result, false, err
}

func (r reading[R]) memoName(s settings) string {
	build, _ := debug.ReadBuildInfo()
	s.Job, s.Folder, s.Options.Workers = "", "", 0
	return fmt.Sprintf("%x", wire.Digest([]any{build, s, r.part, r.question}).Bytes())
}

// partOf returns so many of a list's items for a worker.
func (p *plan) partOf(list *spill.List[source.Item], count int, placeOf func(n int) int) (*source.Part, error) {
	items := make([]*source.Item, count)
	for n := range items {
		items[n] = new(list.At(placeOf(n)))
	}
	if err := list.Err(); err != nil {
		return nil, err
	}
	return p.listing.Part(items)
}
