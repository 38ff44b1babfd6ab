package transform

import (
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

const batchTopic = "Batches"

var mixupStep = Definition{
	Usage: "mixup=0.2", InGo: "Mixing",
	Help: "torchvision's `MixUp` with that alpha. It comes last, and adds `soft_labels`.",
	New:  func(a *Arguments) Step { return a.mixing(Mixing{Mixup: a.alpha()}) },
}

var cutmixStep = Definition{
	Usage: "cutmix=1", InGo: "Mixing",
	Help: "torchvision's `CutMix`, in the same way.",
	New:  func(a *Arguments) Step { return a.mixing(Mixing{Cutmix: a.alpha()}) },
}

var mixupCutmixStep = Definition{
	Usage: "mixup-cutmix=0.2:1 or mixup-cutmix=0.8:1:smoothing=0.1", InGo: "Mixing",
	Help: "One of the two for each batch, with equal chances.",
	New:  func(a *Arguments) Step { return a.mixing(Mixing{Mixup: a.alpha(), Cutmix: a.alpha()}) },
}

func (a *Arguments) alpha() float64 {
	alpha := a.Number(a.Next())
	if alpha <= 0 {
		a.Fail("an alpha must be above 0")
	}
	return alpha
}

func (a *Arguments) mixing(m Mixing) Step {
	m.Smoothing, m.Classes = a.Number(a.Named("smoothing", "0")), a.Int(a.Named("classes", "0"))
	return m.Step()
}

// Mixing describes the batch steps mixup, cutmix and mixup-cutmix, which a loader carries out. Each
// mixes every sample of a batch with the one before it, and the first with the last.
type Mixing struct {
	// Mixup and Cutmix are the alphas of the two ways. If both are set, each batch takes one at random.
	Mixup, Cutmix float64
	// Smoothing is the share of each soft label that is spread evenly over all classes.
	Smoothing float64
	// Classes is the number of classes. It is needed where the data does not name them.
	Classes int

	chance float64 // That a batch is mixed. [Sometimes] changes it.
}

// Step returns the step, which must end its pipeline.
func (m Mixing) Step() Step { return m.withChance(1) }

func (m Mixing) withChance(chance float64) Step {
	m.chance = chance
	const mostClasses, leastAlpha, mostAlpha = 1 << 24, 1e-6, 1e6
	name := "mixup-cutmix"
	if m.Cutmix == 0 {
		name = "mixup"
	} else if m.Mixup == 0 {
		name = "cutmix"
	}
	number := func(prefix string, v float64) string { return option(prefix, spellNumber(v), "0") }
	step := &builtin{random: true, mixing: &m, withChance: m.withChance}
	step.spelling = spell(name, number("", m.Mixup), number("", m.Cutmix), number("smoothing=", m.Smoothing),
		option("classes=", m.Classes, 0), option("chance=", spellNumber(chance), "1"))
	return step.require(min(m.Mixup, m.Cutmix) >= 0 && Range{m.Mixup + m.Cutmix, mostAlpha}.within(leastAlpha, mostAlpha), "an alpha must be from 0.000001 to 1000000").
		require(chance >= 0 && chance <= 1, "chance must be from 0 to 1").
		require(m.Smoothing >= 0 && m.Smoothing < 1, "smoothing must be from 0 to below 1").
		require(m.Classes >= 0 && m.Classes <= mostClasses, "classes must be from 1 to %d", mostClasses)
}

// Mixing returns the batch step that ends the pipeline, or nil.
func (p *Plan) Mixing() *Mixing { return p.mixing }

// takeMixing returns the steps of a pipeline that work on single samples, and notes its batch step.
func (p *Plan) takeMixing(pipeline Pipeline) (Pipeline, error) {
	i := slices.IndexFunc(pipeline, func(step Step) bool { return traits(step).mixing != nil })
	if i < 0 {
		return pipeline, nil
	}
	step := traits(pipeline[i])
	err := step.invalid
	if i < len(pipeline)-1 {
		err = errors.New("this step works on whole batches, so it must come last; for both ways of mixing, use mixup-cutmix")
	} else if p.options.Masks || slices.ContainsFunc(pipeline, startsView) {
		err = errors.New("this step cannot serve masks or views")
	}
	if p.mixing = step.mixing; err != nil {
		return nil, problem.Optionf("transform %s: %w", step, err)
	}
	return pipeline[:i], nil
}

// Check returns an error if the samples have a field that describes one image, and cannot be mixed with it.
func (m *Mixing) Check(spec sample.Spec) error {
	for i := range spec {
		field := &spec[i]
		if is[sample.Mover](field) || field.Name == sample.Captions || field.Name == sample.Label && !is[*sample.Class](field) {
			return fmt.Errorf("the field %q, of kind %s, cannot be mixed; this step is for images with a class each", field.Name, field.Kind)
		}
	}
	return nil
}

// A Mix is what was drawn for one batch.
type Mix struct {
	// Own is the share of each result that is the sample's own. The rest is from the sample before it.
	Own float64
	// Box is the part of the image that changes. It is replaced if Cut is set, and otherwise blended.
	Box image.Rectangle
	Cut bool
}

// Draw returns the mix for a batch of images of some size.
func (m *Mixing) Draw(size image.Point, random *rand.Rand) Mix {
	whole := image.Rectangle{Max: size}
	if random.Float64() >= m.chance {
		return Mix{Own: 1, Cut: true}
	}
	if m.Cutmix == 0 || m.Mixup > 0 && random.IntN(2) == 0 {
		return Mix{Own: drawBeta(m.Mixup, random), Box: whole}
	}
	reach := math.Sqrt(1-drawBeta(m.Cutmix, random)) / 2
	centre, half := image.Pt(random.IntN(size.X), random.IntN(size.Y)), image.Pt(int(reach*float64(size.X)), int(reach*float64(size.Y)))
	box := image.Rectangle{centre.Sub(half), centre.Add(half)}.Intersect(whole)
	return Mix{Own: 1 - float64(box.Dx()*box.Dy())/float64(size.X*size.Y), Box: box, Cut: true}
}

// drawBeta draws from the beta distribution whose parameters are both alpha. By Ulrich's method (1984),
// that is one coordinate of a random point in a disc, whose radius has a distribution with a simple inverse.
func drawBeta(alpha float64, random *rand.Rand) float64 {
	if alpha >= 1 {
		radius := math.Sqrt(1 - math.Pow(random.Float64(), 2/(2*alpha-1)))
		return (1 + float64(radius*math.Cos(2*math.Pi*random.Float64()))) / 2
	}
	for { // That needs an alpha above one half. Jöhnk's method suits small ones, in logarithms so that nothing underflows.
		x, y := -random.ExpFloat64()/alpha, -random.ExpFloat64()/alpha
		if math.Exp(x)+math.Exp(y) <= 1 {
			return 1 / (1 + math.Exp(y-x))
		}
	}
}
