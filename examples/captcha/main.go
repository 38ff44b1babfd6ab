// Captcha makes the batches that captcha_trainer makes: its labels from file
// names, its numbering of characters, and its chain of image steps.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/examples/samples"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// Transparency is laid on white before the first step.
var chain = transform.Pipeline{
	transform.Gray(),
	transform.Threshold(127),
	transform.Median(3),
	transform.Gaussian(3),
	transform.Resize(150, 50, transform.OpenCV),
	transform.Transpose(),
	transform.Unit(),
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
	loader, err := newLoader(ctx, filepath.Join(folder, "captchas"), filepath.Join(folder, "data"))
	if err != nil {
		return err
	}
	fmt.Println("the model needs", loader.Encoder().Classes(), "classes, and the blank is", loader.Encoder().Blank())
	for batch, err := range loader.Epoch(ctx, 0) {
		if err != nil {
			return err
		}
		fmt.Println("images", batch.Images.Shape, "seq_lens", batch.SeqLens)
		fmt.Printf("%.0f%% ink\n", 100*ink(batch.Images.Float32))
		for row, ids := range batch.Sparse.Rows() {
			fmt.Println(batch.Keys[row], ids, loader.Encoder().Text(ids))
		}
		batch.Release()
	}
	return nil
}

func ink(pixels []float32) (share float64) {
	for _, pixel := range pixels {
		share += float64(1-pixel) / float64(len(pixels))
	}
	return share
}

func newLoader(ctx context.Context, images, data string) (*decode.Loader, error) {
	if _, err := encode.Pack(ctx, source.Folder(images, source.Options{LabelPattern: `.*?(?=_)`}), data, encode.Options{}); err != nil {
		return nil, err
	}
	set, err := shard.Open(ctx, data, shard.Options{})
	if err != nil {
		return nil, err
	}
	charset, err := label.ParseCharset("alphanumeric-lower", label.Options{Numbering: label.CaptchaTrainer, Case: label.LowerCase})
	if err != nil {
		return nil, err
	}
	return decode.NewLoader(ctx, set, decode.Options{
		Transform: chain,
		Encoder:   charset,
		// If the model makes a time step of every 8 pixels, a label too long for CTC is an error here.
		WidthReduction: 8,
	})
}
