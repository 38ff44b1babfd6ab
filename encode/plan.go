package encode

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// Plan says which sample goes where. It follows from the source, the options
// and the set that is added to, so every process makes the same one.
type Plan struct {
	options  Options
	folder   string
	listing  *source.Listing
	names    schema.Schema
	pipeline *transform.Plan // Nil where files are stored as they are.
	charset  []string
	shards   []plannedShard

	base     base // The set that is added to.
	repeated int  // The samples that it has already.
	warnings problem.List
	compares bool // Splits may share an image, so images are hashed as they are packed.
	// hashesStored takes that hash after the transform, since of the base's samples only the stored images are known.
	hashesStored bool

	packers chan *packer // Taking one is leave to use a core, or to wait for a bucket.
	chunks  pool.FreeList[chunk]
	done    progress.Counter
	doomed  atomic.Bool // Nothing will be published, so samples are only checked.
}

type plannedShard struct {
	name, split string
	items       []*source.Item
}

// NewPlan lists a source that is to be packed into folder, and writes nothing.
// It reads samples only to find identical ones under Options.Shares, and the
// set in the folder only to add to it. The caller closes the Plan.
func NewPlan(ctx context.Context, from source.Source, folder string, options Options) (_ *Plan, err error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	p := &Plan{options: options, folder: folder}
	if err := cmp.Or(p.compile(), p.findBase(ctx)); err != nil {
		return nil, err
	}
	if p.listing, err = from.List(ctx); err != nil {
		return nil, err
	}
	p.listing.MaxSize = options.MaxRecordSize
	p.hirePackers()
	if err := p.arrange(ctx); err != nil {
		p.Close()
		return nil, err
	}
	p.done.Report, p.done.Total = options.Progress, int64(len(p.listing.Items))
	p.doomed.Store(len(p.listing.Problems) > 0 && !options.SkipBad)
	return p, nil
}

func (p *Plan) hirePackers() {
	p.packers = make(chan *packer, p.listing.Readers(p.options.Workers))
	for range cap(p.packers) {
		p.packers <- &packer{Plan: p, decoder: codec.Decoder{MaxPixels: p.options.Decoding.MaxPixels}}
	}
}

// Close releases the source.
func (p *Plan) Close() { _ = p.listing.Close() } // It was only read, so nothing can be lost.

func (p *Plan) compile() (err error) {
	if len(p.options.Transform) == 0 {
		return nil
	}
	p.options.Decoding.Boxes = true
	if p.pipeline, err = transform.Compile(p.options.Transform, p.options.Decoding); err == nil {
		err = p.pipeline.Storable()
	}
	if err != nil {
		return problem.Optionf("--transform: %w", err)
	}
	return nil
}

func (p *Plan) arrange(ctx context.Context) error {
	if err := cmp.Or(p.checkSource(), p.followConvention(), p.checkBase()); err != nil {
		return err
	}
	for i := 0; i < len(p.listing.Items) && p.options.Name != ""; i++ {
		p.listing.Items[i].Split = p.options.Name
	}
	given := p.listing.Splits()
	if err := p.base.read(ctx, p.names, p.options.Workers); err != nil {
		return err
	}
	p.hashesStored = len(p.base.samples) > 0
	if len(p.options.Shares) == 0 && p.options.Name == "" && !p.listing.HasSplits && p.base.hasOtherSplits() {
		// New samples go to train, but for those that belong with one in another split.
		p.options.Shares = Shares{splits.Default: 1}
	}
	repeats := p.dropRepeats()
	if err := p.numberLabels(); err != nil {
		return err
	}
	p.warnOfLookalikes()
	if err := p.divide(ctx, given, repeats); err != nil {
		return err
	}
	p.compares = len(given) > 1 || p.hashesStored
	for _, split := range p.listing.Splits() {
		if err := p.addSplit(split); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) checkSource() error {
	switch given := p.listing.Splits(); {
	case p.options.Charset != nil && p.listing.LabelKind != schema.Text:
		return problem.Optionf("a charset is for text labels, and these are not: add --label-kind text")
	case p.pipeline != nil && p.listing.NotImages:
		return problem.Optionf("--transform is for images, and --bytes says that these are none")
	case p.options.Name != "" && len(given) > 1:
		return problem.Optionf("--name makes one split, and the source has several (%s): name one of their folders as the source", human.List(given))
	}
	return nil
}

// Shards returns the number of shards, over all splits.
func (p *Plan) Shards() int { return len(p.shards) }

func (p *Plan) shardsAtOnce() int {
	return min(p.Shards(), p.options.Workers, max(2, p.options.Workers/2), 32)
}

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
	series := p.base.nextSeries(split)
	for i, run := range runs {
		p.shards = append(p.shards, plannedShard{shard.Name(series, i, len(runs)), split, run})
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

// splits lists the set's shards by split: those that it has, and then each planned one with the entry that is given for it.
func (p *Plan) splits(entry func(i int) shard.Entry) (all []shard.Split) {
	for _, split := range p.base.kept {
		all = append(all, shard.Split{Name: split.Name, Shards: slices.Clone(split.Shards)})
	}
	for i, planned := range p.shards {
		at := slices.IndexFunc(all, func(s shard.Split) bool { return s.Name == planned.split })
		if at < 0 {
			at, all = len(all), append(all, shard.Split{Name: planned.split})
		}
		all[at].Shards = append(all[at].Shards, entry(i))
	}
	slices.SortFunc(all, func(a, b shard.Split) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
