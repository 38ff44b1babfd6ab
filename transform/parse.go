package transform

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/tfshard/tfshard/problem"
)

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
