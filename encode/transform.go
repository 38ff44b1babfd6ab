package encode

import (
	"cmp"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/mix"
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
			}
		}
		jobs = jobs[len(s.Images):]
	}
}
