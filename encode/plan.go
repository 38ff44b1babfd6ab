package encode

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// plan says which sample of a listing goes into which shard.
type plan struct {
	*crew
	target   *target
	manifest *shard.Manifest // All but its splits.
	splits   []plannedSplit  // In the order of writing.
	compares bool            // Splits may share a picture, so pictures are hashed as they are packed.
}

type plannedSplit struct {
	name   string
	shards []plannedShard
}

type plannedShard struct {
	name  string
	items []*source.Item
}

// newPlan writes nothing. It reads samples only to compare them with the set that is added to, and under Options.Shares.
func newPlan(ctx context.Context, listing *source.Listing, to *target) (*plan, error) {
	listing.MaxSize = to.MaxRecordSize
	if err := to.exclude(listing); err != nil {
		return nil, err
	}
	to.report.Ignored, to.report.Unlisted, to.report.UnusedColumns = listing.Ignored, listing.Unlisted, listing.UnusedColumns
	to.report.Warnings = append(to.report.Warnings, listing.Warnings...)
	to.report.Layout, to.report.Problems = listing.Layout, slices.Clone(listing.Problems)
	spec, err := to.numberLabels(listing)
	if err != nil {
		return nil, err
	}
	f, err := newFormat(to.Options, spec)
	if err != nil {
		return nil, err
	}
	p := &plan{crew: newCrew(listing, f), target: to, manifest: f.describe()}
	given, err := p.nameSplits()
	if err != nil {
		return nil, err
	}
	if err := to.readBase(ctx, f, p.manifest); err != nil {
		return nil, err
	}
	// Dividing keeps equal files together, but a transform may make more of them equal.
	p.compares = !to.AllowOverlap && (len(given) > 1 || to.base.exists() || len(to.Shares) > 1 && f.pipeline != nil)
	repeats, err := p.dropKnownKeys(ctx)
	if err != nil {
		return nil, err
	}
	// If keys have clashed, that is the fault to report, and not the new labels that come with them.
	if len(to.report.Problems) == len(listing.Problems) || to.SkipBad {
		if err := to.checkLabels(p.manifest, listing.Path()); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(p.divide(ctx, given, repeats), p.checkGroups()); err != nil {
		return nil, err
	}
	for _, split := range slices.SortedFunc(slices.Values(listing.Splits()), splits.ByPrecedence) {
		if err := p.cutSplit(split); err != nil {
			return nil, err
		}
	}
	p.summarise()
	return p, nil
}

// exclude applies Options.Exclude. A bad sample that it names is no longer a problem.
func (t *target) exclude(listing *source.Listing) error {
	if t.Exclude.Len() == 0 {
		return nil
	}
	named := func(key, split string) bool {
		return t.Exclude.Has(key, split) || t.Exclude.Has(t.KeyPrefix+key, split)
	}
	before := len(listing.Items) + len(listing.Problems)
	listing.Items = slices.DeleteFunc(listing.Items, func(item source.Item) bool { return named(item.Key, item.Split) })
	listing.Problems = slices.DeleteFunc(listing.Problems, func(fault *problem.Error) bool { return named(fault.Key, "") })
	t.report.Excluded = before - len(listing.Items) - len(listing.Problems)
	if err := t.Exclude.CheckUsed(); err != nil {
		return problem.InFile(listing.Path(), err)
	} else if t.report.Excluded == before {
		return problem.InFilef(listing.Path(), "{Options.Exclude} leaves no samples")
	}
	return nil
}

// nameSplits applies Options.Name, and returns the splits that the samples then have.
func (p *plan) nameSplits() ([]string, error) {
	given, name := p.listing.Splits(), p.target.Name
	if name == "" {
		return given, nil
	} else if len(given) > 1 {
		return nil, problem.Optionf("{Options.Name} makes one split, and the source has several (%s): name one of their folders as the source", human.List(given))
	}
	for i := range p.listing.Items {
		p.listing.Items[i].Split = name
	}
	return p.listing.Splits(), nil
}

// dropKnownKeys takes out of the listing the samples whose keys the base has. Those with the same
// content are repeats, which it returns, each with the split that has it. The others are bad samples.
func (p *plan) dropKnownKeys(ctx context.Context) (repeats []source.Item, err error) {
	to := p.target
	if !to.base.exists() {
		return nil, nil
	}
	find := func(item *source.Item) *packed { return to.findKey(to.KeyPrefix+item.Key, item.Split) }
	var known []*source.Item
	for i := range p.listing.Items {
		if item := &p.listing.Items[i]; find(item) != nil {
			known = append(known, item)
		}
	}
	faults := make([]error, len(known))
	err = p.each(ctx, len(known), func(ctx context.Context, w *packer, i int) error {
		faults[i] = w.checkRepeat(ctx, known[i], find(known[i]))
		if errors.Is(faults[i], store.ErrUnavailable) {
			return p.listing.Problem(known[i], faults[i])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, item := range known {
		if faults[i] != nil {
			to.report.Problems = append(to.report.Problems, p.listing.Problem(item, faults[i]))
		} else {
			repeats = append(repeats, *item)
			repeats[len(repeats)-1].Split = find(item).split
		}
	}
	to.report.Repeated = len(repeats)
	p.listing.Items = slices.DeleteFunc(p.listing.Items, func(item source.Item) bool { return find(&item) != nil })
	return repeats, nil
}

// checkRepeat returns an error unless an item gives the record that is packed under its key.
func (p *packer) checkRepeat(ctx context.Context, item *source.Item, old *packed) error {
	stored, err := p.reload(ctx, item)
	if err != nil {
		return err
	}
	if p.scratch, err = p.appendRecord(p.scratch[:0], stored); err != nil {
		return err
	}
	return old.checkSame(p.scratch, p.format)
}

func (p *plan) checkGroups() error {
	for i := range p.listing.Items {
		item := &p.listing.Items[i]
		if err := p.target.guard.claimGroup(item.Group, item.Split); err != nil {
			return p.listing.Problem(item, err)
		}
	}
	return nil
}

// cutSplit shuffles a whole split, so that a folder sorted by class never trains class by class, and cuts it into shards.
func (p *plan) cutSplit(name string) error {
	to, items := p.target, p.listing.Split(name)
	rand.New(rand.NewPCG(to.Seed, xxh3.HashString(name))).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	var runs [][]*source.Item
	if to.Shards > 0 {
		runs = cutByCount(items, to.Shards)
	} else {
		runs = cutBySize(items, to.ShardSize)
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

func cutByCount(items []*source.Item, count int) (runs [][]*source.Item) {
	parts := int64(min(count, len(items)))
	for i := range parts {
		start, end := order.Divide(int64(len(items)), parts, i)
		runs = append(runs, items[start:end])
	}
	return runs
}

// cutBySize makes the fewest runs of about equal size within a limit. Only a run of one sample may exceed it.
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

// shardNames returns the planned splits, with entries that hold only names.
func (p *plan) shardNames() (named []shard.Split) {
	for _, split := range p.splits {
		entries := make([]shard.Entry, len(split.shards))
		for i, planned := range split.shards {
			entries[i].Name = planned.name
		}
		named = append(named, shard.Split{Name: split.name, Shards: entries})
	}
	return named
}

// summarise gives the report its first samples and its counts by class.
func (p *plan) summarise() {
	const shown = 5
	report := p.target.report
	report.ClassCounts = map[string]int{}
	if schema.KindOfLabel(p.format.spec) == schema.Class {
		for i := range p.listing.Items {
			if class := p.listing.Items[i].Label; class != "" {
				report.ClassCounts[class]++
			}
		}
	}
	for _, split := range p.splits {
		for _, planned := range split.shards {
			for _, item := range planned.items[:min(len(planned.items), shown-len(report.Samples))] {
				report.Samples = append(report.Samples, *item)
			}
		}
	}
}
