// Package order plans which records go where, as a pure function of counts and
// seeds. It does no I/O and starts no goroutine, so a resume can replay it.
package order

import (
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// Schedule cuts an epoch's samples into steps that all ranks take together.
// A step depends only on how many samples are left, so any count of samples
// used is a place from which any number of ranks can go on.
type Schedule struct {
	Samples      int64
	Batch, World int64
	DropLast     bool
}

// Step is the samples that all ranks use at once, by their positions in the epoch.
type Step struct {
	Start, End int64
}

// Next returns the step that starts at a position, and false at the epoch's end.
func (s Schedule) Next(start int64) (Step, bool) {
	left, full := s.Samples-start, s.Batch*s.World
	size := min(left, full)
	switch {
	case s.DropLast && left < full:
		size = 0
	case !s.DropLast && left > full && left < full+s.World:
		// A full step would leave some rank nothing for the last, so the two share.
		size = (s.Batch + 1) / 2 * s.World
	}
	return Step{start, start + size}, size > 0
}

// Share returns the part of a step that one rank takes.
func (s Schedule) Share(step Step, rank int64) Step {
	start, end := Divide(step.End-step.Start, s.World, rank)
	return Step{step.Start + start, step.Start + end}
}

// UsedBy returns how many samples a rank takes before a position.
func (s Schedule) UsedBy(rank, position int64) (used int64) {
	for step, ok := s.Next(0); ok && step.End <= position; step, ok = s.Next(step.End) {
		share := s.Share(step, rank)
		used += share.End - share.Start
	}
	return used
}

// Steps returns the number of steps in the epoch.
func (s Schedule) Steps() int64 {
	full := s.Batch * s.World
	if s.DropLast {
		return s.Samples / full
	}
	return (s.Samples + full - 1) / full
}

// StepsBefore returns the number of the step that starts at a position. It counts back
// from the epoch's end, since another number of ranks may have taken the earlier steps.
func (s Schedule) StepsBefore(start int64) int64 {
	rest := s
	rest.Samples -= start
	return s.Steps() - rest.Steps()
}

// Check refuses a schedule that, from a position on, would need an empty batch.
func (s Schedule) Check(start int64) error {
	left := s.Samples - start
	switch {
	case s.DropLast && s.Steps() == 0:
		return problem.Optionf("%s cannot fill one batch of %d for each of %s: use smaller batches, fewer ranks, or no {Options.DropLast}",
			human.Count(s.Samples, "sample"), s.Batch, human.Count(s.World, "rank"))
	case s.DropLast || left == 0:
		return nil
	case left < s.World:
		return problem.Optionf("with %s to go, some of %d ranks would get an empty batch: use at most %s",
			human.Count(left, "sample"), s.World, human.Count(left, "rank"))
	case s.Batch == 1 && left%s.World != 0:
		return problem.Optionf("%s in batches of 1 would give some of %d ranks an empty batch: use larger batches, or {Options.DropLast}",
			human.Count(left, "sample"), s.World)
	}
	return nil
}

// Divide returns part i of total cut into nearly equal parts, the larger ones first.
func Divide(total, parts, i int64) (start, end int64) {
	bound := func(i int64) int64 { return i*(total/parts) + min(i, total%parts) }
	return bound(i), bound(i + 1)
}
