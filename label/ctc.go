package label

import (
	"fmt"
	"math"
	"slices"
)

// MinSteps returns the fewest time steps in which CTC can emit a label: one for
// each id, and one for the blank between each pair of equal neighbours.
func MinSteps(ids []int32) int {
	steps := len(ids)
	for i := 1; i < len(ids); i++ {
		if ids[i] == ids[i-1] {
			steps++
		}
	}
	return steps
}

// CheckSteps returns an error if a label's CTC loss would be infinite, in a model
// that makes one time step of every whole run of reduction pixels of the width.
func CheckSteps(ids []int32, width, reduction int) error {
	if reduction < 1 {
		return fmt.Errorf("the width reduction must be at least 1, not %d", reduction)
	}
	if needed, steps := MinSteps(ids), width/reduction; needed > steps {
		return fmt.Errorf("the label needs %d time steps, but a width of %d reduced by %d gives %d: "+
			"CTC loss would be infinite, unless the image is at least %d wide", needed, width, reduction, steps, needed*reduction)
	}
	return nil
}

// DecodeGreedy appends the label that a CTC model's output spells for one sample.
// The scores are logits or probabilities, a row of encoder.Classes() for each
// step, without the steps of any padding. It takes each step's best class (the
// lowest on a tie), merges repeats, and then removes blanks.
func DecodeGreedy(ids []int32, scores []float32, encoder Encoder) ([]int32, error) {
	classes, blank := encoder.Classes(), encoder.Blank()
	if len(scores)%classes != 0 {
		return ids, fmt.Errorf("%d scores are not whole steps of %d classes", len(scores), classes)
	}
	decoded, previous := ids, blank
	for step := range len(scores) / classes {
		row := scores[step*classes:][:classes]
		top := slices.Max(row)
		if math.IsNaN(float64(top)) {
			return ids, fmt.Errorf("a score of step %d is NaN", step)
		}
		best := int32(slices.Index(row, top))
		if best != previous && best != blank {
			decoded = append(decoded, best)
		}
		previous = best
	}
	return decoded, nil
}
