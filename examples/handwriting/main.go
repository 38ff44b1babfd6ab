// Handwriting makes batches for text-recognizer's models, straight from files:
// augmented lines padded to one width, and dense targets in EMNIST's numbering.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/examples/samples"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// Once a line is inverted its paper is 0, which the contrast step and the padding agree with.
const augment = "gray,jitter,random-affine=degrees=2:shear=10:fill=white,resize-height=28,invert,contrast,unit,chw"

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
	loader, err := newLoader(ctx, filepath.Join(folder, "lines"))
	if err != nil {
		return err
	}
	tokens := loader.Encoder().Tokens()
	fmt.Println("pad", tokens.Pad, "start", tokens.Start, "end", tokens.End)

	// Each epoch stretches the lines anew.
	for batch, err := range loader.Epochs(ctx, 2) {
		if err != nil {
			return err
		}
		fmt.Println("epoch", batch.Epoch, "images", batch.Images.Shape, "widths", batch.SeqLens)
		fmt.Printf("  %q\n  %v\n", batch.Texts[0], batch.Dense.Values[:batch.Dense.Shape[1]])
		batch.Release()
	}
	return nil
}

func newLoader(ctx context.Context, lines string) (*decode.Loader, error) {
	listing, err := source.Folder(lines, source.Options{LabelFile: ".txt"}).List(ctx)
	if err != nil {
		return nil, err
	}
	steps, err := transform.Parse(augment)
	if err != nil {
		return nil, err
	}
	charset, err := label.ParseCharset("emnist", label.Options{Numbering: label.TextRecognizer, Start: "<sos>", End: "<eos>"})
	if err != nil {
		return nil, err
	}
	return decode.NewSourceLoader(ctx, listing, "", decode.Options{
		Transform: steps, Pad: true,
		Encoder: charset, Dense: true, DenseLength: 24,
	})
}
