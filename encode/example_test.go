package encode_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/source"
)

func ExamplePack() {
	folder, err := os.MkdirTemp("", "digits")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	digits := source.At("../examples/samples/digits", source.Options{LabelPattern: `^[^_]+`})
	report, err := encode.Pack(context.Background(), digits, folder, encode.Options{Shares: encode.Shares{"train": 0.75, "test": 0.25}})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, split := range report.Manifest.Splits {
		fmt.Println(split.Shards[0].Name, split.Records())
	}
	fmt.Println(report.Manifest.Charset)
	// Output:
	// test-00000-of-00001.tfrecord 6
	// train-00000-of-00001.tfrecord 18
	// [0 1 2 3 4 5 6 7 8 9]
}
