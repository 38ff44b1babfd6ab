package encode

import (
	"cmp"
	"context"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// job is what a worker needs to make the stager of a split.
type job struct {
	Options           Options
	Transform, Folder string
	Comparison        comparison
	Doomed            bool
}

// task is one planned shard.
type task struct {
	Name string
	Part *source.Part
}

// onCluster stages the shards of one split on other machines.
func (s *stager) onCluster(ctx context.Context, to *target, shards []plannedShard) ([]staged, error) {
	sent := job{
		Options: to.Options, Transform: to.Transform.String(), Folder: to.folder,
		Comparison: s.comparison, Doomed: len(to.report.Problems) > 0 && !to.SkipBad,
	}
	sent.Options.Transform, sent.Options.Store, sent.Options.Cluster, sent.Options.Exclude = nil, nil, nil, nil
	if _, err := transform.Parse(sent.Transform); sent.Transform != "" && err != nil {
		return nil, problem.Optionf("a cluster has only the built-in steps: %w", err)
	}
	shared, err := wire.Marshal(sent)
	if err != nil {
		return nil, err
	}
	results := make([]staged, len(shards))
	return results, to.Cluster.Run(ctx, cluster.Job{
		Kind: "pack", Shared: shared, Tasks: len(shards),
		Task: func(i int) ([]byte, error) {
			items := make([]*source.Item, len(shards[i].places))
			for n, place := range shards[i].places {
				items[n] = new(s.itemAt(int(place)))
			}
			part, err := s.listing.Part(items)
			if err != nil {
				return nil, err
			}
			return wire.Marshal(task{shards[i].name, part})
		},
		Result: func(i int, result []byte) error {
			s.done.Add(int64(len(shards[i].places)))
			if err := wire.Unmarshal(result, &results[i]); err != nil || to.DryRun {
				return err
			}
			to.draft.Accept(&results[i].Entry, shards[i].name)
			return nil
		},
	})
}

// Work is the cluster.Work that stages a shard for Pack.
func Work(ctx context.Context, worker cluster.Worker, shared, encodedTask []byte) (_ []byte, err error) {
	var j job
	var t task
	if err := cmp.Or(wire.Unmarshal(shared, &j), wire.Unmarshal(encodedTask, &t)); err != nil {
		return nil, err
	}
	listing, err := t.Part.Open(ctx, worker.Store)
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	s, err := j.newStager(listing, worker)
	if err != nil {
		return nil, err
	}
	planned := plannedShard{name: t.Name}
	if s.stage != nil {
		planned.name = publishing.AttemptName(t.Name)
	}
	for i := range listing.Items {
		planned.places = append(planned.places, uint32(i))
	}
	result, err := s.stageShard(ctx, planned, 1)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(result)
}

func (j job) newStager(listing *source.Listing, worker cluster.Worker) (_ *stager, err error) {
	j.Options.Workers = min(j.Options.Workers, pool.Workers(worker.Cores))
	if j.Transform != "" {
		if j.Options.Transform, err = transform.Parse(j.Transform); err != nil {
			return nil, err
		}
	}
	f, err := newFormat(j.Options, listing.Spec())
	if err != nil {
		return nil, err
	}
	s := &stager{crew: newCrew(listing, f), comparison: j.Comparison, waiting: budget.New(roomSize)}
	s.itemAt = func(place int) source.Item { return listing.Items[place] }
	s.doomed.Store(j.Doomed)
	if !j.Options.DryRun {
		s.stage = new(publishing.StageOf(worker.Store, j.Folder))
	}
	return s, nil
}
