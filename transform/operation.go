package transform

import (
	"image"
	"math/rand/v2"
)

// An operation is a change of some amount. It is a step of its own, and a part of [ColorJitter] or of the policies.
// It has either move or paint.
type operation struct {
	name   string
	limits Range // Of the amount. Zero if it takes none.
	move   func(old image.Point, amount float64, options WarpOptions) Move
	paint  func(s *Sample, amount float64) error
}

func (o *operation) apply(s *Sample, amount float64, options WarpOptions) error {
	if o.move != nil {
		return s.move(o.move(s.image.view.size(), amount, options))
	}
	return o.paint(s, amount)
}

// painting returns a step that changes values by a draw from amounts.
func (o *operation) painting(amounts Range) *builtin {
	return o.step(amounts, &builtin{
		spelling: spell(o.name, o.spell(amounts)),
		needs8:   true,
		paint:    func(s *Sample) error { return o.paint(s, amounts.pick(s.Rand)) },
	})
}

// moving returns a step that moves pixels by a draw from amounts.
func (o *operation) moving(amounts Range, options WarpOptions) *builtin {
	step := warping(o.name, options, o.spell(amounts))
	step.move = func(old image.Point, random *rand.Rand) Move { return o.move(old, amounts.pick(random), options) }
	return o.step(amounts, step)
}

func (o *operation) step(amounts Range, b *builtin) *builtin {
	b.random = amounts.Min != amounts.Max
	return b.require(amounts.within(o.limits.Min, o.limits.Max), "the amount must be from %g to %g, and a range of them must rise", o.limits.Min, o.limits.Max)
}

func (o *operation) spell(amounts Range) string {
	switch {
	case o.limits == Range{}:
		return ""
	case amounts.Min == amounts.Max:
		return spellNumber(amounts.Min)
	}
	return amounts.String()
}

// pick is draw, except that a range of one number needs no source.
func (r Range) pick(random *rand.Rand) float64 {
	if r.Min == r.Max {
		return r.Min
	}
	return r.draw(random)
}

func only(amount int) Range { return Range{float64(amount), float64(amount)} }

// amounts takes a number or a range.
func (a *Arguments) amounts() Range { return a.Range(a.Next(), nil) }
