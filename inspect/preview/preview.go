// Package preview shows samples as a model sees them, with their labels, boxes
// and masks: as a PNG contact sheet, or as one HTML page with the data set's charts.
package preview

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image"
	"slices"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

// The defaults of Options.
const (
	DefaultLimit = 30
	DefaultSize  = 160
)

// Options adjust Make and Save. The zero value is a good default.
type Options struct {
	// Limit is the number of samples. Seed chooses them, and makes the random steps' draws.
	Limit int
	Seed  uint64
	// Size is about the height of a photo, in pixels. Wide images get the same area.
	Size int
	// Schema names the image and the label where no convention does.
	Schema schema.Options
	// Transform is applied as the loader applies it, but for the steps that only scale or lay out a tensor.
	Transform transform.Pipeline
	// Decoding is as for the loader. With Masks, the mask that boxes make is drawn too.
	Decoding transform.Options

	// Overwrite lets Save replace a file that is no preview.
	Overwrite bool
	// Store holds what Save writes. The default is the local disk.
	Store store.Store
	// Workers defaults to the number of cores.
	Workers int
}

// Sheet is the samples that are shown.
type Sheet struct {
	Tiles     []*Tile
	Transform string
}

// Tile is one sample, or the one slice of a volume that has the most boxes, or else its middle.
type Tile struct {
	Key, Label string
	// Detail gives the split, the size after the transform, and the slice.
	Detail string
	// Image is scaled for viewing, and has the masks laid over it.
	Image *image.RGBA
	Boxes []Box
	// Err says why the Image is blank.
	Err error
}

// Box is a box after the transform, in fractions of its Tile's image.
type Box struct {
	transform.Box
	Class int64
	Name  string
}

// Problems lists the samples that could not be shown.
func (s *Sheet) Problems() (problems problem.List) {
	for _, tile := range s.Tiles {
		problems = append(problems, problem.Of(tile.Err)...)
	}
	return problems
}

func (o *Options) complete() error {
	const maxCount, minSize, maxSize, maxPixels = 1000, 16, 1000, 1 << 26
	o.Limit, o.Size, o.Store = cmp.Or(o.Limit, DefaultLimit), cmp.Or(o.Size, DefaultSize), store.OrDefault(o.Store)
	if o.Limit < 1 || o.Limit > maxCount || o.Size < minSize || o.Size > maxSize || o.Limit*o.Size*o.Size > maxPixels {
		return problem.Optionf("a preview has 1 to %d samples of size %d to %d, and up to 2^26 pixels in all", maxCount, minSize, maxSize)
	}
	_, err := transform.Compile(o.Transform, o.Decoding)
	return err
}

// Make draws samples from all over the input, or the first ones of a stream.
// A bad sample gets a Tile that says so, unless all are bad.
func Make(ctx context.Context, in *inspect.Input, options Options) (*Sheet, error) {
	if err := cmp.Or(options.complete(), in.Err()); err != nil {
		return nil, err
	}
	type task struct {
		inspect.Record
		tile Tile
	}
	sheet := &Sheet{Transform: options.Transform.String()}
	err := pool.Ordered[*task]{
		Workers: pool.Workers(options.Workers),
		Produce: func(ctx context.Context, submit func(*task) error) error {
			return choose(ctx, in, &options, func(r inspect.Record) error {
				r.Payload = bytes.Clone(r.Payload)
				return submit(&task{Record: r})
			})
		},
		Work: func(_ context.Context, _ int, t *task) { t.tile = makeTile(t.Record, &options) },
		Consume: func(t *task) error {
			if _, wrongCall := errors.AsType[*problem.OptionError](t.tile.Err); wrongCall {
				return t.tile.Err
			}
			sheet.Tiles = append(sheet.Tiles, new(t.tile))
			return nil
		},
	}.Run(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(sheet.Tiles) == 0:
		return nil, problem.InFilef(in.Path, "there are no records")
	case len(sheet.Problems()) == len(sheet.Tiles):
		return nil, sheet.Tiles[0].Err
	}
	return sheet, nil
}

// choose visits a seeded choice of records, in their order.
func choose(ctx context.Context, in *inspect.Input, options *Options, visit func(inspect.Record) error) error {
	if in.Files[0].Shard == nil {
		return in.Files[0].Pick(ctx, draw(int64(options.Limit), options.Limit, 0), visit)
	}
	// Counting takes a scan where there is no manifest, so it is kept to some of the files.
	files, starts := in.Files, []int64{0}
	if files[0].Shard.Entry == nil {
		files = nil
		for _, i := range draw(int64(len(in.Files)), options.Limit, options.Seed) {
			files = append(files, in.Files[i])
		}
	}
	for i, file := range files {
		count, err := file.Shard.Len(ctx)
		if err != nil {
			return err
		}
		starts = append(starts, starts[i]+count)
	}
	numbers := draw(starts[len(files)], options.Limit, options.Seed)
	for i, file := range files {
		var within []int64
		for ; len(numbers) > 0 && numbers[0] < starts[i+1]; numbers = numbers[1:] {
			within = append(within, numbers[0]-starts[i])
		}
		if err := file.Pick(ctx, within, visit); err != nil {
			return err
		}
	}
	return nil
}

// draw returns up to count different numbers below n, sorted.
func draw(n int64, count int, seed uint64) (numbers []int64) {
	for i := range min(n, int64(count)) {
		numbers = append(numbers, order.Permutation{N: n, Seed: seed}.At(i))
	}
	slices.Sort(numbers)
	return numbers
}
