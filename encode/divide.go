package encode

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/encode/internal/deal"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
)

// division deals the train split into the splits of Options.Shares.
type division struct {
	*plan
	base    *base
	shares  Shares
	items   []*source.Item
	names   []string // The splits with shares, and then the base's others.
	classes map[string]int32
	table   *deal.Table
}

// divide is given the source's own splits, and the samples that are packed already.
func (p *plan) divide(ctx context.Context, given []string, repeats []source.Item) error {
	to, shares := p.target, p.target.Shares
	if len(shares) == 0 && to.Name == "" && !p.listing.HasSplits && to.base.hasOtherSplits() {
		// New samples go to train, except those that belong with one in another split.
		shares = Shares{splits.Default: 1}
	}
	if len(shares) == 0 || len(given) == 0 {
		return nil
	}
	clashes := func(split string) bool { return split != splits.Default && shares[split] > 0 }
	if !slices.Contains(given, splits.Default) || slices.ContainsFunc(given, clashes) {
		return problem.Optionf("the source has its own splits (%s), and {Options.Shares} can only divide its train split into new ones", human.List(given))
	}
	d := division{plan: p, base: &to.base, shares: shares, items: p.listing.Split(splits.Default), names: shares.names(), classes: map[string]int32{}}
	d.layTable()
	d.tieGroups()
	if err := d.tieCopies(ctx, repeats); err != nil {
		return err
	}
	filled := map[int32]bool{}
	for i, split := range d.table.Deal(rand.New(rand.NewPCG(to.Seed, 0))) {
		d.items[i].Split, filled[split] = d.names[split], true
	}
	if !to.base.exists() && len(filled) < len(d.names) && len(p.listing.Problems) == 0 {
		return problem.InFilef(p.listing.Path(), "it has too few different images or groups to make %s", human.Count(len(d.names), "split"))
	}
	return nil
}

// layTable counts the base's samples too, so that the shares hold for the whole set.
func (d *division) layTable() {
	for id, name := range d.manifest.Classes {
		d.classes[name] = int32(id)
	}
	classes, shares := make([]int32, len(d.items)), make([]float64, len(d.names))
	for i := 0; i < len(classes) && len(d.classes) > 0; i++ {
		classes[i] = d.classes[d.items[i].Label]
	}
	for i, name := range d.names {
		shares[i] = d.shares[name]
	}
	d.table = deal.NewTable(classes, max(len(d.manifest.Classes), 1), shares)
	for _, old := range d.base.samples {
		if split := d.number(old.split); split < len(shares) && old.class >= 0 && old.class < int64(max(len(d.manifest.Classes), 1)) {
			d.table.Hold(int32(old.class), split)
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

// tieCopies ties the samples that have the same picture. Those that cannot be read are left for packing to report.
func (d *division) tieCopies(ctx context.Context, repeats []source.Item) error {
	all, transforms := slices.Clip(d.items), d.format.pipeline != nil
	for i := 0; i < len(repeats) && transforms; i++ { // Their stored pictures do not show what they were made from.
		all = append(all, &repeats[i])
	}
	pictures, err := d.hashEqualSizes(ctx, all)
	tie(d, func(i int) uint64 { return pictures[i] }, func(yield func(uint64, string)) {
		d.base.pictures(yield)
		for i := len(d.items); i < len(all); i++ {
			yield(pictures[i], all[i].Split)
		}
	})
	if err != nil || !transforms || !d.base.exists() {
		return err
	}
	// An original that has left the source is known only by what the transform made of it.
	clear(pictures)
	err = d.each(ctx, len(d.items), func(ctx context.Context, p *packer, i int) error {
		if p.loadQuickly(ctx, d.items[i]) != nil {
			return nil
		} else if stored, err := p.transform(&p.sample); err == nil {
			pictures[i], _ = hashImage(p.spec, stored)
		}
		return nil
	})
	tie(d, func(i int) uint64 { return pictures[i] }, d.base.pictures)
	return err
}

func (b *base) pictures(yield func(picture uint64, split string)) {
	for _, old := range b.samples {
		yield(old.picture, old.split)
	}
}

// hashEqualSizes hashes the pictures that have the size of another. The rest get 0.
func (d *division) hashEqualSizes(ctx context.Context, items []*source.Item) ([]uint64, error) {
	sizes := map[int64]int32{}
	for _, item := range items {
		sizes[item.Size]++
	}
	for _, old := range d.base.samples {
		sizes[old.size]++
	}
	pictures := make([]uint64, len(items))
	return pictures, d.each(ctx, len(items), func(ctx context.Context, p *packer, i int) error {
		if sizes[items[i].Size] > 1 && p.loadQuickly(ctx, items[i]) == nil {
			pictures[i], _ = hashImage(p.spec, &p.sample)
		}
		return nil
	})
}
