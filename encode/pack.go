// Package encode writes samples as a checked, shuffled and safely published set of shards.
// [Pack] takes them from a source, and a [Writer] takes them one at a time.
//
//	Pack:   listing ─► plan ─► stager: load, encoder ─► shards ─┐
//	Writer: Add ─► intake: encoder ─► queue ─► drain ─► shards ─┴─► target
//
// Pack knows all samples ahead, so its plan shuffles them before any is loaded. A Writer
// encodes each as it comes, and its queue shuffles them on disk. Both use the encoder, which
// checks, transforms and serialises one sample, and the target, which is the output folder: it
// holds the base (the set that is added to), keeps the splits apart, and publishes.
// The shards depend only on the samples, the options and the base.
package encode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/jobs/pool"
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

	// Excluded counts the samples that Options.Exclude named.
	Excluded int
	// Reused counts the shards that an earlier, stopped run had finished.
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
	listing, items, err := to.listOnDisk(ctx, from)
	if err != nil {
		return &Report{}, to.keepFinished(ctx, err)
	}
	defer listing.Close()
	p, err := newPlan(ctx, listing, items, to)
	if err == nil {
		err = p.write(ctx)
	}
	err = cmp.Or(items.Err(), to.err(), err)
	slices.SortStableFunc(to.report.Problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	return to.report, to.keepFinished(ctx, err)
}

// write stages the planned shards one split after another, and publishes them.
func (p *plan) write(ctx context.Context) error {
	to, s := p.target, p.newStager()
	if err := to.checkIDs(p.manifest); err != nil {
		return err
	}
	if err := to.claim(ctx, p.shardNames()); err != nil {
		return err
	}
	var foreign foreignImages
	for i, split := range p.splits {
		s.compareWith(&to.guard, split.name, i == len(p.splits)-1)
		results, err := p.stageSplit(ctx, s, split.shards)
		if err != nil {
			return err
		}
		if err := cmp.Or(p.collect(split, results), p.items.Err()); err != nil {
			return err
		}
		for _, result := range results {
			foreign.merge(result.Foreign)
		}
	}
	to.report.Warnings = append(to.report.Warnings, foreign.warnings(to.folder)...)
	return to.publish(ctx, p.manifest, p.listing.Path())
}

// stageSplit has several shards under way at once, since each is compressed and written on one goroutine.
func (p *plan) stageSplit(ctx context.Context, s *stager, shards []plannedShard) ([]staged, error) {
	if p.target.Cluster != nil {
		return p.stageOnCluster(ctx, s, shards)
	}
	workers := p.target.Workers
	atOnce := min(len(shards), workers, max(2, workers/2), 32)
	results := make([]staged, len(shards))
	return results, pool.Each(ctx, atOnce, len(shards), func(ctx context.Context, _, i int) (err error) {
		results[i], err = s.stageShard(ctx, shards[i], atOnce)
		return err
	})
}

// collect hands the target a split's shards, and reports the samples that the stager left out.
func (p *plan) collect(split plannedSplit, results []staged) error {
	to := p.target
	var entries []shard.Entry
	var copies problem.List
	for i, result := range results {
		entries = append(entries, result.Entry)
		to.report.Problems = append(to.report.Problems, result.Problems...)
		if result.Reused {
			to.report.Reused++
		}
		places, err := split.shards[i].load()
		if err != nil {
			return err
		}
		for _, left := range result.Copies {
			item := p.items.At(int(places[left.Position]))
			if err := to.guard.checkPicture(left.Picture, split.name); err != nil {
				copies = append(copies, p.listing.Problem(&item, err))
			}
		}
	}
	return to.addSplit(shard.Split{Name: split.name, Shards: entries}, copies)
}
