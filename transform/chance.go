package transform

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
)

// Sometimes applies a step to a share of the samples, and is spelled STEP:chance=0.2. The step
// must keep the shape and the type. If it has a chance of its own, as [Flip] does, this one takes its place.
func Sometimes(chance float64, step Step) Step {
	if withChance := traits(step).withChance; withChance != nil {
		return withChance(chance)
	}
	b := sometimes(fmt.Sprint(step, ":chance=", spellNumber(chance)), chance, step)
	b.withChance = func(chance float64) Step { return Sometimes(chance, step) }
	return b
}

func sometimes(spelling string, chance float64, step Step) *builtin {
	return choosing(spelling, []Step{step, &builtin{}}, func(s *Sample) Step {
		if s.Rand.Float64() < chance {
			return step
		}
		return nil
	}).require(chance >= 0 && chance <= 1, "chance must be from 0 to 1")
}

// chanceFirst returns a step whose first parameter is the chance with which it paints.
func chanceFirst(name string, chance float64, step *builtin, parameters ...string) *builtin {
	b := sometimes(spell(name, append([]string{spellNumber(chance)}, parameters...)...), chance, step)
	b.withChance = func(chance float64) Step { return chanceFirst(name, chance, step, parameters...) }
	return b
}

// OneOf applies one of the steps to each sample, all being equally likely, and is spelled A|B|C.
// They must give the same shape and type.
func OneOf(steps ...Step) Step {
	if len(steps) == 1 {
		return steps[0]
	}
	steps, names := slices.Clone(steps), make([]string, len(steps))
	for i, step := range steps {
		names[i] = fmt.Sprint(step)
	}
	b := choosing(strings.Join(names, "|"), steps, func(s *Sample) Step { return anyOf(steps, s.Rand) })
	b.withChance = func(chance float64) Step {
		rarer := make([]Step, len(steps))
		for i, step := range steps {
			rarer[i] = Sometimes(chance, step)
		}
		return OneOf(rarer...)
	}
	return b.require(strings.Count(b.spelling, "|") == len(steps)-1, "a choice needs some steps, none of which is a choice itself")
}

// choosing returns a step that runs the one of the steps that pick returns, if any.
func choosing(spelling string, steps []Step, pick func(*Sample) Step) *builtin {
	b := &builtin{spelling: spelling, random: true, anyChannels: true, choices: steps}
	b.plan = func(f *form) error { return f.advanceAny(steps) }
	b.paint = func(s *Sample) error {
		if step := pick(s); step != nil {
			return s.runChosen(step)
		}
		return nil
	}
	for _, step := range steps {
		inner := traits(step)
		b.require(step != nil, "a step is nil").require(inner.invalid == nil, "%w", inner.invalid).
			require(!inner.decoding || inner.spelling != "gray", "all samples need the same channels; use random-gray").
			require(!inner.cheap && !inner.decoding && inner.windows == 0 && inner.mosaic == nil && inner.views == 0 && inner.mixing == nil, "%s cannot be left to chance", step)
	}
	return b
}

// advanceAny is advance for any one of the steps.
func (f *form) advanceAny(steps []Step) error {
	before, size, sized := *f, image.Point{}, false
	for _, step := range steps {
		after := before
		if err := after.advance(step); err != nil {
			return err
		}
		_, isBuiltin := step.(*builtin)
		if !isBuiltin && after.size == (image.Point{}) { // A user's step that states no size must keep it.
			after.size = before.size
		}
		if after.channels != before.channels || after.stage != before.stage || sized && after.size != size {
			return errors.New("the shape and the type of the result must not depend on chance")
		}
		size, sized, f.reducible = after.size, true, f.reducible || after.reducible
	}
	f.size = size
	return nil
}

// runChosen runs a step that advanceAny has accepted.
func (s *Sample) runChosen(step Step) error {
	if b, ok := step.(*builtin); ok {
		return b.run(s)
	}
	if err := s.expose(); err != nil {
		return err
	}
	first := &s.Slices[0]
	want := Form{first.Bounds().Max, first.Channels, !isBytes(first)}
	if declared, ok := step.(resulter); ok {
		if after, err := declared.Result(want); err == nil && after.Size != (image.Point{}) {
			want.Size = after.Size
		}
	}
	return s.applyOwn(step, want)
}
