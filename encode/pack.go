// Package encode packs the samples of a source into shards.
//
// Pack takes three steps: NewPlan, WriteShard for each shard on its own, here or
// on a cluster, and Commit. The shards depend on the source's
// content, the options and the set that is added to alone.
package encode

import (
	"context"
	"errors"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// Report is what Pack did.
type Report struct {
	// Manifest describes the set as it now is or, after a dry run, as it would be. It is nil if packing failed.
	Manifest *shard.Manifest
	Records  int64 // Those that were added.
	// Repeated counts the samples that Options.Append found in the set already.
	Repeated int
	// Reused counts the shards that a killed run had finished.
	Reused int
	// Ignored, Unlisted and UnusedColumns are the source's, as in source.Listing.
	Ignored, Unlisted int
	UnusedColumns     []string
	// Samples are the first few, in the order of the shards, and ClassCounts
	// the number of samples by class name. Both are as planned.
	Samples     []source.Item
	ClassCounts map[string]int
	// Problems lists every bad sample.
	Problems problem.List
	// Warnings stop nothing: splits share an image or a group, ids have changed, or a packed sample has.
	Warnings problem.List
}

// Pack checks every image and label of a source, and publishes them as a set in
// folder. It returns a Report in any case. If bad samples stop it, the error is
// the Report's Problems and the folder is as it was.
func Pack(ctx context.Context, from source.Source, folder string, options Options) (*Report, error) {
	plan, err := NewPlan(ctx, from, folder, options)
	if errors.Is(err, shard.ErrPending) && !options.DryRun {
		plan, err = planAfterCrash(ctx, from, folder, options)
	}
	if err != nil {
		return &Report{}, err
	}
	defer plan.Close()
	if options.DryRun {
		return plan.dryRun(ctx)
	}
	draft, err := plan.Begin(ctx)
	if err != nil {
		return plan.report(nil), err
	}
	defer draft.Close()
	written, err := plan.eachShard(ctx, draft)
	if err != nil {
		return plan.report(nil), err
	}
	return plan.Commit(ctx, draft, written)
}

// planAfterCrash first finishes publishing the set that is to be added to. If
// the stopped command was this one, its split is then there and nothing is left to add.
func planAfterCrash(ctx context.Context, from source.Source, folder string, options Options) (*Plan, error) {
	if err := shard.Settle(ctx, options.Store, folder); err != nil {
		return nil, err
	}
	options.Append = !options.Overwrite
	return NewPlan(ctx, from, folder, options)
}

// eachShard has several shards under way at once, since one is compressed and
// written on one goroutine. Without a draft it only rehearses them.
func (p *Plan) eachShard(ctx context.Context, draft *shard.Draft) ([]Written, error) {
	if p.options.Cluster != nil {
		return p.onCluster(ctx, draft)
	}
	written := make([]Written, p.Shards())
	return written, pool.Each(ctx, p.shardsAtOnce(), len(written), func(ctx context.Context, _, i int) (err error) {
		if draft == nil {
			written[i], err = p.rehearse(ctx, i)
		} else {
			written[i], err = p.WriteShard(ctx, draft.Stage, i)
		}
		return err
	})
}

// dryRun gives the Report a Manifest even if there are bad samples.
func (p *Plan) dryRun(ctx context.Context) (*Report, error) {
	written, err := p.eachShard(ctx, nil)
	if err != nil {
		return p.report(nil), err
	}
	report := p.report(written)
	report.Manifest, report.Records = p.manifest(written), recordsIn(written)
	if !p.options.grows() {
		switch old, _ := findSet(ctx, p.folder, p.options); {
		case old == nil:
		case p.options.Overwrite:
			report.Warnings = append(report.Warnings, p.changedIDs(old.Shards[0].Manifest, report.Manifest)...)
		default:
			report.Warnings = append(report.Warnings, problem.InFile(p.folder, shard.ErrExists))
		}
	}
	return report, p.judge(report, written)
}
