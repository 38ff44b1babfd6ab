package transform

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/problem"
)

// LastEpoch lets a step of [During] go on to the end of the run.
const LastEpoch = math.MaxInt32

// During limits a step to the epochs from first to last, which count from 0. It is spelled
// STEP:epochs=0-9, or STEP:epochs=10- with no end. A loader follows it, and other code can use [Pipeline.At].
func During(first, last int, step Step) Step { return during{step, first, min(last, LastEpoch)} }

type during struct {
	step        Step
	first, last int
}

var errEpochs = errors.New("this step depends on the epoch, so it needs a loader")

func (d during) String() string {
	return fmt.Sprintf("%s:epochs=%d-%s", d.step, d.first, option("", d.last, LastEpoch))
}

func (during) Deterministic() bool       { return false }
func (during) Apply(*Sample) error       { return errEpochs }
func (during) Result(Form) (Form, error) { return Form{}, errEpochs }

// epochs takes epochs=FIRST-LAST, if it is there.
func (a *Arguments) epochs() (limit func(Step) Step) {
	text := a.Named("epochs", "all")
	if text == "all" {
		return nil
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, last := a.Int(cmp.Or(from, "0")), a.Int(cmp.Or(to, strconv.Itoa(LastEpoch)))
	if first > min(last, LastEpoch) {
		a.Fail("epochs must be a rising range, such as 0-9, or 10- with no end")
	}
	return func(step Step) Step { return During(first, last, step) }
}

// At returns the steps of one epoch.
func (p Pipeline) At(epoch int) (steps Pipeline) {
	for _, step := range p {
		if d, ok := step.(during); !ok {
			steps = append(steps, step)
		} else if d.first <= epoch && epoch <= d.last {
			steps = append(steps, d.step)
		}
	}
	return steps
}

// Phases returns epoch 0, and each later one in which the steps change. It refuses two
// neighbouring steps of one name whose epochs overlap, since that is a slip which nothing else would show.
func (p Pipeline) Phases() ([]int, error) {
	epochs, name := []int{0}, func(d during) string { return Definition{Usage: d.String()}.Name() }
	for i, step := range p {
		d, ok := step.(during)
		if !ok {
			continue
		} else if d.step == nil || d.first < 0 || d.first > d.last {
			return nil, problem.Optionf("transform %s: it needs a step, and a rising range of epochs from 0", d)
		}
		if before, ok := p[max(i-1, 0)].(during); ok && i > 0 && name(before) == name(d) && max(before.first, d.first) <= min(before.last, d.last) {
			return nil, problem.Optionf("transform %s,%s: both would run in epoch %d, since a range includes its ends", before, d, max(before.first, d.first))
		}
		if epochs = append(epochs, d.first); d.last < LastEpoch {
			epochs = append(epochs, d.last+1)
		}
	}
	slices.Sort(epochs)
	return slices.Compact(epochs), nil
}
