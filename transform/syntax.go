package transform

import (
	"cmp"
	"math"
	"strconv"
)

// A syntax is how one step is written.
type syntax struct {
	example string
	parse   func(*arguments) Step
}

func plain(step func() Step) syntax {
	return syntax{step().String(), func(*arguments) Step { return step() }}
}

var syntaxes = map[string]syntax{
	"gray":       plain(Gray),
	"rgb":        plain(RGB),
	"background": {"background=black or background=ff8000", func(a *arguments) Step { return Background(a.color()) }},
	"window":     {"window=-600:1500", func(a *arguments) Step { return Window(a.number(a.next()), a.number(a.next())) }},

	"threshold": {"threshold=127", func(a *arguments) Step { return Threshold(a.integer(a.next())) }},
	"median":    {"median=3", func(a *arguments) Step { return Median(a.integer(a.next())) }},
	"gaussian":  {"gaussian=3", func(a *arguments) Step { return Gaussian(a.integer(a.next())) }},
	"invert":    plain(Invert),
	"contrast": {"contrast or contrast=0-0.25", func(a *arguments) Step {
		return Contrast(a.rangeOf(a.nextOr(usualContrast.String()), exactly))
	}},
	"color-jitter": {"color-jitter=brightness=0.4:contrast=0.4:saturation=0.8-1.2:hue=0.1", parseColorJitter},

	"resize": {"resize=150x50 or resize=256:bicubic", func(a *arguments) Step {
		width, height := a.size()
		return Resize(width, height, a.filter())
	}},
	"resize-short":  {"resize-short=256", func(a *arguments) Step { return ResizeShort(a.integer(a.next()), a.filter()) }},
	"resize-height": {"resize-height=32", func(a *arguments) Step { return ResizeHeight(a.integer(a.next()), a.filter()) }},
	"resize-width":  {"resize-width=952:nearest", func(a *arguments) Step { return ResizeWidth(a.integer(a.next()), a.filter()) }},
	"center-crop":   {"center-crop=224", func(a *arguments) Step { return CenterCrop(a.size()) }},
	"random-crop":   {"random-crop=224", func(a *arguments) Step { return RandomCrop(a.size()) }},
	"random-resized-crop": {"random-resized-crop=224:scale=0.08-1:ratio=0.75-1.33", func(a *arguments) Step {
		width, height := a.size()
		return RandomResizedCrop(width, height, CropOptions{Scale: a.span("scale"), Ratio: a.span("ratio"), Filter: a.filter()})
	}},
	"flip":      plain(Flip),
	"transpose": plain(Transpose),

	"pad": {"pad=10 or pad=LEFT/TOP/RIGHT/BOTTOM:fill=white", parsePad},
	"pad-to": {"pad-to=200x32:fill=white", func(a *arguments) Step {
		width, height := a.size()
		return PadTo(width, height, a.fill("black"))
	}},
	"jitter": {"jitter or jitter=10:stretch=0.5-1.5:fill=white", func(a *arguments) Step {
		return Jitter(a.integer(a.nextOr(strconv.Itoa(usualShift))), cmp.Or(a.span("stretch"), usualStretch), a.fill("white"))
	}},
	"rotate": {"rotate=90:expand or rotate=-5:nearest:fill=white", func(a *arguments) Step {
		return Rotate(a.number(a.next()), a.flag("expand"), a.warpOptions())
	}},
	"random-rotate": {"random-rotate=20:chance=0.5", func(a *arguments) Step {
		return RandomRotate(a.rangeOf(a.next(), aroundZero), a.number(a.named("chance", "1")), a.warpOptions())
	}},
	"random-affine": {"random-affine=degrees=5:translate=0.1/0.05:scale=0.9-1.1:shear=10:fill=white", parseAffine},

	"unit":      plain(Unit),
	"normalize": {"normalize=imagenet or normalize=0.5:0.25 or normalize=0.5/0.4/0.3:0.2/0.2/0.2", parseNormalize},
	"chw":       plain(CHW),
	"squeeze":   plain(Squeeze),
	"unsqueeze": {"unsqueeze or unsqueeze=2", func(a *arguments) Step { return Unsqueeze(a.integer(a.nextOr("0"))) }},
}

func parseNormalize(a *arguments) Step {
	if a.flag("imagenet") {
		return NormalizeImageNet()
	}
	if a.flag("levels") {
		return NormalizeLevels(a.numbers(a.next()), a.numbers(a.next()))
	}
	return Normalize(a.numbers(a.next()), a.numbers(a.next()))
}

func parseColorJitter(a *arguments) Step {
	factors := func(name string) Range {
		return a.rangeOf(a.named(name, "0"), func(v float64) Range {
			if v == 0 {
				return Range{}
			}
			// Twelve decimals keep the spelling of 1 - 0.9 short.
			return Range{math.Round(max(1-v, 0)*1e12) / 1e12, math.Round((1+v)*1e12) / 1e12}
		})
	}
	return ColorJitter(ColorOptions{
		Brightness: factors("brightness"), Contrast: factors("contrast"), Saturation: factors("saturation"),
		Hue: a.rangeOf(a.named("hue", "0"), aroundZero),
	})
}

func parsePad(a *arguments) Step {
	var margins [4]int
	for i, word := range a.oneOrAll(a.next(), len(margins)) {
		margins[i] = a.integer(word)
	}
	return Pad(margins[0], margins[1], margins[2], margins[3], a.fill("black"))
}

func parseAffine(a *arguments) Step {
	shifts := a.oneOrAll(a.named("translate", "0"), 2)
	return RandomAffine(AffineOptions{
		Degrees:    a.rangeOf(a.named("degrees", "0"), aroundZero),
		TranslateX: a.number(shifts[0]), TranslateY: a.number(shifts[1]),
		Scale: a.span("scale"), Shear: a.rangeOf(a.named("shear", "0"), aroundZero), WarpOptions: a.warpOptions(),
	})
}
