package preview_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/preview"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

func Example() {
	ctx := context.Background()
	data, _ := os.MkdirTemp("", "captchas")
	defer os.RemoveAll(data)
	if _, err := encode.Pack(ctx, source.Folder("../../examples/samples/captchas", source.Options{LabelPattern: `^[^_]+`}), data, encode.Options{}); err != nil {
		log.Panic(err)
	}

	in, err := inspect.Open(ctx, data, shard.Options{})
	if err != nil {
		log.Panic(err)
	}
	steps := transform.Pipeline{transform.Gray(), transform.Median(3), transform.Resize(150, 50, transform.Bilinear)}
	sheet, err := preview.Save(ctx, in, filepath.Join(data, "sheet.png"), preview.Options{Transform: steps})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(len(sheet.Tiles), "tiles:", sheet.Tiles[0].Detail)
	// Output: 4 tiles: train, 150x50
}
