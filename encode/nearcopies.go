package encode

import (
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/likeness"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// tieNearCopies ties the samples whose pictures are edits of one another. A new one that
// is like a repeat, which is a sample that the base has already, goes to that one's split.
func (d *division) tieNearCopies(ctx context.Context, repeats []source.Item) error {
	hasImage := slices.ContainsFunc(d.format.spec, func(f sample.Field) bool { return f.Kind == "image" })
	if to := d.target; len(to.Shares) < 2 || to.AllowOverlap || !hasImage || len(d.items) == 0 {
		return nil
	}
	all := slices.Clip(d.items)
	for i := range repeats {
		all = append(all, &repeats[i])
	}
	groups, err := d.nearCopies(ctx, all)
	for _, group := range groups {
		first := int32(group[0])
		for _, n := range group[1:] {
			if n < int64(len(d.items)) {
				d.table.Tie(first, int32(n))
			} else if int(first) < len(d.items) {
				d.table.Bind(first, d.number(all[n].Split))
			}
		}
	}
	return err
}

// nearCopies groups the numbers of items. Those that cannot be read are left for packing to report.
func (c *crew) nearCopies(ctx context.Context, items []*source.Item) ([][]int64, error) {
	finder, err := likeness.NewFinder()
	if err != nil {
		return nil, err
	}
	defer finder.Close()
	prints := make([]likeness.Print, min(len(items), 8192))
	for part := range slices.Chunk(items, len(prints)) {
		err := c.each(ctx, len(part), func(ctx context.Context, p *packer, i int) error {
			defer p.viewer.Close()
			p.viewer.Decoder.MaxPixels = p.Decoding.MaxPixels
			if p.loadQuickly(ctx, part[i]) != nil || p.viewer.Print(p.spec, &p.sample, &prints[i]) != nil {
				prints[i] = likeness.Print{}
			}
			return nil
		})
		for i := 0; i < len(part) && err == nil; i++ {
			err = finder.Add(&prints[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return finder.Groups(ctx, c.format.Workers)
}
