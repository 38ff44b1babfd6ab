package transform

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/tfshard/tfshard/problem"
)

// Parse reads a pipeline such as "gray,resize=150x50:opencv,transpose,unit".
// Commas separate steps, and colons a step's parameters. Capitals, spaces and
// spare commas do not matter. Errors are of the kind [problem.Usage].
func Parse(spec string) (Pipeline, error) {
	var pipeline Pipeline
	known := map[string]Definition{}
	for _, d := range Definitions() {
		known[d.Name()] = d
	}
	for text := range strings.SplitSeq(tidy(spec), ",") {
		if text == "" {
			continue
		}
		name, parameters, _ := strings.Cut(text, "=")
		definition, ok := known[name]
		if !ok {
			return nil, problem.Optionf("unknown transform %q; %s", name, adviseOn(name, known))
		}
		var args Arguments
		if parameters != "" {
			args.left = strings.Split(parameters, ":")
		}
		step := definition.New(&args)
		if len(args.left) > 0 {
			args.Fail("unexpected parameter %q", args.left[0])
		}
		if args.err != nil {
			return nil, problem.Optionf("transform %q: %w; write it like %s", text, args.err, definition.Usage)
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

// adviseOn guesses what was meant by an unknown name.
func adviseOn(name string, known map[string]Definition) string {
	if strings.Contains(name, " ") {
		return "put commas between steps, and = before a step's parameters"
	}
	if strings.IndexAny(name, "0123456789-.") == 0 {
		return "commas separate steps, so write a size as 150x50 and a list as 1/2/3"
	}
	names := slices.Sorted(maps.Keys(known))
	likeness := func(other string) float64 { return smetrics.JaroWinkler(name, other, 0.7, 4) }
	if closest := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) }); likeness(closest) > 0.8 {
		return "did you mean " + known[closest].Usage + "?"
	}
	return "the steps are " + strings.Join(names, ", ")
}
