package encode

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
)

// cutSplits plans the shards of every split.
func (p *plan) cutSplits(ctx context.Context) error {
	counts := p.countSplits()
	names := slices.SortedFunc(maps.Keys(counts), splits.ByPrecedence)
	if p.target.Cluster != nil && p.items.OnDisk() {
		return p.cutOnCluster(ctx, names, counts)
	}
	gathered := p.gatherSplits(counts)
	sizeOf := func(place uint32) int64 {
		item := p.items.At(int(place))
		return recordSize(&item)
	}
	for _, name := range names {
		var shards []plannedShard
		for _, run := range shuffleAndCut(p.target.cutterFor(name), gathered[name].places, gathered[name].size, sizeOf) {
			shards = append(shards, plannedShard{places: run})
		}
		if err := p.addSplit(name, shards); err != nil {
			return err
		}
	}
	return nil
}

// gathered is the samples of one split. Their places among the items are all that the plan holds of them.
type gathered struct {
	places []uint32
	size   int64
}

func (p *plan) gatherSplits(counts map[string]int) map[string]*gathered {
	all := map[string]*gathered{}
	for name, count := range counts {
		all[name] = &gathered{places: make([]uint32, 0, count)}
	}
	for i, item := range p.items.All() {
		if split := all[item.Split]; split != nil { // It is nil only if the list has failed.
			split.places, split.size = append(split.places, uint32(i)), split.size+recordSize(item)
		}
	}
	return all
}

// recordSize estimates an item's bytes in a shard. It fits in 32 bits, as every record does.
func recordSize(item *source.Item) int64 {
	const framing = 80 // About what a record and an Example add.
	return min(max(item.Size, 0)+int64(len(item.Key)+len(item.Label))+framing, math.MaxUint32)
}

// addSplit names the shards of the next split.
func (p *plan) addSplit(name string, shards []plannedShard) error {
	if len(shards) > setfile.MaxShards {
		return problem.Optionf("split %s would have %d shards, and the most is %d: choose a larger {Options.ShardSize}", name, len(shards), setfile.MaxShards)
	}
	series := p.target.base.nextSeries(name)
	for i := range shards {
		shards[i].name = setfile.ShardName(series, i, len(shards))
	}
	p.splits = append(p.splits, plannedSplit{name, shards})
	return nil
}

// cutter has what decides a split's order and its shards, beside its samples.
type cutter struct {
	Split     string
	Seed      uint64
	Shards    int
	ShardSize int64
}

func (t *target) cutterFor(split string) cutter { return cutter{split, t.Seed, t.Shards, t.ShardSize} }

// shuffleAndCut shuffles a whole split, so that a folder sorted by class never trains class by class, and cuts it into runs.
func shuffleAndCut[S any](c cutter, samples []S, total int64, sizeOf func(S) int64) [][]S {
	rand.New(rand.NewPCG(c.Seed, xxh3.HashString(c.Split))).Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
	if c.Shards > 0 {
		return cutByCount(samples, c.Shards)
	}
	return cutBySize(samples, total, sizeOf, c.ShardSize)
}

func cutByCount[S any](samples []S, count int) (runs [][]S) {
	parts := int64(min(count, len(samples)))
	for i := range parts {
		start, end := order.Divide(int64(len(samples)), parts, i)
		runs = append(runs, samples[start:end])
	}
	return runs
}

// cutBySize makes the fewest runs of about equal size within a limit. Only a run of one sample may exceed it.
func cutBySize[S any](samples []S, left int64, sizeOf func(S) int64, limit int64) (runs [][]S) {
	for len(samples) > 0 && left > limit {
		even, n, size := left/((left-1)/limit+1), 0, int64(0)
		for ; n < len(samples) && (n == 0 || size < even); n++ {
			next := sizeOf(samples[n])
			if n > 0 && size+next > limit {
				break
			}
			size += next
		}
		runs, samples, left = append(runs, samples[:n]), samples[n:], left-size
	}
	if len(samples) > 0 {
		runs = append(runs, samples)
	}
	return runs
}
