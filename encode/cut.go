package encode

import (
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
)

// gathered is the samples of one split. Their places among the items are all that the plan holds of them.
type gathered struct {
	places []uint32
	size   int64
}

func (p *plan) gatherSplits() map[string]*gathered {
	all := map[string]*gathered{}
	for name, count := range p.countSplits() {
		all[name] = &gathered{places: make([]uint32, 0, count)}
	}
	for i, item := range p.items.All() {
		if split := all[item.Split]; split != nil { // It is nil only if the list has failed.
			split.places, split.size = append(split.places, uint32(i)), split.size+recordSize(item)
		}
	}
	return all
}

// recordSize estimates an item's bytes in a shard.
func recordSize(item *source.Item) int64 {
	const framing = 80 // About what a record and an Example add.
	return item.Size + int64(len(item.Key)+len(item.Label)) + framing
}

// cutSplit shuffles a whole split, so that a folder sorted by class never trains class by class, and cuts it into shards.
func (p *plan) cutSplit(name string, samples *gathered) error {
	to, places := p.target, samples.places
	rand.New(rand.NewPCG(to.Seed, xxh3.HashString(name))).Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
	var runs [][]uint32
	if to.Shards > 0 {
		runs = cutByCount(places, to.Shards)
	} else {
		runs = p.cutBySize(samples, to.ShardSize)
	}
	if len(runs) > setfile.MaxShards {
		return problem.Optionf("split %s would have %d shards, and the most is %d: choose a larger {Options.ShardSize}", name, len(runs), setfile.MaxShards)
	}
	split, series := plannedSplit{name: name}, to.base.nextSeries(name)
	for i, run := range runs {
		split.shards = append(split.shards, plannedShard{setfile.ShardName(series, i, len(runs)), run})
	}
	p.splits = append(p.splits, split)
	return nil
}

func cutByCount(places []uint32, count int) (runs [][]uint32) {
	parts := int64(min(count, len(places)))
	for i := range parts {
		start, end := order.Divide(int64(len(places)), parts, i)
		runs = append(runs, places[start:end])
	}
	return runs
}

// cutBySize makes the fewest runs of about equal size within a limit. Only a run of one sample may exceed it.
func (p *plan) cutBySize(samples *gathered, limit int64) (runs [][]uint32) {
	places, left := samples.places, samples.size
	for len(places) > 0 && left > limit {
		even, n, size := left/((left-1)/limit+1), 0, int64(0)
		for ; n < len(places) && (n == 0 || size < even); n++ {
			item := p.items.At(int(places[n]))
			if n > 0 && size+recordSize(&item) > limit {
				break
			}
			size += recordSize(&item)
		}
		runs, places, left = append(runs, places[:n]), places[n:], left-size
	}
	if len(places) > 0 {
		runs = append(runs, places)
	}
	return runs
}
