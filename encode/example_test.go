package encode_test

import (
	"context"
	"fmt"
	"image"
	"log"
	"os"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/sample"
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

func ExampleNewWriter() {
	folder, err := os.MkdirTemp("", "frames")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	if err := writeFrames(context.Background(), folder); err != nil {
		fmt.Println(err)
	}
	// Output: 100 samples of [dark light]
}

func writeFrames(ctx context.Context, folder string) error {
	spec := sample.Spec{
		{Name: "image", Kind: "image"},
		{Name: "label", Kind: "class"},
		{Name: "exposure", Kind: "floats", Count: 1},
	}
	writer, err := encode.NewWriter(ctx, folder, spec, encode.Options{})
	if err != nil {
		return err
	}
	defer writer.Close()

	for n := range 100 {
		frame, class, exposure := capture(n)
		err := writer.Add(sample.New(fmt.Sprint("frame-", n),
			sample.NewImage(frame),
			&sample.Class{Name: []byte(class)},
			&sample.Floats{Values: []float32{exposure}},
		))
		if err != nil {
			return err
		}
	}
	report, err := writer.Commit()
	if err != nil {
		return err
	}
	fmt.Println(report.Records, "samples of", report.Manifest.Classes)
	return nil
}

// capture stands for a camera.
func capture(n int) (frame image.Image, class string, exposure float32) {
	gray := image.NewGray(image.Rect(0, 0, 32, 32))
	for i := range gray.Pix {
		gray.Pix[i] = uint8(250 - 2*n)
	}
	if class = "light"; n >= 60 {
		class = "dark"
	}
	return gray, class, 1 / float32(n+1)
}
