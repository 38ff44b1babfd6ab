package encode

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// Begin locks the folder and makes its stage. The caller closes the Draft.
func (p *Plan) Begin(ctx context.Context) (*shard.Draft, error) {
	draft, err := shard.Begin(ctx, p.folder, shard.DraftOptions{Overwrite: p.options.Overwrite || p.options.grows(), Job: p.settings(), Store: p.options.Store})
	if err != nil {
		return nil, err
	}
	if p.options.grows() && !reflect.DeepEqual(draft.Previous, p.base.manifest) {
		err = problem.InFile(p.folder, errors.New("another writer has just changed the data set: run the command again"))
	} else {
		err = draft.Claim(ctx, p.splits(func(i int) shard.Entry { return shard.Entry{Name: p.shards[i].name} }))
	}
	if err != nil {
		draft.Close()
		return nil, err
	}
	return draft, nil
}

// Commit publishes the shards, given what WriteShard returned for each. It returns a Report in any case.
func (p *Plan) Commit(ctx context.Context, draft *shard.Draft, written []Written) (*Report, error) {
	report := p.report(written)
	if err := p.judge(report, written); err != nil {
		return report, err
	}
	if recordsIn(written) == 0 { // An append that has nothing new.
		report.Manifest = p.base.manifest
		return report, nil
	}
	manifest := p.manifest(written)
	if err := draft.Commit(ctx, manifest); err != nil {
		return report, err
	}
	report.Manifest, report.Records = manifest, recordsIn(written)
	report.Warnings = append(report.Warnings, p.changedIDs(draft.Previous, manifest)...)
	return report, nil
}

func recordsIn(written []Written) (records int64) {
	for _, w := range written {
		records += w.Entry.Records
	}
	return records
}

// judge returns what stands in the way of publishing.
func (p *Plan) judge(report *Report, written []Written) error {
	empty := recordsIn(written) == 0 && p.repeated == 0
	if len(report.Problems) > 0 && (!p.options.SkipBad || empty) {
		return report.Problems
	} else if empty {
		return problem.InFilef(p.listing.Path(), "there are no samples")
	}
	return nil
}

// report tells all but what is published.
func (p *Plan) report(written []Written) *Report {
	const shown = 5
	report := &Report{
		Repeated: p.repeated, Ignored: p.listing.Ignored, Unlisted: p.listing.Unlisted, UnusedColumns: p.listing.UnusedColumns,
		ClassCounts: map[string]int{}, Warnings: slices.Clone(p.warnings),
	}
	for i := 0; i < len(p.listing.Items) && p.listing.LabelKind == schema.Class; i++ {
		report.ClassCounts[p.listing.Items[i].Label]++
	}
	for _, planned := range p.shards {
		for _, item := range planned.items[:min(len(planned.items), shown-len(report.Samples))] {
			report.Samples = append(report.Samples, *item)
		}
	}
	if written == nil {
		return report
	}
	report.Problems = slices.Clone(p.listing.Problems)
	for _, w := range written {
		if report.Problems = append(report.Problems, w.Problems...); w.Reused {
			report.Reused++
		}
	}
	slices.SortStableFunc(report.Problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	report.Warnings = append(report.Warnings, p.overlaps(written)...)
	return report
}

func (p *Plan) manifest(written []Written) *shard.Manifest {
	return &shard.Manifest{
		Features:       p.features(),
		Classes:        p.listing.Classes(),
		FeatureClasses: p.listing.FeatureClasses(),
		Charset:        p.charset,
		Schema:         string(p.options.Schema),
		Transform:      p.options.Transform.String(),
		Splits:         p.splits(func(i int) shard.Entry { return written[i].Entry }),
	}
}
