package decode

import (
	"context"
	"errors"
	"image"
	"math"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// steps is the stage that turns a sample's image into a tensor, and moves its annotations with it.
type steps struct {
	plan *transform.Plan
	// imageBytes is the size of a finished image, or 0 if the pipeline does not fix its shape.
	imageBytes int
	cache      *pixelCache // Nil if there is none.
	// spare is the scratch memory for decoding. Workers borrow it, so those that wait for a core or the disk hold none.
	spare pool.FreeList[pixelWorker]
}

// newSteps compiles the pipeline, for images that went through the steps packedWith when they were stored.
func newSteps(options *Options, spec sample.Spec, packedWith string) (*steps, error) {
	decoding := options.Decoding
	for i := range spec {
		_, moves := spec[i].New().(sample.Mover)
		decoding.Boxes = decoding.Boxes || moves
	}
	plan, err := transform.Compile(options.Transform, decoding)
	if err != nil {
		return nil, err
	}
	if pad := float64(options.PadValue); options.Pad && !plan.Float() && (pad != math.Trunc(pad) || pad < 0 || pad > 255) {
		return nil, problem.Optionf("the pipeline gives bytes, so the padding must be a whole number from 0 to 255, not %v", pad)
	}
	s := &steps{plan: plan}
	if shape, fixed := plan.Shape(); fixed {
		s.imageBytes = product(shape) * elementSize(plan.Float())
	}
	return s, plan.CheckAfter(packedWith)
}

type pixelWorker struct{ *transform.Worker }

func (s *steps) borrow() *pixelWorker {
	w := s.spare.Get()
	if w.Worker == nil {
		w.Worker = s.plan.NewWorker()
	}
	return w
}

// finished is what the steps make of one sample.
type finished struct {
	image, mask transform.Tensor
	size        image.Point
	depth       int
}

// stepRunner runs the steps on one goroutine.
type stepRunner struct {
	steps  *steps
	pixels *pixelWorker // Borrowed, or nil.
	job    transform.Job
	cached cacheReader
}

func (s *steps) newRunner() *stepRunner {
	return &stepRunner{steps: s, cached: s.cache.newReader()}
}

// errNotCached means that a sample came from the memo without its image, and the cache has lost its pixels.
var errNotCached = errors.New("the image has to be fetched")

// run takes a sample through the steps, from the cache if it can. It writes in place where out has room.
func (r *stepRunner) run(ctx context.Context, d *decoded, seed uint64, out *finished) error {
	job := &r.job
	*job = transform.Job{Sample: d.sample, Seed: seed, Out: out.image, Mask: out.mask, Kept: job.Kept}
	if !r.cached.lookUp(ctx, d, job) {
		return errNotCached
	}
	if r.pixels == nil {
		r.pixels = r.steps.borrow()
	}
	err := r.pixels.Run(job)
	*out = finished{job.Out, job.Mask, job.Size, sample.First[*sample.Image](d.sample).Slices()}
	if err == nil && job.Keep {
		r.cached.keep(ctx, d, job.Kept)
	}
	return err
}

// pause gives back the scratch memory, until the next run.
func (r *stepRunner) pause() {
	if r != nil && r.pixels != nil {
		r.steps.spare.Put(r.pixels)
		r.pixels = nil
	}
}
