package transform

import (
	"cmp"
	"errors"
	"image"
	"math"
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var eraseStep = Definition{
	Usage: "erase=0.1 or erase=0.25:scale=0.02-0.33:ratio=0.3-3.3:noise", InGo: "Erase",
	Help: "torchvision's `RandomErasing`, with that chance. `scale` is the part's share of the area, and `ratio` its height over " +
		"its width; these are the defaults. The part becomes 0, or `fill`, or with `noise` standard normal draws. It may follow `normalize`.",
	New: func(a *Arguments) Step {
		options := EraseOptions{a.positiveRange("scale", usualErasedScale), a.positiveRange("ratio", usualErasedRatio), a.fill("black"), a.Flag("noise")}
		return Erase(a.Number(a.NextOr("0.5")), options)
	},
}

var usualErasedScale, usualErasedRatio = Range{0.02, 0.33}, Range{0.3, 3.3}

// EraseOptions are the choices of [Erase]. The zero value gives torchvision's.
type EraseOptions struct {
	Scale Range   // The part's share of the image's area. Zero means 0.02 to 0.33.
	Ratio Range   // The part's height over its width. Zero means 0.3 to 3.3.
	Fill  float64 // On the scale that the values have at this step.
	Noise bool    // Fills with draws from the standard normal distribution, as timm does after [Normalize].
}

// Erase blanks a random rectangle in a share of the samples, as torchvision's RandomErasing does. Annotations stay.
func Erase(chance float64, o EraseOptions) Step {
	o.Scale, o.Ratio = cmp.Or(o.Scale, usualErasedScale), cmp.Or(o.Ratio, usualErasedRatio)
	step := &builtin{anyChannels: true, plan: o.check, paint: o.erase}
	step.require(o.Scale.within(0, 1), "scale must be a rising range within 0-1").
		require(o.Ratio.within(0.001, 1000), "ratio must be a rising range within 0.001-1000").
		require(finite(o.Fill) && (!o.Noise || o.Fill == 0), "give a finite fill or noise, and not both")
	return chanceFirst("erase", chance, step, option("scale=", o.Scale, usualErasedScale), option("ratio=", o.Ratio, usualErasedRatio),
		spellFill(o.Fill, Black), map[bool]string{true: "noise"}[o.Noise])
}

func (o *EraseOptions) check(f *form) error {
	if f.stage == shades && (o.Fill < Black || o.Fill > White) {
		return errors.New("the fill of 8-bit pixels must be from 0 to 255")
	}
	return nil
}

// part draws the rectangle, which is empty if ten tries are all too large.
func (o *EraseOptions) part(whole image.Point, random *rand.Rand) image.Rectangle {
	logRatio := Range{math.Log(o.Ratio.Min), math.Log(o.Ratio.Max)}
	for range 10 {
		area, aspect := float64(whole.X*whole.Y)*o.Scale.draw(random), math.Exp(logRatio.draw(random))
		size := image.Pt(int(math.RoundToEven(math.Sqrt(area/aspect))), int(math.RoundToEven(math.Sqrt(area*aspect))))
		if size.X < whole.X && size.Y < whole.Y {
			return placeAtRandom(random, size, whole)
		}
	}
	return image.Rectangle{}
}

// A patch is a part of the image that has yet to be erased.
type patch struct {
	image.Rectangle
	*EraseOptions
}

// erase leaves the patch pending if the scaling is, so that both go straight to the tensor.
func (o *EraseOptions) erase(s *Sample) error {
	if s.patch = (patch{o.part(s.image.view.size(), s.Rand), o}); s.image.view.scaling != nil {
		return nil
	}
	return s.settlePatch()
}

// settlePatch erases a pending patch in the slices.
func (s *Sample) settlePatch() error {
	if s.patch.Empty() {
		return nil
	}
	if err := s.image.settle(); err != nil {
		return err
	}
	for i := range s.image.images {
		m := &s.image.images[i]
		s.paintPatch(canvas{bytes: m.Uint8, floats: m.Float32}, m.Height, m.Stride, m.Channels)
	}
	s.patch = patch{}
	return nil
}

// paintPatch erases the patch on a canvas. Its rows have stride values, with the channels side by side even if it is planar.
func (s *Sample) paintPatch(out canvas, height, stride, channels int) {
	p, planes := s.patch, 1
	if out.planar {
		planes, stride, channels = channels, stride/channels, 1
	}
	s.values = pixel.Resize(s.values, p.Dx()*channels)
	pixel.Fill(s.values, float32(p.Fill))
	for y := p.Min.Y; y < p.Max.Y; y++ {
		for plane := range planes {
			if p.Noise {
				kernel.Normal(s.values, s.Rand)
			}
			switch start := (plane*height+y)*stride + p.Min.X*channels; {
			case len(out.bytes) > 0:
				p.writeBytes(out.bytes[start:], s.values)
			case len(out.floats) > 0:
				copy(out.floats[start:], s.values)
			default:
				out.half.Narrow(out.halves[start:], s.values)
			}
		}
	}
}

// writeBytes gives 8-bit noise the mean and deviation of ImageNet's photos, which normalizing takes back to 0 and 1.
func (p *patch) writeBytes(dst []uint8, values []float32) {
	const mean, deviation = 114, 58
	if !p.Noise {
		pixel.Fill(dst[:len(values)], uint8(p.Fill+0.5))
		return
	}
	for i, v := range values {
		dst[i] = uint8(min(max(mean+float32(deviation*v), Black), White))
	}
}
