package encode

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/encode/internal/deal"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
)

// division is the train split on its way into the splits of Options.Shares.
type division struct {
	*Plan
	items   []*source.Item
	names   []string // Those with shares, and then the base's others.
	classes map[string]int32
	table   *deal.Table
}

// divide is told the source's own splits, and the packed samples that dropRepeats returned.
func (p *Plan) divide(ctx context.Context, given []string, repeats []source.Item) error {
	if len(p.options.Shares) == 0 || len(given) == 0 {
		return nil
	}
	clashes := func(split string) bool { return split != splits.Default && p.options.Shares[split] > 0 }
	if !slices.Contains(given, splits.Default) || slices.ContainsFunc(given, clashes) {
		return problem.Optionf("the source has its own splits (%s), and --split can only divide its train split into new ones", human.List(given))
	}
	d := division{Plan: p, items: p.listing.Split(splits.Default), names: p.options.Shares.names(), classes: map[string]int32{}}
	d.layTable()
	d.tieGroups()
	if err := d.tieCopies(ctx, repeats); err != nil {
		return err
	}
	filled := map[int32]bool{}
	for i, split := range d.table.Deal(rand.New(rand.NewPCG(p.options.Seed, 0))) {
		d.items[i].Split, filled[split] = d.names[split], true
	}
	if len(p.base.kept) == 0 && len(filled) < len(d.names) && len(p.listing.Problems) == 0 {
		return problem.InFilef(p.listing.Path(), "it has too few different images or groups to make %s", human.Count(len(d.names), "split"))
	}
	return nil
}

// layTable counts the base's samples too, so that the shares hold for the whole set.
func (d *division) layTable() {
	for id, name := range d.listing.Classes() {
		d.classes[name] = int32(id)
	}
	classes, shares := make([]int32, len(d.items)), make([]float64, len(d.names))
	for i := 0; i < len(classes) && d.listing.LabelKind == schema.Class; i++ {
		classes[i] = d.classes[d.items[i].Label]
	}
	for i, name := range d.names {
		shares[i] = d.options.Shares[name]
	}
	d.table = deal.NewTable(classes, max(len(d.classes), 1), shares)
	for _, old := range d.base.samples {
		if split := d.number(old.split); split < len(shares) {
			d.table.Hold(d.classes[old.label], split)
		}
	}
}

func (d *division) number(split string) int {
	if !slices.Contains(d.names, split) {
		d.names = append(d.names, split)
	}
	return slices.Index(d.names, split)
}

// tie joins the items with one value, and binds them to the split of an older sample with it. The zero value ties nothing.
func tie[V comparable](d *division, valueOf func(i int) V, older func(yield func(value V, split string))) {
	var none V
	first := map[V]int32{}
	for i := range d.items {
		if earlier, seen := first[valueOf(i)]; seen {
			d.table.Tie(earlier, int32(i))
		} else if valueOf(i) != none {
			first[valueOf(i)] = int32(i)
		}
	}
	older(func(value V, split string) {
		if i, found := first[value]; found {
			d.table.Bind(i, d.number(split))
		}
	})
}

func (d *division) tieGroups() {
	tie(d, func(i int) string { return d.items[i].Group }, func(yield func(string, string)) {
		for _, old := range d.base.samples {
			yield(old.group, old.split)
		}
	})
}

func (d *division) tieCopies(ctx context.Context, repeats []source.Item) error {
	all := slices.Clip(d.items)
	for i := range repeats {
		all = append(all, &repeats[i])
	}
	digests, err := d.hashLookalikes(ctx, all)
	tie(d, func(i int) uint64 { return digests[i] }, func(yield func(uint64, string)) {
		d.base.digests(yield)
		for i, old := range repeats {
			yield(digests[len(d.items)+i], old.Split)
		}
	})
	if err != nil || d.pipeline == nil || len(d.base.samples) == 0 {
		return err
	}
	// An original that has left the source is known only by what the transform made of it.
	stored, err := d.hashEach(ctx, d.items, func(ctx context.Context, _ int, item *source.Item) uint64 {
		packer := <-d.packers
		defer func() { d.packers <- packer }()
		if packer.load(ctx, item) != nil {
			return 0
		}
		return packer.digest
	})
	tie(d, func(i int) uint64 { return stored[i] }, d.base.digests)
	return err
}

func (b *base) digests(yield func(digest uint64, split string)) {
	for _, old := range b.samples {
		yield(old.digest, old.split)
	}
}

// hashLookalikes reads only the samples that have the size of another. The rest get 0, as do
// those that cannot be read, which packing will report.
func (d *division) hashLookalikes(ctx context.Context, items []*source.Item) ([]uint64, error) {
	sizes := map[int64]int32{}
	for _, item := range items {
		sizes[item.Size]++
	}
	for _, old := range d.base.samples {
		sizes[old.size]++
	}
	loaded := make([]source.Loaded, cap(d.packers))
	return d.hashEach(ctx, items, func(ctx context.Context, worker int, item *source.Item) uint64 {
		if sizes[item.Size] < 2 || d.listing.Load(ctx, item, &loaded[worker]) != nil {
			return 0
		}
		return digestOf(loaded[worker].Images)
	})
}

func (d *division) hashEach(ctx context.Context, items []*source.Item, hash func(ctx context.Context, worker int, item *source.Item) uint64) ([]uint64, error) {
	const run = 64
	digests := make([]uint64, len(items))
	return digests, pool.Each(ctx, cap(d.packers), (len(items)+run-1)/run, func(ctx context.Context, worker, n int) error {
		for i := n * run; i < min((n+1)*run, len(items)); i++ {
			digests[i] = hash(ctx, worker, items[i])
		}
		return nil
	})
}
