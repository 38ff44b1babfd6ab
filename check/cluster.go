package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/shard"
)

// job is what a worker needs for any shard in one pass.
type job struct {
	Options   Options
	Manifests []shard.Manifest // Without their lists of shards.
	Splits    []*split
	Wanted    *clashes // Set in the second pass.
}

// task is one shard.
type task struct {
	Shard           *shard.Shard
	Manifest, Split int // In the job. The manifest is -1 where there is none.
	ChecksIndex     bool
}

// readOnCluster is a pass whose shards are read and examined elsewhere.
func (v *verifier) readOnCluster(ctx context.Context, wanted *clashes, consume func(shard int, found *findings)) error {
	j := job{Options: v.Options, Splits: v.splits, Wanted: wanted}
	j.Options.Shards.Store, j.Options.Cluster = nil, nil
	// A fault in every record must not fill the results of every shard.
	const fullShards = 100
	if len(v.shards) > fullShards {
		j.Options.MaxProblems = max(1, v.MaxProblems*fullShards/len(v.shards))
	}
	manifests := map[*shard.Manifest]int{nil: -1}
	for _, a := range v.shards {
		if _, known := manifests[a.Manifest]; !known {
			manifests[a.Manifest], j.Manifests = len(j.Manifests), append(j.Manifests, *a.Manifest)
			j.Manifests[len(j.Manifests)-1].Splits = nil
		}
	}
	shared, err := wire.Marshal(j)
	if err != nil {
		return err
	}
	return v.Cluster.Run(ctx, cluster.Job{
		Kind: "verify", Shared: shared, Tasks: len(v.shards),
		Task: func(i int) ([]byte, error) {
			a := v.shards[i]
			return wire.Marshal(task{a.Shard, manifests[a.Manifest], slices.Index(v.splits, a.split), a.checksIndex})
		},
		Result: func(i int, result []byte) error {
			var all []*findings
			if err := wire.Unmarshal(result, &all); err != nil {
				return err
			} else if len(all) == 0 || !all[len(all)-1].Last {
				return errors.New("a worker's result stops short of its shard's end")
			}
			for _, found := range all {
				consume(i, found)
			}
			return nil
		},
	})
}

// Work is the cluster.Work that examines a shard for Verify.
func Work(ctx context.Context, worker cluster.Worker, shared, encodedTask []byte) ([]byte, error) {
	var j job
	var t task
	if err := cmp.Or(wire.Unmarshal(shared, &j), wire.Unmarshal(encodedTask, &t)); err != nil {
		return nil, err
	}
	v := &verifier{Options: j.Options}
	v.Workers, v.stretchSize = min(v.Workers, pool.Workers(worker.Cores)), defaultStretchSize
	v.room.Store(int64(v.MaxProblems))
	v.shards = []*account{{Shard: t.Shard.In(worker.Store), split: j.Splits[t.Split], checksIndex: t.ChecksIndex}}
	if t.Manifest >= 0 {
		v.shards[0].Manifest = &j.Manifests[t.Manifest]
	}
	own := j.Splits[t.Split]
	own.reading, _ = v.newReading(v.shards[0].Manifest, own.First) // The caller has reported any error.
	var all []*findings
	room := v.MaxProblems
	err := v.runPass(ctx, j.Wanted, func(_ int, found *findings) {
		listed := min(len(found.Problems), room) // No report has room for more.
		found.Problems, found.Omitted = found.Problems[:listed], int64(len(found.Problems)-listed)
		all, room = append(all, found), room-listed
	})
	if err != nil {
		return nil, err
	}
	return wire.Marshal(all)
}
