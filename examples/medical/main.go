// Medical makes the batches that Sybil trains on: CT volumes from DICOM slices,
// in a lung window, with masks of their annotations, through a cache.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/examples/samples"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

const side, depth = 256, 5

// The cache keeps what the first two steps give. A volume's slices and masks all turn alike.
var steps = transform.Pipeline{
	transform.Window(-600, 1500),
	transform.Resize(side, side, transform.OpenCV),
	transform.RandomRotate(transform.Range{Min: -20, Max: 20}, 0.5, transform.WarpOptions{}),
	transform.NormalizeLevels([]float64{128.1722}, []float64{87.1849}),
	transform.CHW(),
}

// The table has a row for each slice, with a box where the slice shows a nodule.
var layout = source.Options{
	Table: "slices.csv", LabelKind: schema.Class,
	VolumeColumn: "scan", SliceColumn: "position",
	Boxes: []string{"x", "y", "width", "height"},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	folder, err := samples.Unpack()
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	loader, err := newLoader(ctx, folder)
	if err != nil {
		return err
	}
	for epoch := range 2 {
		for batch, err := range loader.Epoch(ctx, epoch) {
			if err != nil {
				return err
			}
			fmt.Println("epoch", epoch, "images", batch.Images.Shape, "masks", batch.Masks.Shape)
			fmt.Printf("  values from %.2f to %.2f\n", slices.Min(batch.Images.Float32), slices.Max(batch.Images.Float32))
			for row, key := range batch.Keys {
				fmt.Printf("  scan %s: %s, %d slices, masks on %v\n",
					key, loader.Classes()[batch.Classes[row]], batch.Depths[row], annotated(batch, row))
			}
			batch.Release()
		}
		fmt.Println("cache hits so far:", loader.Stats().CacheHits)
	}
	return nil
}

func newLoader(ctx context.Context, folder string) (*decode.Loader, error) {
	data := filepath.Join(folder, "data")
	if _, err := encode.Pack(ctx, source.Folder(filepath.Join(folder, "scans"), layout), data, encode.Options{}); err != nil {
		return nil, err
	}
	set, err := shard.Open(ctx, data, shard.Options{})
	if err != nil {
		return nil, err
	}
	return decode.NewLoader(ctx, set, decode.Options{
		Transform: steps,
		Decoding:  transform.Options{Depth: depth, Masks: true},
		Cache:     decode.CacheOptions{Folder: filepath.Join(folder, "cache")},
	})
}

// annotated lists the slices of one volume whose masks are not blank.
func annotated(batch *decode.Batch, row int) (found []int) {
	for slice := range depth {
		if mask := batch.Masks.Float32[(row*depth+slice)*side*side:][:side*side]; slices.Max(mask) > 0 {
			found = append(found, slice)
		}
	}
	return found
}
