package decode_test

import (
	"context"
	"fmt"
	"image"
	"log"
	"os"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// frame stands for a camera or a generator.
func frame(n int) image.Image { return image.NewGray(image.Rect(0, 0, 40+n, 30)) }

var steps = transform.Pipeline{transform.Resize(32, 32, transform.Bilinear), transform.Unit(), transform.CHW()}

func ExampleNewSampleLoader() {
	ctx := context.Background()
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: sample.Label, Kind: "class"}, {Name: "weight", Kind: "floats", Count: 1}}
	load := func(_ context.Context, n int, into *sample.Sample) error {
		*into = *sample.New(fmt.Sprint("frame-", n), sample.NewImage(frame(n)), &sample.Class{ID: int64(n % 2)}, &sample.Floats{Values: []float32{0.5}})
		return nil
	}
	loader, err := decode.NewSampleLoader(ctx, spec, 100, load, decode.Options{BatchSize: 4, Transform: steps})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range loader.Epoch(ctx, 0) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Images.Shape, len(batch.Classes), sample.Elements[float32](batch.Array("weight")))
		break
	}
	// Output: [4 3 32 32] 4 [0.5 0.5 0.5 0.5]
}

func ExampleBatcher() {
	ctx := context.Background()
	upload, err := os.ReadFile("../examples/samples/digits/138_03.png")
	if err != nil {
		log.Fatal(err)
	}
	batcher, err := decode.NewBatcher(decode.Options{Transform: steps})
	if err != nil {
		log.Fatal(err)
	}
	batch, err := batcher.Batch(ctx, &sample.Image{Files: [][]byte{upload}}, sample.NewImage(frame(0)))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()
	fmt.Println(batch.Images.Shape, len(batch.Images.Float32))
	// Output: [2 3 32 32] 6144
}
