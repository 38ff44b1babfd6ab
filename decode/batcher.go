package decode

import (
	"context"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// Batcher turns images in memory into batches, as a Loader with the same options would. It is for
// serving a model with the pipeline that it was trained on. It is safe for concurrent use.
type Batcher struct{ line *line }

// NewBatcher returns a Batcher. Of the options, those about order, labels, features and the cache do not apply.
func NewBatcher(options Options) (*Batcher, error) {
	options = Options{
		Transform: options.Transform, Decoding: options.Decoding, Pad: options.Pad, PadValue: options.PadValue, PadStride: options.PadStride,
		Seed: options.Seed, BatchSize: options.BatchSize, SkipBad: options.SkipBad, Workers: options.Workers, Allocator: options.Allocator,
	}
	if err := options.complete(); err != nil {
		return nil, err
	}
	spec := sample.Spec{{Name: "image", Kind: "image"}}
	line, err := newLine(dataset{input: &sampleInput{blame: blameNumber}, spec: spec}, &options)
	if err != nil {
		return nil, err
	} else if line.partners != nil {
		return nil, problem.Optionf("a mosaic draws on a whole data set, so it needs a Loader")
	}
	return &Batcher{line}, nil
}

// Batch makes one batch of the images, which it only reads. Each one's key is its position, counted from 0.
func (b *Batcher) Batch(ctx context.Context, images ...*sample.Image) (*Batch, error) {
	j := b.line.jobs.new(place{})
	j.items = resize(j.items, len(images))
	for i, picture := range images {
		if picture == nil {
			return nil, problem.Optionf("image %d is nil", i)
		}
		j.items[i].setNumber(0, int64(i))
		j.items[i].sample, j.items[i].loaded = sample.New("", picture), true
	}
	return b.line.one(ctx, j)
}
