package encode

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/source"
)

// surveying is the step whose tasks each survey a source.Part.
type surveying struct {
	Settings settings
	Asked    questions
}

// surveyOnCluster is surveyAll on other machines.
func (p *plan) surveyOnCluster(ctx context.Context, items iter.Seq[*source.Item], asked questions, note func(*source.Item, *finding) error) error {
	const partLength = 2048 // A finding has up to 2 kB.
	sent, err := p.target.settings()
	if err != nil {
		return err
	}
	all := p.items.Like()
	defer all.Close()
	for item := range items {
		all.Append(*item)
	}
	err = runStep(ctx, p.target.Cluster, &surveying{sent, asked}, (all.Len()+partLength-1)/partLength,
		func(i int) (*source.Part, error) {
			first := i * partLength
			return p.partOf(all, min(partLength, all.Len()-first), func(n int) int { return first + n })
		},
		func(i int, found *[]finding) (err error) {
			for n := 0; n < len(*found) && err == nil; n++ {
				err = note(new(all.At(i*partLength+n)), &(*found)[n])
			}
			return err
		})
	return cmp.Or(all.Err(), err)
}

func (s *surveying) do(ctx context.Context, worker cluster.Worker, task []byte) (any, error) {
	r := reading[[]finding]{part: new(source.Part), question: s.Asked, read: func(c *crew) ([]finding, bool, error) {
		found := make([]finding, len(c.listing.Items))
		err := c.survey(ctx, c.listing.Items, s.Asked, found)
		return found, !slices.ContainsFunc(found, func(f finding) bool { return mayPass(f.Fault) }), err
	}}
	if err := wire.Unmarshal(task, r.part); err != nil {
		return nil, err
	}
	found, _, err := r.do(ctx, worker, s.Settings)
	return found, err
}
