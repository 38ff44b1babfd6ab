package transform

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/tfshard/tfshard/problem"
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

// Parse reads a pipeline such as "gray,resize=150x50:opencv,transpose,unit".
// Commas separate steps, and colons a step's parameters. Capitals, spaces and
// spare commas do not matter. Errors are of type [*problem.OptionError].
func Parse(spec string) (Pipeline, error) {
	var pipeline Pipeline
	for text := range strings.SplitSeq(tidy(spec), ",") {
		if text == "" {
			continue
		}
		name, parameters, _ := strings.Cut(text, "=")
		syntax, known := syntaxes[name]
		if !known {
			return nil, problem.Optionf("unknown transform %q; %s", name, adviseOn(name))
		}
		args := splitArguments(parameters)
		step := syntax.parse(args)
		if err := args.finish(); err != nil {
			return nil, problem.Optionf("transform %q: %w; write it like %s", text, err, syntax.example)
		}
		if err := traits(step).invalid; err != nil {
			return nil, problem.Optionf("transform %q: %w", text, err)
		}
		pipeline = append(pipeline, step)
	}
	return pipeline, nil
}

var (
	lookalikes    = strings.NewReplacer("_", "-", "×", "x", "−", "-", "–", "-", "，", ",", "：", ":")
	spaceAtSymbol = regexp.MustCompile(` ?([,=:/]) ?`)
)

// tidy removes the differences that do not matter. A space between two words stays, as an error.
func tidy(spec string) string {
	spec = strings.Join(strings.Fields(lookalikes.Replace(strings.ToLower(spec))), " ")
	return spaceAtSymbol.ReplaceAllString(spec, "$1")
}

func adviseOn(name string) string {
	names := slices.Sorted(maps.Keys(syntaxes))
	if strings.Contains(name, " ") {
		return "put commas between steps, and = before a step's parameters"
	}
	if strings.IndexAny(name, "0123456789-.") == 0 {
		return "commas separate steps, so write a size as 150x50 and a list as 1/2/3"
	}
	if closest := closestTo(name, names); closest != "" {
		return "did you mean " + syntaxes[closest].example + "?"
	}
	return "the steps are " + strings.Join(names, ", ")
}

// closestTo returns the name that a word most likely stands for, or "" if none is like it.
func closestTo(word string, names []string) (closest string) {
	best := 0.8
	for _, name := range names {
		if likeness := smetrics.JaroWinkler(word, name, 0.7, 4); likeness > best {
			closest, best = name, likeness
		}
	}
	return closest
}
