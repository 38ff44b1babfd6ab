// Quickstart packs a few sample images, verifies the shards, and prints a batch.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/examples/samples"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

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
	data := filepath.Join(folder, "data")

	// A file's label is its name up to the first underscore.
	images := source.Folder(filepath.Join(folder, "digits"), source.Options{LabelPattern: `^[^_]+`})
	packed, err := encode.Pack(ctx, images, data, encode.Options{Shards: 2})
	if err != nil {
		return err
	}
	fmt.Println("packed", packed.Records, "images, with the charset", packed.Manifest.Charset)

	verified, err := check.Verify(ctx, []string{data}, check.Options{Deep: true})
	if err != nil {
		return err
	}
	fmt.Println("verified", verified.Records, "records in", len(verified.Shards), "shards")

	set, err := shard.Open(ctx, data, shard.Options{})
	if err != nil {
		return err
	}
	loader, err := decode.NewLoader(ctx, set, decode.Options{
		BatchSize: 3,
		Transform: transform.Pipeline{transform.Gray(), transform.Resize(112, 32, transform.Bilinear), transform.Transpose(), transform.Unit()},
	})
	if err != nil {
		return err
	}
	for batch, err := range loader.Epoch(ctx, 0) {
		if err != nil {
			return err
		}
		fmt.Println("the first batch:")
		fmt.Println("  keys    ", batch.Keys)
		fmt.Println("  images  ", batch.Images.Shape, "float32")
		fmt.Println("  texts   ", batch.Texts)
		fmt.Println("  indices ", batch.Sparse.Indices)
		fmt.Println("  values  ", batch.Sparse.Values)
		fmt.Println("  shape   ", batch.Sparse.Shape)
		fmt.Println("  seq_lens", batch.SeqLens)
		break
	}
	return nil
}
