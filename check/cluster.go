package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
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
	// Groups is the number of ranges into which the engine may sort the hashes of the Tasks.
	Groups, Tasks int
	MaxClashes    int
}

// task is one shard.
type task struct {
	Shard           *shard.Shard
	Manifest, Split int // In the job. The manifest is -1 where there is none.
	ChecksIndex     bool
}

// readOnCluster is a pass whose shards are read and examined elsewhere.
func (v *verifier) readOnCluster(ctx context.Context, wanted *clashes, consume func(shard int, found *findings)) error {
	j := job{Options: v.Options, Splits: v.splits, Wanted: wanted, Tasks: len(v.shards)}
	if wanted == nil && v.seen != nil {
		j.MaxClashes = v.seen.limit
		j.Groups = int(math.Ceil(math.Sqrt(float64(j.Tasks)))) // Each task sends each group a value, so more would make many small ones.
	}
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
		Kind: "verify", Shared: shared, Tasks: j.Tasks, Groups: j.Groups,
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
		Reduced: func(_ int, result []byte) error {
			var found clashes
			err := wire.Unmarshal(result, &found)
			v.seen.include(&found)
			return err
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
	if err == nil && worker.Emit != nil && j.Groups > 0 {
		err = emitSightings(all, j.Groups, worker.Emit)
	}
	if err != nil {
		return nil, err
	}
	return wire.Marshal(all)
}

// emitSightings takes the sightings out of the findings, and sends each of their hashes to the group for its range.
func emitSightings(all []*findings, groups int, emit func(group int, value []byte)) error {
	ranges := make([][]sighting, groups)
	for _, found := range all {
		for _, seen := range found.Sightings {
			for part, hash := range seen.Hashes {
				if group, _ := bits.Mul64(hash, uint64(groups)); hash != 0 {
					one := sighting{Split: seen.Split, Label: seen.Label}
					one.Hashes[part] = hash
					ranges[group] = append(ranges[group], one)
				}
			}
		}
		found.Sightings = nil
	}
	for group, sightings := range ranges {
		value, err := wire.Marshal(sightings)
		if err != nil {
			return err
		}
		emit(group, value)
	}
	return nil
}

// Reduce is the cluster.Reduce that searches one range of hashes for repeats, for Verify.
func Reduce(ctx context.Context, shared []byte, values iter.Seq[[]byte]) ([]byte, error) {
	var j job
	if err := wire.Unmarshal(shared, &j); err != nil {
		return nil, err
	}
	seen, count := newClashFinder(defaultHashMemory, j.MaxClashes), 0
	defer seen.sorter.Close()
	for value := range values {
		var sightings []sighting
		if err := wire.Unmarshal(value, &sightings); err != nil {
			return nil, err
		}
		seen.add(ctx, sightings)
		count++
	}
	if count != j.Tasks {
		return nil, fmt.Errorf("a group has the hashes of %d shards, and there are %d", count, j.Tasks)
	}
	found, err := seen.clashes(ctx)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(found)
}
