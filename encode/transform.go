package encode

import (
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// transform replaces the sample's images with what the pipeline makes of them.
func (e *encoder) transform(s *source.Loaded) error {
	if e.pixels == nil {
		e.pixels = e.pipeline.NewWorker()
	}
	job := &e.job
	e.stored = e.stored[:0]
	for i := range s.Images {
		// The slices of a volume share a seed, and so their random choices.
		job.Encoded, job.Seed, job.Boxes = s.Images[i:i+1], mix.Pair(e.Seed, xxh3.Hash(s.Key)), job.Boxes[:0]
		for box := range boxesOn(&s.Sample, i) {
			job.Boxes = append(job.Boxes, transform.Box{X: box[0], Y: box[1], Width: box[2], Height: box[3]})
		}
		start, err := len(e.stored), e.pixels.Image(job)
		if err == nil {
			header, _ := codec.ReadHeader(s.Images[i])
			e.stored, err = e.files.AppendLike(e.stored, &job.Images[0], header, e.Quality)
		}
		if err != nil {
			return s.InImage(i, err)
		}
		s.Images[i] = e.stored[start:]
		moveBoxes(&s.Sample, i, job.Boxes)
	}
	return nil
}

// boxesOn yields the four numbers of each box on one slice.
func boxesOn(sample *schema.Sample, slice int) iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		for i := range len(sample.Boxes) / 4 {
			on := 0
			if len(sample.BoxSlices) > 0 {
				on = int(sample.BoxSlices[i])
			}
			if on == slice && !yield(sample.Boxes[4*i:4*i+4]) {
				return
			}
		}
	}
}

func moveBoxes(sample *schema.Sample, slice int, moved []transform.Box) {
	for box := range boxesOn(sample, slice) {
		box[0], box[1], box[2], box[3], moved = moved[0].X, moved[0].Y, moved[0].Width, moved[0].Height, moved[1:]
	}
}
