package check

import (
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// Report is what Verify found.
type Report struct {
	// Shards are the paths of all that were looked for, sound or not.
	Shards  []string
	Records int64            // Those whose checksums hold.
	Splits  map[string]int64 // Records, by split.
	Bytes   int64
	// Ignored are the files in a folder that are not named like shards.
	Ignored []string
	// Unchecked says what could not be proved. It is no failure.
	Unchecked []string
	// Warnings are about sound data that may not do what is meant.
	Warnings problem.List
	// Rules are those that were judged. Each breach is among the Problems, with a *RuleError as its cause.
	Rules    []Rule
	Problems problem.List
}

// Repairable reports whether there is damage of a kind that Repair is for. A file
// that is something else, or was converted as text, is better fetched again.
func (r *Report) Repairable() bool {
	return slices.ContainsFunc(r.Problems, func(fault *problem.Error) bool {
		return frame.IsDamage(fault) && fault.Offset != problem.Unknown && !errors.Is(fault, errAddedCR) && !errors.Is(fault, errRemovedCR)
	})
}

func (r *Report) unchecked(shards int, before, after string) {
	if shards > 0 {
		r.Unchecked = append(r.Unchecked, before+human.Count(shards, "shard")+after)
	}
}

func (r *Report) checkCounts(options Options) {
	for _, split := range sortedKeys(options.Expect) {
		found, where := r.Splits[split], " in split "+split
		if split == "" {
			found, where = r.Records, ""
		}
		if expected := options.Expect[split]; found != expected {
			r.Problems = append(r.Problems, problem.InFilef("", "expected %s%s, and found %s", human.Count(expected, "record"), where, human.Number(found)))
		}
	}
	if r.Records == 0 && len(r.Problems) == 0 && !options.AllowEmpty {
		r.Problems = problem.Of(errors.New("no records were found"))
	}
}

// AllWarnings returns the Warnings, and one more for each thing that is Unchecked or Ignored.
func (r *Report) AllWarnings() problem.List {
	all := slices.Clone(r.Warnings)
	for _, unchecked := range r.Unchecked {
		all = append(all, problem.InFilef("", "%s", unchecked))
	}
	for _, path := range r.Ignored {
		all = append(all, problem.InFilef(path, "it is ignored, since it is not named like a shard"))
	}
	return all
}

func (r *Report) failOnWarnings() {
	for _, warning := range r.AllWarnings() {
		warning = new(*warning)
		warning.Err = problem.Errorf("%w (a warning, which fails under {Options.Strict})", warning.Err)
		r.Problems = append(r.Problems, warning)
	}
}
