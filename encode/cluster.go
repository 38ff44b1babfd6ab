package encode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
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
	Elsewhere         []uint64 // The sorted hashes of the pictures to leave out.
	WantsPictures     bool     // Another split follows, which must leave out this one's.
	Doomed            bool
}

// task is one planned shard.
type task struct {
	Name string
	Part *source.Part
}

// outcome is a task's result.
type outcome struct {
	Staged   staged
	Pictures []overlap.Picture // Of the stored samples, if the job wants them.
	Keys     []string
}

// onCluster stages the shards of one split on other machines.
func (s *stager) onCluster(ctx context.Context, to *target, shards []plannedShard) ([]staged, error) {
	sent := job{
		Options: to.Options, Transform: to.Transform.String(), Folder: to.folder,
		WantsPictures: s.stored != nil, Doomed: len(to.report.Problems) > 0 && !to.SkipBad,
	}
	if s.compares {
		sent.Elsewhere = slices.Sorted(to.guard.picturesOutside(s.split))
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
			var got outcome
			if err := wire.Unmarshal(result, &got); err != nil {
				return err
			}
			for n, picture := range got.Pictures {
				s.stored(picture, got.Keys[n])
			}
			if results[i] = got.Staged; !to.DryRun {
				to.draft.Accept(&results[i].Entry, shards[i].name)
			}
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
	var result outcome
	if j.WantsPictures {
		s.stored = func(picture overlap.Picture, key string) {
			result.Pictures, result.Keys = append(result.Pictures, picture), append(result.Keys, key)
		}
	}
	if result.Staged, err = s.stageShard(ctx, planned, 1); err != nil {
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
	s := &stager{crew: newCrew(listing, f), waiting: budget.New(roomSize)}
	s.elsewhere = func(hash uint64) bool {
		_, found := slices.BinarySearch(j.Elsewhere, hash)
		return found
	}
	s.itemAt = func(place int) source.Item { return listing.Items[place] }
	s.doomed.Store(j.Doomed)
	if !j.Options.DryRun {
		s.stage = new(publishing.StageOf(worker.Store, j.Folder))
	}
	return s, nil
}
