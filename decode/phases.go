package decode

import (
	"fmt"
	"sort"

	"github.com/tfshard/tfshard/problem"
)

// phase is a run of epochs with the same steps. It lasts until the next one's first epoch.
type phase struct {
	first int
	*line
}

// newPhases sets up a line for each phase, so that a step which cannot work in a late epoch is refused at the start.
func newPhases(data dataset, options *Options) (phases []phase, err error) {
	firsts, err := options.Transform.Phases()
	if err != nil {
		return nil, err
	}
	sized, unsized := false, -1
	for _, first := range firsts {
		o := *options
		o.Transform = o.Transform.At(first)
		l, err := newLine(data, &o)
		if err != nil && first > 0 {
			return nil, fmt.Errorf("in epoch %d: %w", first, err)
		} else if err != nil {
			return nil, err
		}
		if first > 0 {
			l.common, l.entryPoints = phases[0].common, phases[0].entryPoints
		}
		if phases = append(phases, phase{first, l}); l.steps == nil || o.Pad || o.PadStride > 0 {
			continue
		}
		if _, fixed := l.steps.plan.Shape(); fixed {
			sized = true
		} else if unsized < 0 {
			unsized = first
		}
	}
	if sized && unsized >= 0 {
		return nil, problem.Optionf("no step gives the images a size in epoch %d: leave no gap between the ranges, and the last one open, as in epochs=10-", unsized)
	}
	return phases, nil
}

// phaseOf returns the position of an epoch's phase.
func (l *Loader) phaseOf(epoch int) int {
	return sort.Search(len(l.phases)-1, func(i int) bool { return l.phases[i+1].first > epoch })
}
