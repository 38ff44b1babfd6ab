package check

import (
	"context"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
)

// split is one split of one data set. Its records should be alike, and their keys distinct.
// Its exported fields go to a cluster's workers.
type split struct {
	Name string
	// Seed differs for each split, and SetSeed for each data set. So hashes match only within one of those.
	Seed, SetSeed uint64
	First         []byte // The record from which reading was chosen. Workers of a cluster choose it again from that.
	Norm          norm

	reading  reading
	features featureCounts
	classes  map[int64]int64 // How many samples have each, if a census is taken.
}

// formSplits gives each shard its split.
func (v *verifier) formSplits(ctx context.Context) {
	byName := map[[2]string]*split{}
	for _, a := range v.shards {
		set := dataSetOf(a.Shard)
		name := [2]string{set, a.Split}
		if byName[name] == nil {
			byName[name] = &split{Name: a.Split, Seed: uint64(len(v.splits)), SetSeed: xxh3.HashString(set), classes: map[int64]int64{}}
			v.splits = append(v.splits, byName[name])
		}
		// After an empty or unreadable shard, the next is tried.
		if a.split = byName[name]; v.readsContent() && a.split.First == nil {
			v.report.Problems = append(v.report.Problems, problem.Of(v.chooseReading(ctx, a))...)
		}
	}
}

// dataSetOf returns the folder of a shard's data set, which may give each split a folder of its own.
func dataSetOf(s *shard.Shard) string {
	folder := address.Dir(s.Path)
	if strings.EqualFold(address.Base(folder), s.Split) {
		return address.Dir(folder)
	}
	return folder
}
