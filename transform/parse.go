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
// Commas separate steps, and colons a step's parameters. A|B is [OneOf], and the parameter chance=0.2
// is [Sometimes], as epochs=0-9 is [During]. The name of a [Recipe] stands for its steps. Capitals, spaces and
// spare commas do not matter. Errors are of the kind [problem.Usage].
func Parse(spec string) (Pipeline, error) {
	var pipeline Pipeline
	known := map[string]Definition{}
	for _, d := range Definitions() {
		known[d.Name()] = d
	}
	for text := range strings.SplitSeq(tidy(spec), ",") {
		name, args := splitStep(text)
		var steps Pipeline
		var err error
		if _, isStep := known[name]; !isStep && recipeNamed(name) != nil {
			limit := args.epochs()
			steps, err = recipeNamed(name).parse(text, args)
			for i := 0; i < len(steps) && limit != nil; i++ {
				steps[i] = limit(steps[i])
			}
		} else if text != "" {
			steps, err = parseChoice(text, known)
		}
		if err != nil {
			return nil, err
		}
		pipeline = append(pipeline, steps...)
	}
	return pipeline, nil
}

// splitStep separates a step's name from its parameters, which follow "=" or ":".
func splitStep(text string) (name string, args *Arguments) {
	end, args := strings.IndexAny(text+"=", "=:"), new(Arguments)
	if end+1 < len(text) {
		args.left = strings.Split(text[end+1:], ":")
	}
	return text[:end], args
}

// parseChoice reads one step, which may be a choice among several.
func parseChoice(text string, known map[string]Definition) (Pipeline, error) {
	var choices []Step
	var limit func(Step) Step
	for choice := range strings.SplitSeq(text, "|") {
		name, args := splitStep(choice)
		definition, ok := known[name]
		if !ok {
			return nil, problem.Optionf("unknown transform %q; %s", name, adviseOn(name, known))
		}
		step := definition.New(args)
		if chance, ok := args.named("chance"); ok {
			step = Sometimes(args.Number(chance), step)
		}
		if own := args.epochs(); own != nil {
			limit = own
		}
		if err := args.finish(choice, definition.Usage); err != nil {
			return nil, err
		}
		choices = append(choices, step)
	}
	step := OneOf(choices...)
	if err := traits(step).invalid; err != nil {
		return nil, problem.Optionf("transform %q: %w", text, err)
	}
	if limit != nil {
		step = limit(step)
	}
	return Pipeline{step}, nil
}

// finish returns the first error in a step's text, which includes a parameter that was not taken.
func (a *Arguments) finish(text, usage string) error {
	if len(a.left) > 0 {
		a.Fail("unexpected parameter %q", a.left[0])
	}
	if a.err != nil {
		return problem.Optionf("transform %q: %w; write it like %s", text, a.err, usage)
	}
	return nil
}

var (
	lookalikes    = strings.NewReplacer("_", "-", "×", "x", "−", "-", "–", "-", "，", ",", "：", ":")
	spaceAtSymbol = regexp.MustCompile(` ?([,=:/|]) ?`)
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
	if name == "" || recipeNamed(name) != nil {
		return "each side of a | must be one step"
	}
	if strings.IndexAny(name, "0123456789-.") == 0 {
		return "commas separate steps, so write a size as 150x50 and a list as 1/2/3"
	}
	known = maps.Clone(known)
	for _, r := range recipes {
		known[r.Name] = Definition{Usage: r.Name}
	}
	names := slices.Sorted(maps.Keys(known))
	likeness := func(other string) float64 { return smetrics.JaroWinkler(name, other, 0.7, 4) }
	if closest := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) }); likeness(closest) > 0.8 {
		return "did you mean " + known[closest].Usage + "?"
	}
	return "the steps and recipes are " + strings.Join(names, ", ")
}
