package inspect_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

func Example() {
	ctx := context.Background()
	data, _ := os.MkdirTemp("", "digits")
	defer os.RemoveAll(data)
	_, err := encode.Pack(ctx, source.Folder("../examples/samples/digits", source.Options{LabelPattern: `^[^_]+`}), data, encode.Options{})
	if err != nil {
		log.Panic(err)
	}

	in, err := inspect.Open(ctx, data, shard.Options{})
	if err != nil {
		log.Panic(err)
	}
	summary, err := inspect.Describe(ctx, in, inspect.Options{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(summary.Records, summary.Images.Formats, summary.LabelLengths.Range())
	// Output: 24 map[PNG:24] 2 to 5
}
