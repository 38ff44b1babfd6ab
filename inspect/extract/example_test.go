package extract_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/extract"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "captchas")
	defer os.RemoveAll(folder)
	data, images := filepath.Join(folder, "data"), filepath.Join(folder, "images")
	if _, err := encode.Pack(ctx, source.Folder("../../examples/samples/captchas", source.Options{LabelPattern: `^[^_]+`}), data, encode.Options{}); err != nil {
		log.Panic(err)
	}

	in, err := inspect.Open(ctx, data, shard.Options{})
	if err == nil {
		_, err = extract.Run(ctx, in, images, extract.Options{})
	}
	if err != nil {
		log.Panic(err)
	}
	table, _ := os.ReadFile(filepath.Join(images, "labels.csv"))
	fmt.Print(string(table))
	// Output:
	// path,label,split
	// 7Kp2_00.png,7Kp2,train
	// Hx40b_02.png,Hx40b,train
	// aa93_01.png,aa93,train
	// m8Z1_03.png,m8Z1,train
}
