package check

import (
	"context"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/shard"
)

// contentCheck is the part of a run that looks inside the records.
type contentCheck struct {
	*verifier
	chunker   chunker
	examiners []*examiner
	required  []requirement
	groups    []*group // Of each shard.
	repeats   repeats
}

// group is one split of one data set. Its records should be alike, and their keys distinct.
type group struct {
	set, split string
	// The seeds keep the hashes of other groups and of other sets apart.
	seed, setSeed uint64
	features      featureCounts
	hasImages     bool
	norm          norm
}

func newContentCheck(v *verifier) *contentCheck {
	k := &contentCheck{verifier: v, chunker: chunker{verifier: v}, required: requirements(v.Options)}
	for range v.Workers {
		k.examiners = append(k.examiners, &examiner{contentCheck: k})
	}
	return k
}

func (v *verifier) checkContent(ctx context.Context) error {
	k := newContentCheck(v)
	groups := k.formGroups()
	if err := k.pass(ctx, false, func(c *chunk) { k.tally(ctx, c) }); err != nil || !v.Deep {
		return err
	}
	irregular := k.settleNorms(groups)
	if repeated := k.repeats.settle(v.MaxProblems + 1); !repeated && !irregular {
		return nil
	}
	return k.pass(ctx, true, func(c *chunk) {
		for _, fault := range append(c.problems, k.repeats.faults(c.sightings)...) {
			k.shards[c.shard].add(fault)
		}
	})
}

// pass examines or compares every chunk, and consumes them in order.
func (k *contentCheck) pass(ctx context.Context, comparing bool, consume func(*chunk)) error {
	switch {
	case k.Cluster != nil:
		return k.onCluster(ctx, comparing, consume)
	case comparing:
		return k.chunker.eachChunk(ctx, func(_ context.Context, worker int, c *chunk) { k.examiners[worker].compare(c) }, consume)
	default:
		return k.chunker.eachChunk(ctx, k.examine, consume)
	}
}

func (k *contentCheck) formGroups() (groups []*group) {
	byName := map[[2]string]*group{}
	for _, s := range k.shards {
		name := [2]string{dataSetOf(s.Shard), s.Split}
		if byName[name] == nil {
			byName[name] = &group{set: name[0], split: name[1], seed: uint64(len(groups)), setSeed: xxh3.HashString(name[0])}
			groups = append(groups, byName[name])
		}
		k.groups = append(k.groups, byName[name])
	}
	return groups
}

// dataSetOf returns the folder of a shard's data set, which may give each split a folder of its own.
func dataSetOf(s *shard.Shard) string {
	folder := address.Dir(s.Path)
	if strings.EqualFold(address.Base(folder), s.Split) {
		return address.Dir(folder)
	}
	return folder
}

func (k *contentCheck) examine(ctx context.Context, worker int, c *chunk) {
	if k.examiners[worker].examine(c); c.stretch != nil {
		c.indexErr = k.shards[c.shard].checkIndex(ctx)
	}
}

func (k *contentCheck) tally(ctx context.Context, c *chunk) {
	a := k.shards[c.shard]
	for _, fault := range c.problems {
		a.add(fault)
	}
	g := k.groups[c.shard]
	g.features.merge(c.features)
	g.hasImages = g.hasImages || c.schema.Image != ""
	k.repeats.add(c.sightings)
	// Compressed shards hold more bytes than they count for.
	step := min(int64(len(c.payloads)), a.Size-a.shown)
	if c.stretch != nil {
		a.join(c.stretch)
		a.note(c.indexErr)
		a.close(ctx, k.AllowEmpty)
		step = a.Size - a.shown
	}
	a.shown += step
	k.done.Add(step)
}
