package transform_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"log"

	"github.com/tfshard/tfshard/transform"
)

func blackPNG(width, height int) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		log.Fatal(err)
	}
	return file.Bytes()
}

func Example() {
	pipeline, err := transform.Parse("gray,invert,resize=150x50:opencv,transpose,unit")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := transform.Compile(pipeline, transform.Options{})
	if err != nil {
		log.Fatal(err)
	}
	job := transform.Job{Encoded: [][]byte{blackPNG(200, 60)}}
	if err := plan.NewWorker().Run(&job); err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.Out.Shape, job.Out.Float32[:3])
	// Output: [150 50 1] [1 1 1]
}

func ExamplePipeline() {
	fmt.Println(transform.Pipeline{
		transform.RandomResizedCrop(224, 224, transform.CropOptions{Scale: transform.Range{Min: 0.5, Max: 1}}),
		transform.Flip(),
		transform.NormalizeImageNet(),
		transform.CHW(),
	})
	// Output: random-resized-crop=224:scale=0.5-1,flip,normalize=imagenet,chw
}

// stripe whitens one row, chosen at random.
type stripe struct{}

func (stripe) String() string      { return "stripe" }
func (stripe) Deterministic() bool { return false }

func (stripe) Apply(s *transform.Sample) error {
	y := s.Rand.IntN(s.Slices[0].Height)
	for _, slice := range s.Slices {
		row := slice.Row(y)
		for i := range row {
			row[i] = 255
		}
	}
	return nil
}

func ExampleStep() {
	plan, err := transform.Compile(transform.Pipeline{transform.Gray(), stripe{}}, transform.Options{})
	if err != nil {
		log.Fatal(err)
	}
	job := transform.Job{Encoded: [][]byte{blackPNG(2, 3)}, Seed: 1}
	if err := plan.NewWorker().Run(&job); err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Count(job.Out.Uint8, []byte{255}), "of", len(job.Out.Uint8), "pixels are white")
	// Output: 2 of 6 pixels are white
}
