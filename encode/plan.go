package encode

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// Plan says which sample goes where. It follows from the sorted listing, the
// file sizes and the seed, so every process makes the same one.
type Plan struct {
	options  Options
	listing  *source.Listing
	pipeline *transform.Plan // Nil where files are stored as they are.
	shards   []plannedShard

	packers chan *packer // Taking one is leave to use a core.
	chunks  pool.FreeList[chunk]
	done    progress.Counter
	doomed  atomic.Bool // Nothing will be published, so samples are only checked.
}

type plannedShard struct {
	name, split string
	items       []*source.Item
}

// NewPlan lists a source, and reads none of its samples.
func NewPlan(ctx context.Context, from source.Source, options Options) (_ *Plan, err error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	p := &Plan{options: options, packers: make(chan *packer, options.Workers)}
	if len(options.Transform) > 0 {
		if p.pipeline, err = transform.Compile(options.Transform, options.Decoding); err == nil {
			err = p.pipeline.Storable()
		}
		if err != nil {
			return nil, problem.Optionf("--transform: %w", err)
		}
	}
	if p.listing, err = from.List(ctx); err != nil {
		return nil, err
	}
	if options.Charset != nil && p.listing.LabelKind != schema.Text {
		return nil, problem.Optionf("a charset is for text labels, and these are classes: add --label-kind text")
	}
	for _, split := range p.listing.Splits() {
		if err := p.addSplit(split); err != nil {
			return nil, err
		}
	}
	for range options.Workers {
		p.packers <- &packer{Plan: p}
	}
	p.done.Report, p.done.Total = options.Progress, int64(len(p.listing.Items))
	p.doomed.Store(len(p.listing.Problems) > 0 && !options.SkipBad)
	return p, nil
}

// Shards returns the number of shards, over all splits.
func (p *Plan) Shards() int { return len(p.shards) }

func (p *Plan) shardsAtOnce() int { return min(p.Shards(), p.options.Workers, max(2, p.options.Workers/2), 32) }

// addSplit shuffles a whole split, so that a folder sorted by class never trains class by class.
func (p *Plan) addSplit(split string) error {
	items := p.listing.Split(split)
	rand.New(rand.NewPCG(p.options.Seed, xxh3.HashString(split))).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	var runs [][]*source.Item
	if p.options.Shards > 0 {
		runs = cutByCount(items, p.options.Shards)
	} else {
		runs = cutBySize(items, p.options.ShardSize)
	}
	if len(runs) > shard.MaxShards {
		return problem.Optionf("split %s would have %d shards, and the most is %d: choose a larger shard size", split, len(runs), shard.MaxShards)
	}
	for i, run := range runs {
		p.shards = append(p.shards, plannedShard{shard.Name(split, i, len(runs)), split, run})
	}
	return nil
}

func cutByCount(items []*source.Item, count int) (runs [][]*source.Item) {
	parts := int64(min(count, len(items)))
	for i := range parts {
		start, end := order.Divide(int64(len(items)), parts, i)
		runs = append(runs, items[start:end])
	}
	return runs
}

// cutBySize makes the fewest runs of like size within a limit, which only a run of one sample may pass.
func cutBySize(items []*source.Item, limit int64) (runs [][]*source.Item) {
	const framing = 80 // About what a record and an Example add.
	sizeOf := func(item *source.Item) int64 { return item.Size + int64(len(item.Key)+len(item.Label)) + framing }
	var left int64
	for _, item := range items {
		left += sizeOf(item)
	}
	for len(items) > 0 {
		even := left / ((left-1)/limit + 1)
		n, size := 1, sizeOf(items[0])
		for ; n < len(items) && size < even && size+sizeOf(items[n]) <= limit; n++ {
			size += sizeOf(items[n])
		}
		runs, items, left = append(runs, items[:n]), items[n:], left-size
	}
	return runs
}

// splits lists the shards by split, each with the entry that is given for it.
func (p *Plan) splits(entry func(i int) shard.Entry) (splits []shard.Split) {
	for i, planned := range p.shards {
		if !slices.ContainsFunc(splits, func(s shard.Split) bool { return s.Name == planned.split }) {
			splits = append(splits, shard.Split{Name: planned.split})
		}
		last := &splits[len(splits)-1]
		last.Shards = append(last.Shards, entry(i))
	}
	return splits
}
