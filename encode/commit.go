package encode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// Begin locks the folder and makes its stage. The caller closes the Draft.
func (p *Plan) Begin(ctx context.Context, folder string) (*shard.Draft, error) {
	draft, err := shard.Begin(ctx, folder, shard.DraftOptions{Overwrite: p.options.Overwrite, Store: p.options.Store})
	if err != nil {
		return nil, err
	}
	if err := draft.Claim(ctx, p.splits(func(i int) shard.Entry { return shard.Entry{Name: p.shards[i].name} })); err != nil {
		draft.Close()
		return nil, err
	}
	return draft, nil
}

// Commit publishes the shards, given what WriteShard returned for each. It returns a Report in any case.
func (p *Plan) Commit(ctx context.Context, draft *shard.Draft, written []Written) (*Report, error) {
	report := &Report{Ignored: p.listing.Ignored, Problems: slices.Clone(p.listing.Problems)}
	var records int64
	for _, w := range written {
		records, report.Problems = records+w.Entry.Records, append(report.Problems, w.Problems...)
	}
	slices.SortStableFunc(report.Problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	if len(report.Problems) > 0 && (!p.options.SkipBad || records == 0) {
		return report, report.Problems
	}
	if records == 0 {
		return report, problem.InFilef(p.listing.Path(), "there are no samples")
	}
	manifest := p.manifest(written)
	if err := draft.Commit(ctx, manifest); err != nil {
		return report, err
	}
	report.Manifest, report.Records = manifest, records
	return report, nil
}

func (p *Plan) manifest(written []Written) *shard.Manifest {
	names := schema.Default()
	manifest := &shard.Manifest{
		Features:  map[string]string{names.Image: proto.Bytes.String(), names.Key: proto.Bytes.String()},
		Classes:   p.listing.Classes,
		Charset:   p.listing.Characters(),
		Transform: p.options.Transform.String(),
		Splits:    p.splits(func(i int) shard.Entry { return written[i].Entry }),
	}
	switch p.listing.LabelKind {
	case schema.Text:
		manifest.Features[names.Label] = proto.Bytes.String()
	case schema.Class:
		manifest.Features[names.Label] = proto.Int64.String()
	}
	if p.options.Charset != nil {
		manifest.Charset = p.options.Charset.Symbols()
	}
	return manifest
}
