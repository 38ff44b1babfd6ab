package transform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/problem"
)

// maxViews bounds the views of a pipeline.
const maxViews = 64

var viewStep = Definition{
	Usage: "view or view=8", InGo: "View",
	Help: "Starts the steps that make one view of the image, or this many.",
	New:  func(a *Arguments) Step { return View(a.Int(a.NextOr("1"))) },
}

// View starts a part of the pipeline that lasts up to the next View, and makes so many tensors, each with its own draws.
// All views start from the image that the steps before the first have made, so it is decoded once.
//
// The first view is the job's Out, and the annotations follow it. The others are its Views.
func View(count int) Step {
	return (&builtin{spelling: spell("view", option("", count, 1)), random: true, views: max(count, 1)}).
		require(count >= 1 && count <= maxViews, "the number of views must be from 1 to %d", maxViews)
}

func startsView(step Step) bool { return traits(step).views > 0 }

// Views returns a pipeline for each tensor that p makes: the shared steps, and then those of one [View].
func (p Pipeline) Views() (views []Pipeline) {
	first := slices.IndexFunc(p, startsView)
	if first < 0 {
		return []Pipeline{p}
	}
	for start, end := first, 0; start < len(p); start = end {
		for end = start + 1; end < len(p) && !startsView(p[end]); {
			end++
		}
		if traits(p[start]).invalid != nil {
			return []Pipeline{p[:end]}
		}
		views = append(views, slices.Repeat([]Pipeline{slices.Concat(p[:first], Pipeline{View(1)}, p[start+1:end])}, traits(p[start]).views)...)
	}
	return views
}

// addViews compiles the views after the first.
func (p *Plan) addViews(views []Pipeline) error {
	if len(views) >= maxViews {
		return problem.Optionf("a pipeline can have at most %d views", maxViews)
	}
	for i, steps := range views {
		view, err := compile(steps, p.options)
		if err != nil {
			return err
		}
		if err := p.checkView(view); err != nil {
			return problem.Optionf("transform view, number %d: %w", i+2, err)
		}
		p.views = append(p.views, view)
	}
	return nil
}

func (p *Plan) checkView(view *Plan) error {
	switch _, fixed := view.Shape(); {
	case !fixed:
		return errors.New("it needs a step that sets its size, such as random-resized-crop=96")
	case view.Type() != p.Type():
		return fmt.Errorf("it is %s and the first is %s; a step applies only to the view that it follows", view.Type(), p.Type())
	case view.decoding != p.decoding:
		return errors.New("a window must be in every view, or before the first")
	case slices.ContainsFunc(view.steps[slices.IndexFunc(view.steps, startsView):], needsFields):
		return errors.New("its steps cannot use the annotations, which follow only the first view")
	}
	return nil
}

func needsFields(step Step) bool {
	return traits(step).serves != nil || slices.ContainsFunc(traits(step).choices, needsFields)
}

// Views returns the shape of each of [Job.Views].
func (p *Plan) Views() (shapes [][]int) {
	for _, view := range p.views {
		shape, _ := view.Shape()
		shapes = append(shapes, shape)
	}
	return shapes
}

// runViews makes the job's Views from the image as it is, which they only read.
func (t *task) runViews() error {
	if len(t.plan.views) == 0 {
		return nil
	}
	if err := t.settlePatch(); err != nil {
		return err
	} else if err := t.image.flush(); err != nil {
		return err
	}
	if t.branch == nil {
		t.branch = new(Sample)
		t.branch.prepare(t.maxPixels)
	}
	s := t.branch
	t.job.Views = extend(t.job.Views, len(t.plan.views))[:len(t.plan.views)]
	for i, view := range t.plan.views {
		s.image.take(t.image.images, t.image.view.size())
		s.image.borrowed, s.image.view.colored, s.Rand, s.inverted, s.patch = true, t.image.view.colored, t.Rand, t.inverted, patch{}
		for k := slices.IndexFunc(view.steps, startsView) + 1; k < len(view.steps); k++ {
			if err := s.runStep(view.steps[k], view.forms[k]); err != nil {
				return fmt.Errorf("number %d, %s: %w", i+2, view.steps[k], err)
			}
		}
		t.fill(&t.job.Views[i], &view.result, s, &s.image)
	}
	return nil
}
