package transform

import (
	"cmp"
	"math"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/codec/jpegenc"
	"github.com/tfshard/tfshard/internal/kernel"
)

var noiseStep = Definition{
	Usage: "noise=0.1 or noise=0-0.05", InGo: "Noise",
	Help: "torchvision's `GaussianNoise`: adds to each value a normal draw, with this deviation on the scale of 0 to 1.",
	New:  func(a *Arguments) Step { return Noise(a.Range(a.NextOr("0.1"), nil)) },
}

// Noise adds a normal draw to each value. Each sample draws its deviation, on the scale of 0 to 1, from a range.
func Noise(deviations Range) Step {
	step := noise.painting(deviations)
	step.random = true
	return step
}

var noise = &operation{name: "noise", limits: Range{0, 1}, paint: func(s *Sample, deviation float64) error {
	if s.image.view.colored { // Each channel gets its own draws.
		if err := s.image.settle(); err != nil {
			return err
		}
	}
	return s.image.repaint(func(dst, src *Image) { kernel.Noise(dst, src, float32(255*deviation), s.Rand) })
}}

var jpegStep = Definition{
	Usage: "jpeg=75 or jpeg=30-95", InGo: "JPEG",
	Help: "Adds the artefacts of JPEG at a quality from 1 to 100, or at a draw from a range of them.",
	New: func(a *Arguments) Step {
		r := a.amounts()
		return JPEG(a.Int(spellNumber(r.Min)), a.Int(spellNumber(r.Max)))
	},
}

// JPEG compresses and decompresses the image, at a quality that is drawn from least to most.
func JPEG(least, most int) Step {
	qualities := Range{float64(least), float64(most)}
	step := (&operation{name: "jpeg", limits: Range{1, 100}}).painting(qualities)
	step.paint = func(s *Sample) (err error) {
		quality := least
		if most > least {
			quality += s.Rand.IntN(most - least + 1)
		}
		return cmp.Or(s.image.repaint(func(dst, src *Image) { err = cmp.Or(err, s.recoder.recode(dst, src, quality)) }), err)
	}
	return step
}

// A recoder takes images through JPEG and back.
type recoder struct {
	encoder jpegenc.Encoder
	decoder codec.Decoder
	job     codec.Job
}

func (r *recoder) recode(dst, src *Image, quality int) error {
	file, err := r.encoder.Append(r.job.Data[:0], src, quality)
	if err != nil {
		return err
	}
	r.job, r.decoder.MaxPixels = codec.Job{Data: file, Gray: src.Channels == 1, Out: dst}, math.MaxInt32
	return r.decoder.Decode(&r.job)
}
