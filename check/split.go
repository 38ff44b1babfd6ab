package check

import (
	"context"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
)

// split is one split of one data set. Its records should be alike, and their keys distinct.
// Its exported fields go to a cluster's workers.
type split struct {
	Name string
	// The seeds keep the hashes of other splits and of other sets apart.
	Seed, SetSeed uint64
	First         []byte // The record that the reading is chosen by.
	Norm          norm

	reading  reading
	features featureCounts
}

// formSplits gives each shard its split.
func (v *verifier) formSplits(ctx context.Context) {
	byName := map[[2]string]*split{}
	for _, a := range v.shards {
		set := dataSetOf(a.Shard)
		name := [2]string{set, a.Split}
		if byName[name] == nil {
			byName[name] = &split{Name: a.Split, Seed: uint64(len(v.splits)), SetSeed: xxh3.HashString(set)}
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

// check reads the shards, and a second time if the first reading shows that some records disagree.
func (v *verifier) check(ctx context.Context) error {
	var seen repeats
	err := v.read(ctx, nil, func(shard int, found *findings) {
		v.tally(ctx, v.shards[shard], found)
		seen.add(found.Sightings)
	})
	if err != nil || !v.Deep {
		return err
	}
	irregular, wanted := v.settleNorms(), seen.clashes(v.MaxProblems+1)
	if !irregular && !wanted.any() {
		return nil
	}
	firsts := firstSuspects{}
	return v.read(ctx, wanted, func(shard int, found *findings) {
		a := v.shards[shard]
		a.add(found.Problems...)
		a.add(firsts.faults(wanted, found.Suspects)...)
		a.omitted += found.Omitted
	})
}

// read makes the first pass or, given the hashes to follow, the second.
func (v *verifier) read(ctx context.Context, wanted *clashes, consume func(shard int, found *findings)) error {
	if v.Cluster != nil {
		return v.readOnCluster(ctx, wanted, consume)
	}
	p := pass{verifier: v, consume: consume}
	if v.readsContent() {
		var examiners pool.FreeList[examiner]
		required := requirements(v.Options)
		p.examine = func(shard int, records []fetch.Record, into *findings) {
			e := examiners.Get()
			defer examiners.Put(e)
			e.options, e.required, e.wanted = &v.Options, required, wanted
			e.run(v.shards[shard], records, into)
		}
	}
	return p.run(ctx)
}

// tally adds the first pass's findings to a shard's account.
func (v *verifier) tally(ctx context.Context, a *account, found *findings) {
	a.add(found.Problems...)
	a.omitted += found.Omitted
	a.split.features.merge(found.Features, a)
	if found.Walk != nil {
		a.add(found.Walk.Faults...)
		a.omitted += found.Walk.Omitted
		a.walk.add(found.Walk)
	}
	if found.Last {
		a.close(ctx, found.IndexProblems, v.AllowEmpty)
	}
	// A compressed shard's offsets go past its size.
	reached := max(min(found.Reached, a.Size), a.shown)
	v.done.Add(reached - a.shown)
	a.shown = reached
}
