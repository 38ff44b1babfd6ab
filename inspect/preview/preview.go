// Package preview shows samples as a model sees them, with their labels, boxes
// and masks: as a PNG contact sheet, or as one HTML page with the data set's charts.
package preview

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

// Options adjust Save. The zero value is a good default.
type Options struct {
	// Limit is the number of samples, 30 by default. Seed chooses them, and makes the random steps' draws.
	Limit int
	Seed  uint64
	// Draws is how often each sample is shown, side by side and with new draws of the random steps. The default is 1.
	// Each draw has a tile for each view, and the default Limit shrinks to keep the tiles near 30.
	Draws int
	// Size is about the height of a photo, 160 pixels by default. Wide images get the same area.
	Size int
	// Schema names the image and the label where no convention does.
	Schema schema.Options
	// Transform is applied as the loader applies it, without the steps that only scale or lay out a tensor.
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
	Tiles     []*tile
	Transform string

	tilesEach int // Of one sample.
}

// Problems lists the samples that could not be shown.
func (s *Sheet) Problems() (problems problem.List) {
	for tiles := range slices.Chunk(s.Tiles, s.tilesEach) {
		if i := slices.IndexFunc(tiles, func(t *tile) bool { return t.Err != nil }); i >= 0 {
			problems = append(problems, problem.Of(tiles[i].Err)...)
		}
	}
	return problems
}

// Keys lists the samples, each once.
func (s *Sheet) Keys() (keys []string) {
	for tiles := range slices.Chunk(s.Tiles, s.tilesEach) {
		keys = append(keys, tiles[0].Key)
	}
	return keys
}

// StartsRow reports whether a tile is the first of several that show one sample.
func (s *Sheet) StartsRow(tile int) bool { return s.tilesEach > 1 && tile%s.tilesEach == 0 }

func (o *Options) complete() error {
	const maxCount, minSize, maxSize, maxPixels = 1000, 16, 1000, 1 << 26
	o.Draws = min(max(o.Draws, 1), maxCount+1)
	each := o.Draws * len(o.Transform.Views())
	o.Limit, o.Size, o.Store = cmp.Or(o.Limit, max(30/each, 1)), cmp.Or(o.Size, 160), store.OrDefault(o.Store)
	if o.Limit < 1 || o.Limit > maxCount/each || o.Size < minSize || o.Size > maxSize || o.Limit*each*o.Size*o.Size > maxPixels {
		return problem.Optionf("a preview has 1 to %d tiles of size %d to %d, and up to 2^26 pixels in all", maxCount, minSize, maxSize)
	}
	_, err := transform.Compile(o.Transform.At(0), o.Decoding)
	return err
}

// signature stands near the start of every preview, so that a later one may replace it.
const signature = "tfshard preview"

// Save draws samples from all over the input, or the first ones of a stream, to a path
// that ends in .png or .html. A bad sample gets a tile that says so, unless all are bad.
func Save(ctx context.Context, in *inspect.Input, path string, options Options) (*Sheet, error) {
	name := strings.ToLower(path)
	isPage := strings.HasSuffix(name, ".html") || strings.HasSuffix(name, ".htm")
	if !isPage && !strings.HasSuffix(name, ".png") {
		return nil, problem.Optionf("a preview's name ends in .png or .html, and %s does not", address.Public(path))
	} else if err := cmp.Or(options.complete(), in.Err); err != nil {
		return nil, err
	} else if err := mayReplace(ctx, path, &options); err != nil {
		return nil, problem.InFile(path, err)
	}
	sheet, err := makeSheet(ctx, in, &options)
	if err != nil {
		return nil, err
	}
	var content []byte
	if isPage {
		content, err = sheet.html(ctx, in, &options)
	} else {
		content, err = sheet.png()
	}
	if err == nil {
		err = options.Store.MakeFolder(ctx, address.Dir(path))
	}
	if err == nil {
		err = fileio.Publish(ctx, options.Store, path, fileio.Bytes(content))
	}
	return sheet, err
}

func mayReplace(ctx context.Context, path string, options *Options) error {
	file, err := options.Store.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	head := make([]byte, 256)
	if n, _ := file.ReadAt(head, 0); n > 0 && !options.Overwrite && !bytes.Contains(head, []byte(signature)) {
		return problem.Errorf("it exists, and is no preview: choose another name, or pass {Options.Overwrite}")
	}
	return nil
}

func makeSheet(ctx context.Context, in *inspect.Input, options *Options) (*Sheet, error) {
	type task struct {
		records []input.Record // The one to show, and then those before it, for a mosaic.
		tiles   []*tile
	}
	views := options.Transform.Visible().Views()
	sheet := &Sheet{Transform: options.Transform.String(), tilesEach: options.Draws * len(views)}
	err := pool.Ordered[*task]{
		Workers: pool.Workers(options.Workers),
		Produce: func(ctx context.Context, submit func(*task) error) error {
			var recent []input.Record
			return choose(ctx, in, options, func(r input.Record) error {
				r.Payload = bytes.Clone(r.Payload)
				const partners = 3
				recent = append([]input.Record{r}, recent[:min(len(recent), partners)]...)
				return submit(&task{records: recent})
			})
		},
		Work: func(_ context.Context, _ int, t *task) {
			for i := range sheet.tilesEach {
				t.tiles = append(t.tiles, makeTile(t.records, views[i%len(views)], options.Seed+uint64(i)<<32, options))
			}
		},
		Consume: func(t *task) error {
			if sheet.Tiles = append(sheet.Tiles, t.tiles...); problem.KindOf(t.tiles[0].Err) == problem.Usage {
				return t.tiles[0].Err
			}
			return nil
		},
	}.Run(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(sheet.Tiles) == 0:
		return nil, problem.InFilef(in.Path, "there are no records")
	case !slices.ContainsFunc(sheet.Tiles, func(t *tile) bool { return t.Err == nil }):
		return nil, sheet.Tiles[0].Err
	}
	return sheet, nil
}

// choose visits a seeded choice of records, in their order.
func choose(ctx context.Context, in *inspect.Input, options *Options, visit func(input.Record) error) error {
	if in.Files[0].Shard == nil {
		return in.Files[0].Walk(ctx, nil, func(r input.Record) error {
			if err := visit(r); err != nil || r.Place.Record+1 < int64(options.Limit) {
				return err
			}
			return fs.SkipAll
		})
	}
	// Counting takes a scan where there is no manifest, so it is kept to some of the files.
	files, starts := in.Files, []int64{0}
	if files[0].Shard.Entry == nil {
		files = nil
		for _, i := range chooseNumbers(int64(len(in.Files)), options.Limit, options.Seed) {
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
	numbers := chooseNumbers(starts[len(files)], options.Limit, options.Seed)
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

// chooseNumbers returns up to count different numbers below n, sorted.
func chooseNumbers(n int64, count int, seed uint64) (numbers []int64) {
	for i := range min(n, int64(count)) {
		numbers = append(numbers, order.Permutation{N: n, Seed: seed}.At(i))
	}
	slices.Sort(numbers)
	return numbers
}
