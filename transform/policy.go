package transform

import (
	"image"
	"math"
	"math/rand/v2"
	"strconv"
)

// PolicyOptions say how a policy's geometric operations make pixels. The zero value is
// torchvision's default: the nearest pixel, and black outside the image.
type PolicyOptions struct {
	Bilinear bool
	Fill     float64
}

func (a *Arguments) policyOptions() PolicyOptions {
	a.Flag("nearest")
	return PolicyOptions{a.Flag("bilinear"), a.fill("black")}
}

// A policy draws some operations for each sample, and a level for each. A level runs from 0, which changes
// least, to 1. It is negative half of the time, which turns round the operations that have a direction.
type policy struct {
	draw   func(random *rand.Rand, into []drawn) []drawn
	amount func(o *operation, level float64, size image.Point) float64
}

type drawn struct {
	*operation
	level float64
}

func (o *operation) at(level float64, random *rand.Rand) drawn {
	return drawn{o, level * float64(1-2*random.IntN(2))}
}

func (p policy) step(name string, options PolicyOptions, parameters ...string) *builtin {
	warp, filter := WarpOptions{Nearest, options.Fill}, ""
	if options.Bilinear {
		warp.Filter, filter = Bilinear, "bilinear"
	}
	return (&builtin{
		spelling: spell(name, append(parameters, filter, spellFill(options.Fill, Black))...),
		random:   true,
		needs8:   true,
		paint: func(s *Sample) error {
			s.drawn = p.draw(s.Rand, s.drawn[:0])
			for _, d := range s.drawn {
				if err := d.apply(s, p.amount(d.operation, d.level, s.image.view.size()), warp); err != nil {
					return err
				}
			}
			return nil
		},
	}).filling(options.Fill)
}

// A reach is how far each kind of operation goes at level 1.
type reach struct {
	slope, degrees float64
	pixels, share  float64 // A shift is so many pixels, plus this share of the side.
	factor         float64 // Beyond 1.
	bits           float64 // Those that are dropped.
}

var (
	usualReach = reach{slope: 0.3, degrees: 30, share: 150.0 / 331, factor: 0.9, bits: 4}
	wideReach  = reach{slope: 0.99, degrees: 135, pixels: 32, factor: 0.99, bits: 6}
	timmReach  = reach{slope: 0.3, degrees: 30, share: 0.45, factor: 0.9}
)

func (r reach) amount(o *operation, level float64, size image.Point) float64 {
	switch o {
	case shearX, shearY:
		return level * r.slope
	case translateX:
		return level * (r.pixels + float64(r.share*float64(size.X)))
	case translateY:
		return level * (r.pixels + float64(r.share*float64(size.Y)))
	case rotate:
		return level * r.degrees
	case brightness, saturation, adjustContrast, sharpness:
		return 1 + float64(level*r.factor)
	case posterize:
		return 8 - math.Round(math.Abs(level)*r.bits)
	case solarize:
		return float64(float32(255 * (1 - math.Abs(level)))) // The rounding keeps a whole number whole.
	}
	return 0
}

var identity = &operation{name: "identity", paint: func(*Sample, float64) error { return nil }}

// policyOperations are those among which TrivialAugment and RandAugment choose. They have levels in steps of 1/topLevel.
var policyOperations = []*operation{
	identity, shearX, shearY, translateX, translateY, rotate, brightness, saturation, adjustContrast, sharpness,
	posterize, solarize, autoContrast, equalize,
}

const topLevel = 30

func anyOf[T any](all []T, random *rand.Rand) T { return all[random.IntN(len(all))] }

var trivialAugmentStep = Definition{
	Usage: "trivial-augment or trivial-augment=bilinear:fill=128", InGo: "TrivialAugment",
	Help: "torchvision's `TrivialAugmentWide`: one of 14 operations, at one of 31 magnitudes.",
	New:  func(a *Arguments) Step { return TrivialAugment(a.policyOptions()) },
}

// TrivialAugment is torchvision's TrivialAugmentWide.
func TrivialAugment(options PolicyOptions) Step {
	return trivialPolicy.step("trivial-augment", options)
}

var trivialPolicy = policy{amount: wideReach.amount, draw: func(random *rand.Rand, into []drawn) []drawn {
	return append(into, anyOf(policyOperations, random).at(float64(random.IntN(topLevel+1))/topLevel, random))
}}

var randAugmentStep = Definition{
	Usage: "rand-augment=2:9", InGo: "RandAugment",
	Help: "torchvision's `RandAugment`: this many operations, at this magnitude out of 30. These are the defaults.",
	New: func(a *Arguments) Step {
		options := a.policyOptions()
		return RandAugment(a.Int(a.NextOr("2")), a.Int(a.NextOr("9")), options)
	},
}

// RandAugment is torchvision's. Its usual values are 2 operations at a magnitude of 9, out of 30.
func RandAugment(operations, magnitude int, options PolicyOptions) Step {
	return randPolicy(operations, magnitude).counted("rand-augment", operations, magnitude, topLevel, options)
}

func randPolicy(operations, magnitude int) policy {
	return policy{amount: usualReach.amount, draw: func(random *rand.Rand, into []drawn) []drawn {
		for range operations {
			into = append(into, anyOf(policyOperations, random).at(float64(magnitude)/topLevel, random))
		}
		return into
	}}
}

// counted is [policy.step] for a policy that takes a number of operations and a magnitude.
func (p policy) counted(name string, operations, magnitude, top int, options PolicyOptions) Step {
	const most = 20
	return p.step(name, options, strconv.Itoa(operations), strconv.Itoa(magnitude)).
		require(operations >= 0 && operations <= most && magnitude >= 0 && magnitude <= top,
			"give 0 to %d operations, and then a magnitude from 0 to %d", most, top)
}

var timmAugmentStep = Definition{
	Usage: "timm-augment=2:9", InGo: "TimmAugment",
	Help: "timm's RandAugment `rand-n2-m9-mstd0.5-inc1`, which DeiT uses. Each draw of an operation is applied half of the time, " +
		"at about this magnitude out of 10.",
	New: func(a *Arguments) Step {
		options := a.policyOptions()
		return TimmAugment(a.Int(a.NextOr("2")), a.Int(a.NextOr("9")), options)
	},
}

var timmOperations = append([]*operation{invert, solarizeAdd}, policyOperations[1:]...)

// TimmAugment is timm's RandAugment, with increasing magnitudes out of 10 and a deviation of 0.5.
func TimmAugment(operations, magnitude int, options PolicyOptions) Step {
	const top = 10
	return policy{amount: timmAmount, draw: func(random *rand.Rand, into []drawn) []drawn {
		for range operations {
			if random.IntN(2) == 0 {
				level := min(max(float64(magnitude)+random.NormFloat64()/2, 0), top) / top
				into = append(into, anyOf(timmOperations, random).at(level, random))
			}
		}
		return into
	}}.counted("timm-augment", operations, magnitude, top, options)
}

func timmAmount(o *operation, level float64, size image.Point) float64 {
	switch o {
	case posterize:
		return 4 - math.Floor(4*math.Abs(level))
	case solarize:
		return 256 - math.Floor(256*math.Abs(level))
	case solarizeAdd:
		return 110 * math.Abs(level)
	}
	return timmReach.amount(o, level, size)
}
