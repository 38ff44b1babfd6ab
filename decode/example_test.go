package decode_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// packDigits returns a new folder with the project's sample images as shards.
func packDigits(ctx context.Context) string {
	data, err := os.MkdirTemp("", "digits")
	if err == nil {
		_, err = encode.Pack(ctx, source.Folder("../examples/samples/digits", source.Options{LabelPattern: `^[^_]+`}), data, encode.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
	return data
}

func train(pixels []float32, shape []int, indices []int64, _ []int32) {
	fmt.Println(len(pixels), "values as", shape, "with", len(indices)/2, "characters")
}

func trainOn(ctx context.Context, data string) error {
	set, err := shard.Open(ctx, data, shard.Options{Split: "train"})
	if err != nil {
		return err
	}
	steps := transform.Pipeline{transform.Gray(), transform.Resize(150, 50, transform.Bilinear), transform.Unit()}
	loader, err := decode.NewLoader(ctx, set, decode.Options{BatchSize: 64, Seed: 1, Transform: steps})
	if err != nil {
		return err
	}
	for batch, err := range loader.Epochs(ctx, 2) {
		if err != nil {
			return err
		}
		train(batch.Images.Float32, batch.Images.Shape, batch.Sparse.Indices, batch.Sparse.Values)
		batch.Release() // Optional: lets the loader reuse the memory.
	}
	return nil
}

func Example() {
	data := packDigits(context.Background())
	err := trainOn(context.Background(), data)
	if os.RemoveAll(data); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 180000 values as [24 50 150 1] with 93 characters
	// 180000 values as [24 50 150 1] with 93 characters
}

// A state saved with the model lets another process go on after the same batch.
func ExampleBatch_State() {
	ctx := context.Background()
	data := packDigits(ctx)
	defer os.RemoveAll(data)
	firstBatch := func(resume *decode.State) *decode.Batch {
		set, err := shard.Open(ctx, data, shard.Options{})
		if err != nil {
			log.Fatal(err)
		}
		loader, err := decode.NewLoader(ctx, set, decode.Options{BatchSize: 2, Shuffle: decode.ShuffleGlobal, Resume: resume})
		if err != nil {
			log.Fatal(err)
		}
		for batch, err := range loader.Epochs(ctx, 1) {
			if err != nil {
				log.Fatal(err)
			}
			return batch
		}
		return nil
	}
	state := firstBatch(nil).State()
	fmt.Println("resuming after", state.Position, "samples, and then after", firstBatch(&state).State().Position)
	// Output: resuming after 2 samples, and then after 4
}
