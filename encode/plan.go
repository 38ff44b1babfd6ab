package encode

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// plan says which sample of a listing goes into which shard.
type plan struct {
	*crew
	items    *spill.List[source.Item]
	target   *target
	manifest *shard.Manifest // All but its splits.
	splits   []plannedSplit  // In the order of writing.
	compares bool            // Splits may share a picture, so each is looked up as it is packed.
}

type plannedSplit struct {
	name   string
	shards []plannedShard
}

type plannedShard struct {
	name   string
	places []uint32          // Of its samples among the items.
	onDisk *io.SectionReader // Has the places instead, if a cluster has shuffled them.
}

// len returns the number of a shard's samples.
func (s *plannedShard) len() int {
	if s.onDisk == nil {
		return len(s.places)
	}
	return int(s.onDisk.Size() / placeSize)
}

// load returns a shard's places, wherever they are. It is safe for concurrent use.
func (s *plannedShard) load() ([]uint32, error) {
	if s.onDisk == nil {
		return s.places, nil
	}
	places := make([]uint32, s.len())
	return places, binary.Read(io.NewSectionReader(s.onDisk, 0, s.onDisk.Size()), binary.LittleEndian, places)
}

// newPlan writes nothing. It reads samples only to compare them with the set that is added to, and under Options.Shares.
func newPlan(ctx context.Context, listing *source.Listing, items *spill.List[source.Item], to *target) (*plan, error) {
	if int64(items.Len()) > math.MaxUint32 {
		return nil, problem.InFilef(listing.Path(), "it has over 4 billion samples: pack it in parts")
	}
	listing.MaxSize = to.MaxRecordSize
	if err := to.exclude(listing, items); err != nil {
		return nil, err
	}
	to.report.Ignored, to.report.Unlisted, to.report.UnusedColumns = listing.Ignored, listing.Unlisted, listing.UnusedColumns
	to.report.Warnings = append(to.report.Warnings, listing.Warnings...)
	to.report.Layout, to.report.Problems = listing.Layout, slices.Clone(listing.Problems)
	spec, err := to.numberLabels(listing, items)
	if err != nil {
		return nil, err
	}
	f, err := newFormat(to.Options, spec)
	if err != nil {
		return nil, err
	}
	p := &plan{crew: newCrew(listing, f), items: items, target: to}
	if p.manifest, err = f.describeAfter(listing.StoredTransform); err != nil {
		return nil, err
	}
	given, err := p.nameSplits()
	if err != nil {
		return nil, err
	}
	if err := to.readBase(ctx, f, p.manifest); err != nil {
		return nil, err
	}
	// Dividing keeps equal files together, but a transform may make more of them equal.
	p.compares = !to.AllowOverlap && (len(given) > 1 || to.base.exists() || len(to.Shares) > 1 && f.pipeline != nil)
	repeats := items.Like()
	defer repeats.Close()
	if err := p.dropKnownKeys(ctx, repeats); err != nil {
		return nil, err
	}
	// If keys have clashed, that is the fault to report, and not the new labels that come with them.
	if len(to.report.Problems) == len(listing.Problems) || to.SkipBad {
		if err := to.checkLabels(p.manifest, listing.Path()); err != nil {
			return nil, err
		}
	}
	if err := p.divide(ctx, given, repeats); err != nil {
		return nil, err
	} else if err := p.checkGroups(); err != nil {
		return nil, err
	}
	if err := p.cutSplits(ctx); err != nil {
		return nil, err
	}
	return p, cmp.Or(p.summarise(), items.Err())
}

// exclude applies Options.Exclude. A bad sample that it names is no longer a problem.
func (t *target) exclude(listing *source.Listing, items *spill.List[source.Item]) error {
	if t.Exclude.Len() == 0 {
		return nil
	}
	has := func(key, split string) bool {
		return t.Exclude.Has(key, split) || t.Exclude.Has(t.KeyPrefix+key, split)
	}
	shared := t.Shares.names()
	// A list may give a sample's split in the source, or one that the options can put it in.
	named := func(key, split string) bool {
		return has(key, split) || t.Name != "" && has(key, t.Name) ||
			split == splits.Default && slices.ContainsFunc(shared, func(dealt string) bool { return has(key, dealt) })
	}
	before := items.Len() + len(listing.Problems)
	items.DeleteFunc(func(item source.Item) bool { return named(item.Key, item.Split) })
	listing.Problems = slices.DeleteFunc(listing.Problems, func(fault *problem.Error) bool { return named(fault.Key, "") })
	t.report.Excluded = before - items.Len() - len(listing.Problems)
	if err := t.Exclude.CheckUsed(); err != nil {
		return problem.InFile(listing.Path(), err)
	} else if t.report.Excluded == before {
		return problem.InFilef(listing.Path(), "{Options.Exclude} leaves no samples")
	}
	return nil
}

// nameSplits applies Options.Name, and returns the splits that the samples then have.
func (p *plan) nameSplits() ([]string, error) {
	given, name := slices.Sorted(maps.Keys(p.countSplits())), p.target.Name
	if name == "" || len(given) == 0 {
		return given, nil
	} else if len(given) > 1 {
		return nil, problem.Optionf("{Options.Name} makes one split, and the source has several (%s): name one of their folders as the source", human.List(given))
	}
	return []string{name}, p.items.Rewrite(func(part []source.Item) ([]source.Item, error) {
		for i := range part {
			part[i].Split = name
		}
		return part, nil
	})
}

func (p *plan) countSplits() map[string]int {
	counts := map[string]int{}
	for _, item := range p.items.All() {
		counts[item.Split]++
	}
	return counts
}

// dropKnownKeys takes out of the listing the samples whose keys the base has. Those with the same
// content are repeats, which it lists, each with the split that has it. The others are bad samples.
func (p *plan) dropKnownKeys(ctx context.Context, repeats *spill.List[source.Item]) error {
	to := p.target
	if !to.base.exists() {
		return nil
	}
	known, olds := p.items.Like(), spill.NewList(spill.Form[packed]{Rest: codePacked}, nil)
	defer known.Close()
	defer olds.Close()
	if err := p.takeKnown(ctx, known, olds); err != nil {
		return err
	}
	n := 0
	err := p.surveyAll(ctx, valuesOf(known.All()), questions{Record: true}, func(item *source.Item, found *finding) error {
		old := olds.At(n)
		if n++; found.Fault != nil {
			to.report.Problems = append(to.report.Problems, found.Fault)
		} else if err := old.checkSame(found.Record, p.format); err != nil {
			to.report.Problems = append(to.report.Problems, p.listing.Problem(item, err))
		} else {
			item.Split = old.split
			repeats.Append(*item)
		}
		return nil
	})
	to.report.Repeated = repeats.Len()
	return cmp.Or(to.err(), known.Err(), olds.Err(), repeats.Err(), err)
}

// takeKnown moves the items whose keys the base has to known, and adds the packed sample of each to olds.
func (p *plan) takeKnown(ctx context.Context, known *spill.List[source.Item], olds *spill.List[packed]) error {
	to := p.target
	return p.items.Rewrite(func(items []source.Item) ([]source.Item, error) {
		found := make([]*packed, len(items))
		err := p.each(ctx, len(items), func(_ context.Context, _ *packer, i int) error {
			found[i] = to.findKey(to.KeyPrefix+items[i].Key, items[i].Split)
			return nil
		})
		fresh := items[:0]
		for i, item := range items {
			if found[i] == nil {
				fresh = append(fresh, item)
			} else {
				known.Append(item)
				olds.Append(*found[i])
			}
		}
		return fresh, err
	})
}

// checkGroups refuses the first sample whose group is in another split.
func (p *plan) checkGroups() error {
	if p.target.AllowOverlap || p.format.spec.Index(sample.Group) < 0 {
		return nil
	}
	groups := overlap.NewPlaces()
	defer groups.Close()
	for item := range p.groupRuns() {
		groups.AddGroup(item.Group, overlap.Place{Split: item.Split, Key: item.Key})
	}
	groups.Sort()
	for item := range p.groupRuns() {
		if places := groups.OfGroup(item.Group); len(places) > 0 {
			if err := p.target.guard.checkGroup(item.Group, item.Split, places[0].Split); err != nil {
				return cmp.Or[error](groups.Err(), p.listing.Problem(item, err))
			}
		}
	}
	return groups.Err()
}

// groupRuns yields the first of each run of items with one group and one split.
func (p *plan) groupRuns() iter.Seq[*source.Item] {
	return func(yield func(*source.Item) bool) {
		var group, split string
		for _, item := range p.items.All() {
			if item.Group != "" && (item.Group != group || item.Split != split) && !yield(item) {
				return
			}
			group, split = item.Group, item.Split
		}
	}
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
func (p *plan) summarise() error {
	const shown = 5
	report := p.target.report
	report.ClassCounts = map[string]int{}
	if schema.KindOfLabel(p.format.spec) == schema.Class {
		for _, item := range p.items.All() {
			if item.Label != "" {
				report.ClassCounts[item.Label]++
			}
		}
	}
	for _, split := range p.splits {
		for _, planned := range split.shards {
			places, err := planned.load()
			if err != nil || len(report.Samples) == shown {
				return err
			}
			for _, place := range places[:min(len(places), shown-len(report.Samples))] {
				report.Samples = append(report.Samples, p.items.At(int(place)))
			}
		}
	}
	return nil
}
