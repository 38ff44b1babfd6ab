package transform

import (
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
)

// A scaling turns samples into float32, in either layout.
type scaling struct {
	interleaved *kernel.Scale
	planar      [3]*kernel.Scale
}

func newScaling(mean, deviation [3]float64) *scaling {
	s := &scaling{interleaved: kernel.NewScale(mean, deviation)}
	for c := range s.planar {
		s.planar[c] = kernel.NewScale(thrice(mean[c]), thrice(deviation[c]))
	}
	return s
}

func thrice(v float64) [3]float64 { return [3]float64{v, v, v} }

var unitScaling = newScaling(thrice(0), thrice(1))

var unitStep = Definition{
	Usage: "unit", InGo: "Unit",
	Help: "Divides by 255, giving float32 from 0 to 1.",
	New:  func(*Arguments) Step { return Unit() },
}

// Unit divides by 255, which gives float32 values from 0 to 1.
func Unit() Step {
	return &builtin{
		spelling:    "unit",
		cheap:       true,
		needs8:      true,
		anyChannels: true,
		plan: func(f *form) error {
			f.stage = units
			return nil
		},
		paint: func(s *Sample) error {
			s.image.view.scaling = unitScaling
			return nil
		},
	}
}

var normalizeStep = Definition{
	Usage: "normalize=imagenet or normalize=0.5/0.4/0.3:0.25 or normalize=128:64:levels", InGo: "NormalizeImageNet, Normalize, NormalizeLevels",
	Help: "Does `unit`, unless that came before, then subtracts a mean and divides by a deviation: ImageNet's, or your " +
		"`MEAN:DEVIATION`. Each has one value, or one a channel, on the scale of 0 to 1, or with `levels` of 0 to 255.",
	New: func(a *Arguments) Step {
		switch {
		case a.Flag("imagenet"):
			return NormalizeImageNet()
		case a.Flag("levels"):
			return NormalizeLevels(a.numbers(), a.numbers())
		}
		return Normalize(a.numbers(), a.numbers())
	},
}

var imageNetMean, imageNetDeviation = []float64{0.485, 0.456, 0.406}, []float64{0.229, 0.224, 0.225}

// NormalizeImageNet is [Normalize] with the mean and deviation of ImageNet's photos.
func NormalizeImageNet() Step { return Normalize(imageNetMean, imageNetDeviation) }

// Normalize does what [Unit] does, unless that came before. It then subtracts
// the mean and divides by the deviation, which are thus on the scale of 0 to 1.
// Each has one value, or one for each of red, green and blue.
func Normalize(mean, deviation []float64) Step {
	step := normalizing(mean, deviation, 1, "")
	if slices.Equal(mean, imageNetMean) && slices.Equal(deviation, imageNetDeviation) {
		step.spelling = "normalize=imagenet"
	}
	return step.require(!slices.ContainsFunc(slices.Concat(mean, deviation), func(v float64) bool { return v > 1 }),
		"the mean and deviation are on the scale of 0 to 1; add :levels if yours are on that of 0 to 255")
}

// NormalizeLevels is [Normalize] with a mean and deviation on the scale of 0 to 255.
func NormalizeLevels(mean, deviation []float64) Step {
	return normalizing(mean, deviation, 255, "levels")
}

func normalizing(mean, deviation []float64, white float64, suffix string) *builtin {
	step := &builtin{spelling: spell("normalize", spellNumbers(mean...), spellNumbers(deviation...), suffix), cheap: true, anyChannels: true}
	perChannel := func(values []float64) (all [3]float64) {
		if step.require(len(values) == 1 || len(values) == 3, "give one value or three, not %d", len(values)).invalid == nil {
			for c := range all {
				all[c] = values[c%len(values)] / white
				step.require(finite(all[c]), "the values must be finite")
			}
		}
		return all
	}
	means, deviations := perChannel(mean), perChannel(deviation)
	scale, colored := newScaling(means, deviations), means != thrice(means[0]) || deviations != thrice(deviations[0])
	step.plan = func(f *form) error {
		switch {
		case f.stage == measured:
			return errors.New("this step must come after window")
		case f.stage == normalized:
			return errors.New("the values are normalized already")
		case colored && f.channels == 1:
			return errors.New("a gray image takes one mean and one deviation; give those, or put rgb before this step")
		case colored && f.channels != 3:
			return errors.New("an image that is not RGB takes one mean and one deviation")
		}
		f.stage = normalized
		return nil
	}
	step.paint = func(s *Sample) error {
		// A pending unit can be replaced: the scale gives the same for a byte as for its unit value.
		s.image.view.scaling = scale
		return nil
	}
	return step.require(slices.Min(deviations[:]) > 1e-9, "the deviation must be above 0")
}
