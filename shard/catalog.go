package shard

import (
	"cmp"
	"slices"

	"github.com/tfshard/tfshard/problem"
)

// Catalog is what Find saw: the shards of every split, sound or not.
type Catalog struct {
	Shards []*Shard
	// Unlisted are the files that are named like shards, in a folder whose manifest lacks them.
	Unlisted []string
	// Ignored are a folder's other entries.
	Ignored []string
}

// Splits returns the names of the splits, sorted.
func (c *Catalog) Splits() []string {
	names := make([]string, len(c.Shards))
	for i, shard := range c.Shards {
		names[i] = shard.Split
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Sets groups the shards by split, in the order of Splits.
func (c *Catalog) Sets() []*Set {
	var sets []*Set
	bySplit := func(a, b *Shard) int { return cmp.Compare(a.Split, b.Split) }
	for _, shard := range slices.SortedStableFunc(slices.Values(c.Shards), bySplit) {
		if len(sets) == 0 || sets[len(sets)-1].Split != shard.Split {
			sets = append(sets, &Set{Split: shard.Split, Manifest: shard.Manifest})
		}
		set := sets[len(sets)-1]
		set.Shards = append(set.Shards, shard)
		if shard.Err == nil && !set.Manifest.sameLabels(shard.Manifest) {
			shard.Err = problem.InFilef(shard.Path, "its classes or charset differ from those of %s", set.Shards[0].Path)
		}
	}
	return sets
}
