package transform

import "math/rand/v2"

var autoAugmentStep = Definition{
	Usage: "auto-augment", InGo: "AutoAugment",
	Help: "torchvision's `AutoAugment`: one of the 25 pairs of operations that were learned on ImageNet.",
	New:  func(a *Arguments) Step { return AutoAugment(a.policyOptions()) },
}

// AutoAugment is torchvision's, with the ImageNet policy.
func AutoAugment(options PolicyOptions) Step { return autoPolicy.step("auto-augment", options) }

var autoPolicy = policy{amount: usualReach.amount, draw: func(random *rand.Rand, into []drawn) []drawn {
	for _, part := range anyOf(imageNetPairs, random) {
		if random.Float64() < part.chance {
			into = append(into, part.at(part.magnitude/9, random))
		}
	}
	return into
}}

// imageNetPairs is the policy of Cubuk et al., "AutoAugment" (2019). Magnitudes run from 0 to 9.
var imageNetPairs = [][2]struct {
	*operation
	chance, magnitude float64
}{
	{{posterize, 0.4, 8}, {rotate, 0.6, 9}},
	{{solarize, 0.6, 5}, {autoContrast, 0.6, 0}},
	{{equalize, 0.8, 0}, {equalize, 0.6, 0}},
	{{posterize, 0.6, 7}, {posterize, 0.6, 6}},
	{{equalize, 0.4, 0}, {solarize, 0.2, 4}},
	{{equalize, 0.4, 0}, {rotate, 0.8, 8}},
	{{solarize, 0.6, 3}, {equalize, 0.6, 0}},
	{{posterize, 0.8, 5}, {equalize, 1, 0}},
	{{rotate, 0.2, 3}, {solarize, 0.6, 8}},
	{{equalize, 0.6, 0}, {posterize, 0.4, 6}},
	{{rotate, 0.8, 8}, {saturation, 0.4, 0}},
	{{rotate, 0.4, 9}, {equalize, 0.6, 0}},
	{{equalize, 0, 0}, {equalize, 0.8, 0}},
	{{invert, 0.6, 0}, {equalize, 1, 0}},
	{{saturation, 0.6, 4}, {adjustContrast, 1, 8}},
	{{rotate, 0.8, 8}, {saturation, 1, 2}},
	{{saturation, 0.8, 8}, {solarize, 0.8, 7}},
	{{sharpness, 0.4, 7}, {invert, 0.6, 0}},
	{{shearX, 0.6, 5}, {equalize, 1, 0}},
	{{saturation, 0.4, 0}, {equalize, 0.6, 0}},
	{{equalize, 0.4, 0}, {solarize, 0.2, 4}},
	{{solarize, 0.6, 5}, {autoContrast, 0.6, 0}},
	{{invert, 0.6, 0}, {equalize, 1, 0}},
	{{saturation, 0.6, 4}, {adjustContrast, 1, 8}},
	{{equalize, 0.8, 0}, {equalize, 0.6, 0}},
}
