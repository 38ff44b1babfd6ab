package transform

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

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

// Unit divides by 255, which gives float32 values from 0 to 1.
func Unit() Step {
	return &builtin{
		spelling: "unit",
		cheap:    true,
		needs8:   true,
		plan: func(f *form) error {
			f.stage = units
			return nil
		},
		run: func(s *Sample) error {
			s.view.scaling = unitScaling
			return nil
		},
	}
}

var imageNetMean, imageNetDeviation = []float64{0.485, 0.456, 0.406}, []float64{0.229, 0.224, 0.225}

// NormalizeImageNet is [Normalize] with the mean and deviation of ImageNet's photos.
func NormalizeImageNet() Step { return Normalize(imageNetMean, imageNetDeviation) }

// Normalize does what [Unit] does, unless that came before. It then subtracts
// the mean and divides by the deviation, which are thus on the scale of 0 to 1.
// Each has one value, or one for each of red, green and blue.
func Normalize(mean, deviation []float64) Step {
	step := normalizeStep(mean, deviation, 1, "")
	if slices.Equal(mean, imageNetMean) && slices.Equal(deviation, imageNetDeviation) {
		step.spelling = "normalize=imagenet"
	}
	return step.require(!slices.ContainsFunc(slices.Concat(mean, deviation), func(v float64) bool { return v > 1 }),
		"the mean and deviation are on the scale of 0 to 1; add :levels if yours are on that of 0 to 255")
}

// NormalizeLevels is [Normalize] with a mean and deviation on the scale of 0 to 255.
func NormalizeLevels(mean, deviation []float64) Step {
	return normalizeStep(mean, deviation, 255, "levels")
}

func normalizeStep(mean, deviation []float64, white float64, suffix string) *builtin {
	step := &builtin{spelling: spell("normalize", spellNumbers(mean...), spellNumbers(deviation...), suffix), cheap: true}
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
		}
		f.stage = normalized
		return nil
	}
	step.run = func(s *Sample) error {
		// A pending unit can be replaced: the scale gives the same for a byte as for its unit value.
		s.view.scaling = scale
		return nil
	}
	return step.require(slices.Min(deviations[:]) > 1e-9, "the deviation must be above 0")
}

// CHW puts the tensor's channel axis ahead of its rows and columns, as PyTorch expects.
func CHW() Step {
	return layoutStep("chw", func(f *form) error {
		if f.planar || f.reshaped {
			return errors.New("this step must come once, before squeeze and unsqueeze")
		}
		last := len(f.axes) - 1
		f.axes, f.planar = slices.Insert(f.axes[:last], last-2, channelAxis), true
		return nil
	})
}

// Squeeze removes the first axis that is sure to have size one: that of a gray
// image's channel, or one that [Unsqueeze] added.
func Squeeze() Step {
	return layoutStep("squeeze", func(f *form) error {
		i := slices.IndexFunc(f.axes, func(a axis) bool { return a == addedAxis || a == channelAxis && f.channels == 1 })
		if i < 0 {
			return errors.New("the tensor has no axis of size one; put gray before this step")
		}
		f.axes, f.reshaped = slices.Delete(f.axes, i, i+1), true
		return nil
	})
}

// Unsqueeze adds an axis of size one, which becomes the given axis of a sample's tensor. 0 is the first.
func Unsqueeze(position int) Step {
	return layoutStep(spell("unsqueeze", option("", strconv.Itoa(position), "0")), func(f *form) error {
		if position > len(f.axes) {
			return fmt.Errorf("the tensor has only %d axes", len(f.axes))
		}
		f.axes, f.reshaped = slices.Insert(f.axes, position, addedAxis), true
		return nil
	}).require(position >= 0, "axes count from 0")
}

// layoutStep returns a step that leaves the pixels alone, and says how the tensor is laid out.
func layoutStep(spelling string, plan func(*form) error) *builtin {
	return &builtin{spelling: spelling, cheap: true, plan: plan}
}
