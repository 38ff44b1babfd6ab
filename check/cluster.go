package check

import (
	"cmp"
	"context"
	"errors"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/wire"
	"github.com/tfshard/tfshard/shard"
)

// job is what a worker needs for any shard in one pass, and task what it needs for one.
type job struct {
	Options   Options
	Manifests []shard.Manifest // Without their lists of shards.
	Groups    []sentGroup
	// Comparing marks the second pass, which follows the suspects.
	Comparing                  bool
	SuspectKeys, SuspectImages map[uint64]bool
}

type task struct {
	Shard           shard.Ref
	Manifest, Group int // In the job. The manifest is -1 where there is none.
	ChecksIndex     bool
}

// onCluster is a pass whose chunks are read and worked on elsewhere.
func (k *contentCheck) onCluster(ctx context.Context, comparing bool, consume func(*chunk)) error {
	j := job{Options: k.Options, Comparing: comparing, SuspectKeys: k.repeats.suspectKeys, SuspectImages: k.repeats.suspectImages}
	j.Options.Shards.Store, j.Options.Cluster = nil, nil
	// A fault in every record must not fill the results of every shard.
	const fullShards = 100
	if len(k.shards) > fullShards {
		j.Options.MaxProblems = max(1, k.MaxProblems*fullShards/len(k.shards))
	}
	manifests, groups := map[*shard.Manifest]int{nil: -1}, map[*group]int{}
	for i, a := range k.shards {
		if _, known := manifests[a.Manifest]; !known {
			manifests[a.Manifest], j.Manifests = len(j.Manifests), append(j.Manifests, *a.Manifest)
			j.Manifests[len(j.Manifests)-1].Splits = nil
		}
		if _, known := groups[k.groups[i]]; !known {
			groups[k.groups[i]], j.Groups = len(j.Groups), append(j.Groups, sendGroup(k.groups[i]))
		}
	}
	shared, err := wire.Marshal(j)
	if err != nil {
		return err
	}
	return k.Cluster.Run(ctx, cluster.Job{
		Kind: cluster.Verify, Shared: shared, Tasks: len(k.shards),
		Task: func(i int) ([]byte, error) {
			a := k.shards[i]
			return wire.Marshal(task{a.Ref(), manifests[a.Manifest], groups[k.groups[i]], a.checksIndex})
		},
		Result: func(i int, result []byte) error {
			var chunks []sentChunk
			if err := wire.Unmarshal(result, &chunks); err != nil {
				return err
			} else if len(chunks) == 0 || chunks[len(chunks)-1].Stretch == nil {
				return errors.New("a worker's result stops short of its shard's end")
			}
			for _, sent := range chunks {
				k.shards[i].omitted += sent.Omitted
				consume(sent.receive(i))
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
	k := j.check(worker, t)
	var chunks []sentChunk
	room := k.MaxProblems
	send := func(c *chunk) { chunks = append(chunks, sendChunk(c, &room)) }
	if a := k.shards[0]; !k.readsContent() {
		whole := k.newStretch(a.Shard, 0, toEnd)
		k.walk(ctx, whole)
		send(&chunk{stretch: whole, indexErr: a.checkIndex(ctx)})
	} else if err := k.pass(ctx, j.Comparing, send); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil { // A walk takes it for a fault of the shard.
		return nil, err
	}
	return wire.Marshal(chunks)
}

// check returns the check of one shard.
func (j job) check(worker cluster.Worker, t task) *contentCheck {
	v := &verifier{Options: j.Options}
	v.Workers = min(v.Workers, pool.Workers(worker.Cores))
	v.room.Store(int64(v.MaxProblems))
	v.shards = []*account{{Shard: t.Shard.In(worker.Store), checksIndex: t.ChecksIndex, room: &v.room}}
	if t.Manifest >= 0 {
		v.shards[0].Manifest = &j.Manifests[t.Manifest]
	}
	k := newContentCheck(v)
	k.groups, k.repeats = []*group{j.Groups[t.Group].receive()}, repeats{suspectKeys: j.SuspectKeys, suspectImages: j.SuspectImages}
	return k
}
