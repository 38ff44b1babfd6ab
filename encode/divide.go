package encode

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/encode/internal/deal"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
)

// division deals the train split into the splits of Options.Shares.
type division struct {
	*plan
	base   *base
	shares Shares
	items  []*source.Item
	names  []string // The splits with shares, and then the base's others.
	table  *deal.Table
}

// divide applies Options.Shares. It takes the source's own splits, and the source's samples that the base has already.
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
	d := division{plan: p, base: &to.base, shares: shares, names: shares.names()}
	all := p.items.Slice()
	for i := range all {
		if all[i].Split == splits.Default {
			d.items = append(d.items, &all[i])
		}
	}
	d.layTable()
	d.tieGroups()
	if err := d.tieCopies(ctx, repeats); err != nil {
		return err
	} else if err := d.tieNearCopies(ctx, repeats); err != nil {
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

// layTable makes the table of items by class. It counts the base's samples too, so that the shares hold for the whole set.
func (d *division) layTable() {
	ids, count := map[string]int32{}, max(len(d.manifest.Classes), 1) // With no classes, all are in class 0.
	for id, name := range d.manifest.Classes {
		ids[name] = int32(id)
	}
	classes, shares := make([]int32, len(d.items)), make([]float64, len(d.names))
	for i, item := range d.items {
		classes[i] = ids[item.Label]
	}
	for i, name := range d.names {
		shares[i] = d.shares[name]
	}
	d.table = deal.NewTable(classes, count, shares)
	for _, old := range d.base.samples {
		if split := d.number(old.split); split < len(shares) && old.class >= 0 && old.class < int64(count) {
			d.table.Hold(int32(old.class), split)
		}
	}
}

// number returns a split's place in names, and adds it there if need be.
func (d *division) number(split string) int {
	if !slices.Contains(d.names, split) {
		d.names = append(d.names, split)
	}
	return slices.Index(d.names, split)
}

// ties keeps the items that share a value, such as a group or a picture, in one split.
type ties[V comparable] struct {
	*division
	first map[V]int32 // The first item with each value.
}

// tie joins the items whose values are equal and not zero.
func tie[V comparable](d *division, valueOf func(item int) V) ties[V] {
	var none V
	first := map[V]int32{}
	for i := range d.items {
		if earlier, seen := first[valueOf(i)]; seen {
			d.table.Tie(earlier, int32(i))
		} else if valueOf(i) != none {
			first[valueOf(i)] = int32(i)
		}
	}
	return ties[V]{d, first}
}

// bind sends the items with a value to the split in which a packed sample has it.
func (t ties[V]) bind(value V, split string) {
	if i, found := t.first[value]; found {
		t.table.Bind(i, t.number(split))
	}
}

func (d *division) tieGroups() {
	groups := tie(d, func(i int) string { return d.items[i].Group })
	for _, old := range d.base.samples {
		groups.bind(old.group, old.split)
	}
}

// tiePictures takes a hash for each item.
func (d *division) tiePictures(hashes []uint64) ties[uint64] {
	pictures := tie(d, func(i int) uint64 { return hashes[i] })
	for _, old := range d.base.samples {
		pictures.bind(old.picture, old.split)
	}
	return pictures
}

// tieCopies ties the samples that have the same picture. Those that cannot be read are left for packing to report.
func (d *division) tieCopies(ctx context.Context, repeats []source.Item) error {
	all, transforms := slices.Clip(d.items), d.format.pipeline != nil
	if transforms { // The base then has no original pictures, so those of the repeats are read too.
		for i := range repeats {
			all = append(all, &repeats[i])
		}
	}
	hashes, err := d.hashEqualSizes(ctx, all)
	if err != nil {
		return err
	}
	originals := d.tiePictures(hashes)
	for i := len(d.items); i < len(all); i++ {
		originals.bind(hashes[i], all[i].Split)
	}
	if !transforms || !d.base.exists() {
		return nil
	}
	// A packed sample's original may have left the source, so the transformed pictures are compared too.
	clear(hashes)
	err = d.each(ctx, len(d.items), func(ctx context.Context, p *packer, i int) error {
		if stored, err := p.reload(ctx, d.items[i]); err == nil {
			hashes[i], _ = hashImage(p.spec, stored)
		}
		return nil
	})
	d.tiePictures(hashes)
	return err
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
