package encode

import (
	"cmp"
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/transform"
)

// transform replaces each sound sample's images with what the pipeline makes of them.
func (p *packer) transform() {
	if p.pixels == nil {
		p.pixels = p.pipeline.NewWorker()
	}
	count := 0
	for _, s := range p.sound {
		for i := range s.Images {
			if count == len(p.jobs) {
				p.jobs = append(p.jobs, transform.Job{})
			}
			// The slices of a volume share a seed, and so their random choices.
			p.jobs[count].Encoded, p.jobs[count].Seed = s.Images[i:i+1], mix.Pair(p.options.Seed, xxh3.Hash(s.Key))
			p.jobs[count].Boxes = p.jobs[count].Boxes[:0]
			for box := range boxesOn(&s.Sample, i) {
				p.jobs[count].Boxes = append(p.jobs[count].Boxes, transform.Box{X: box[0], Y: box[1], Width: box[2], Height: box[3]})
			}
			count++
		}
	}
	p.pixels.Images(p.jobs[:count])

	jobs := p.jobs
	for _, s := range p.sound {
		s.stored = s.stored[:0]
		for i := range s.Images {
			if s.err = cmp.Or(s.err, jobs[i].Err); s.err == nil {
				start := len(s.stored)
				s.stored, s.err = p.encoder.Append(s.stored, &jobs[i].Image, codec.Sniff(s.Images[i]), p.options.Quality)
				s.Images[i] = s.stored[min(start, len(s.stored)):]
				moveBoxes(&s.Sample, i, jobs[i].Boxes)
			}
		}
		if s.err == nil && len(p.base.samples) > 0 { // Of the set's samples, only the stored images are known.
			s.digest = digestOf(s.Images)
		}
		jobs = jobs[len(s.Images):]
	}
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
