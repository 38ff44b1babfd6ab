// Package encode packs the samples of a source into shards.
//
// Pack takes three steps, which a cluster can take as well: NewPlan, WriteShard
// for each shard on its own, and Commit. The shards depend on the source's
// content and the options alone.
package encode

import (
	"context"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// Report is what Pack did.
type Report struct {
	// Manifest describes the published set. It is nil if nothing was published.
	Manifest *shard.Manifest
	Records  int64 // Those that were published.
	// Ignored counts the source's files and folders that are not samples.
	Ignored int
	// Problems lists every bad sample.
	Problems problem.List
}

// Pack checks every image and label of a source, and publishes them as a set in
// folder. It returns a Report in any case. If bad samples stop it, the error is
// the Report's Problems and the folder is as it was.
func Pack(ctx context.Context, from source.Source, folder string, options Options) (*Report, error) {
	plan, err := NewPlan(ctx, from, options)
	if err != nil {
		return &Report{}, err
	}
	draft, err := plan.Begin(ctx, folder)
	if err != nil {
		return &Report{Ignored: plan.listing.Ignored}, err
	}
	defer draft.Close()

	// A shard is compressed and written on one goroutine, so several are under way at once.
	written := make([]Written, plan.Shards())
	err = pool.Each(ctx, plan.shardsAtOnce(), len(written), func(ctx context.Context, _, i int) (err error) {
		written[i], err = plan.WriteShard(ctx, draft.Stage, i)
		return err
	})
	if err != nil {
		return &Report{Ignored: plan.listing.Ignored}, err
	}
	return plan.Commit(ctx, draft, written)
}
