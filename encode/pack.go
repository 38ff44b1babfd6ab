// Package encode writes samples as a checked, shuffled and safely published set of shards.
// [Pack] takes them from a source, and a [Writer] takes them one at a time.
//
//	Pack:   listing ─► plan the order ─► load ─► encoder ──────────────────────┐
//	Writer: Add ───────────────────────────────► encoder ─► shuffle on disk ─► target
//
// The encoder checks, transforms and serialises one sample. The target is the output
// folder: it knows the set that is added to, keeps the splits apart, and publishes.
// The shards depend only on the samples, the options and the set that is added to.
package encode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// Report is what Pack or a Writer did.
type Report struct {
	// Manifest describes the set as it now is or, after a dry run, as it would be. It is nil if packing failed.
	Manifest *shard.Manifest
	// Records counts the samples that were added.
	Records int64
	// Repeated counts the samples that Options.Append found in the set already, with the same content.
	Repeated int
	// Problems lists every bad sample.
	Problems problem.List
	// Copies lists the samples that were left out because another split has their picture.
	Copies problem.List
	// Warnings stop nothing, such as that ids have changed under Options.AllowNewIDs.
	Warnings problem.List

	// The rest is set by Pack alone.

	// Reused counts the shards that a killed run had finished.
	Reused int
	// Layout, Ignored, Unlisted and UnusedColumns are the source's, as in source.Listing.
	Layout            string
	Ignored, Unlisted int
	UnusedColumns     []string
	// Samples are the first few, in the order of the shards, and ClassCounts
	// the number of samples by class name. Both are as planned.
	Samples     []source.Item
	ClassCounts map[string]int
}

// Pack checks every sample of a source, and publishes them as a set in folder. It returns
// a Report in any case. If bad samples stop it, the error is the Report's Problems and the
// folder is as it was.
func Pack(ctx context.Context, from source.Source, folder string, options Options) (*Report, error) {
	to, err := openTarget(ctx, folder, options)
	if err != nil {
		return &Report{}, err
	}
	defer to.close()
	listing, err := from.List(ctx)
	if err != nil {
		return &Report{}, err
	}
	defer listing.Close()
	p, err := newPlan(ctx, listing, to)
	if err == nil {
		err = p.write(ctx)
	}
	slices.SortStableFunc(to.report.Problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	return to.report, err
}

// write stages the planned shards one split after another, and publishes them.
func (p *plan) write(ctx context.Context) error {
	to, s := p.target, p.newStager()
	warnings, err := to.checkIDs(p.manifest)
	to.report.Warnings = append(to.report.Warnings, warnings...)
	if err := cmp.Or(err, to.claim(ctx, p.shardNames())); err != nil {
		return err
	}
	if to.draft != nil {
		s.stage = &to.draft.Stage
	}
	for i, split := range p.splits {
		s.Elsewhere = to.guard.picturesOutside(split.name)
		results, err := p.stageSplit(ctx, s, split.shards)
		if err != nil {
			return err
		}
		if err := p.collect(split, results, i == len(p.splits)-1); err != nil {
			return err
		}
	}
	return to.publish(ctx, p.manifest, p.listing.Path())
}

// stageSplit has several shards under way at once, since each is compressed and written on one goroutine.
func (p *plan) stageSplit(ctx context.Context, s *stager, shards []plannedShard) ([]staged, error) {
	if p.target.Cluster != nil {
		return s.onCluster(ctx, p.target, shards)
	}
	workers := p.target.Workers
	atOnce := min(len(shards), workers, max(2, workers/2), 32)
	results := make([]staged, len(shards))
	return results, pool.Each(ctx, atOnce, len(shards), func(ctx context.Context, _, i int) (err error) {
		results[i], err = s.stageShard(ctx, shards[i], atOnce)
		return err
	})
}

// collect hands the target a split's shards and, unless it is the last split, its pictures.
func (p *plan) collect(split plannedSplit, results []staged, last bool) error {
	to := p.target
	var entries []shard.Entry
	var copies problem.List
	for i, result := range results {
		entries, to.report.Problems = append(entries, result.Entry), append(to.report.Problems, result.Problems...)
		if result.Reused {
			to.report.Reused++
		}
		for n, hashes := range result.Pictures {
			item := split.shards[i].items[n]
			if err := to.guard.checkPicture(hashes, split.name); err != nil {
				copies = append(copies, p.listing.Problem(item, err))
			} else if !last {
				to.guard.addPicture(hashes, split.name, to.KeyPrefix+item.Key)
			}
		}
	}
	return to.addSplit(shard.Split{Name: split.name, Shards: entries}, copies)
}
