package encode

import (
	"context"
	"io"
	"slices"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/errand"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/source"
)

// staging is the step whose tasks each stage a shard of one split.
type staging struct {
	Settings      settings
	Elsewhere     errand.Parcel // The hashes of the pictures to leave out.
	WantsPictures bool          // Another split follows, which must leave out this one's.
	Doomed        bool
}

type shardTask struct {
	Name string
	Part *source.Part
}

type shardResult struct {
	Staged   staged
	Pictures []overlap.Picture // Of the stored samples, if the step wants them.
	Keys     []string
}

// stageOnCluster is stageSplit on other machines.
func (p *plan) stageOnCluster(ctx context.Context, s *stager, shards []plannedShard) (_ []staged, err error) {
	to := p.target
	sent := &staging{WantsPictures: s.stored != nil, Doomed: len(to.report.Problems) > 0 && !to.SkipBad}
	if sent.Settings, err = to.settings(); err == nil && s.compares {
		sent.Elsewhere, err = to.depot().Wrap(ctx, to.Store, func(out io.Writer) error { return errand.WriteNumbers(out, to.guard.picturesOutside(s.split)) })
	}
	if err != nil {
		return nil, err
	}
	results := make([]staged, len(shards))
	return results, runStep(ctx, to.Cluster, sent, len(shards),
		func(i int) (task shardTask, _ error) {
			places, err := shards[i].load()
			if task.Name = shards[i].name; err == nil {
				task.Part, err = p.partOf(p.items, len(places), func(n int) int { return int(places[n]) })
			}
			return task, err
		},
		func(i int, result *shardResult) error {
			s.done.Add(int64(shards[i].len()))
			for n, picture := range result.Pictures {
				s.stored(picture, result.Keys[n])
			}
			if results[i] = result.Staged; !to.DryRun {
				to.draft.Accept(&results[i].Entry, shards[i].name)
			}
			return nil
		})
}

func (s *staging) do(ctx context.Context, worker cluster.Worker, encoded []byte) (any, error) {
	var task shardTask
	if err := wire.Unmarshal(encoded, &task); err != nil {
		return nil, err
	}
	result, reused, err := reading[shardResult]{
		part:     task.Part,
		question: []any{task.Name, s.Elsewhere.Sum, s.WantsPictures, s.Doomed},
		read:     func(c *crew) (shardResult, bool, error) { return s.stageShard(ctx, worker, c, task.Name) },
		stands: func(old *shardResult) bool {
			var table keyTable
			defer table.clear()
			stage, entry := s.Settings.stage(worker), &old.Staged.Entry
			files, path := stage.KeyTable(entry.Name)
			return table.load(ctx, files, path, entry) && stage.Holds(ctx, entry)
		},
	}.do(ctx, worker, s.Settings)
	result.Staged.Reused = reused
	return result, err
}

// stageShard also reports whether a rerun would give the same: the shard is whole, and no sample is bad because of a failed read.
func (s *staging) stageShard(ctx context.Context, worker cluster.Worker, c *crew, name string) (result shardResult, lasting bool, err error) {
	w := &stager{crew: c, items: inMemory(c.listing.Items), stage: s.Settings.stage(worker), waiting: budget.New(roomSize())}
	w.doomed.Store(s.Doomed)
	if w.elsewhere, err = s.readElsewhere(ctx, worker); err != nil {
		return result, false, err
	}
	if s.WantsPictures {
		w.stored = func(picture overlap.Picture, key string) {
			result.Pictures, result.Keys = append(result.Pictures, picture), append(result.Keys, key)
		}
	}
	planned := plannedShard{name: name}
	if w.stage != nil {
		planned.name = publishing.AttemptName(name)
	}
	for i := range c.listing.Items {
		planned.places = append(planned.places, uint32(i))
	}
	result.Staged, err = w.stageShard(ctx, planned, 1)
	return result, !w.doomed.Load() && !slices.ContainsFunc(result.Staged.Problems, mayPass), err
}

func (s *staging) readElsewhere(ctx context.Context, worker cluster.Worker) (func(hash uint64) bool, error) {
	var hashes []uint64
	err := s.Elsewhere.Read(ctx, worker.Store, func(in io.Reader) (err error) {
		hashes, err = errand.AppendNumbers(nil, in)
		return err
	})
	slices.Sort(hashes)
	return func(hash uint64) bool {
		_, found := slices.BinarySearch(hashes, hash)
		return found
	}, err
}
