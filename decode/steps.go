package decode

import (
	"cmp"
	"math"
	"runtime"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// steps is the compiled pipeline, which turns a sample's image into a tensor and moves its annotations with it.
type steps struct {
	plan *transform.Plan
	// imageBytes is the size of a finished image, or 0 if the pipeline does not fix its shape or it is padded to a stride.
	imageBytes int
	views      []view
	// spare is the scratch memory for decoding. Workers borrow it, so those that wait for a core or the disk hold none.
	spare pool.FreeList[pixelWorker]
	// borrowed has a place for each core, so further workers add no scratch memory. It is nil where there are none.
	borrowed chan struct{}
}

// newSteps compiles the pipeline. packedWith is the steps that the images went through before they were stored.
func newSteps(options *Options, spec sample.Spec, packedWith string) (*steps, error) {
	decoding := options.Decoding
	for i := range spec {
		decoding.Boxes = decoding.Boxes || is[sample.Mover](&spec[i])
	}
	plan, err := transform.Compile(options.Transform, decoding)
	if err != nil {
		return nil, err
	}
	if pad := float64(options.PadValue); (options.Pad || options.PadStride > 0) && !plan.Float() && (pad != math.Trunc(pad) || pad < 0 || pad > 255) {
		return nil, problem.Optionf("the pipeline gives bytes, so the padding must be a whole number from 0 to 255, not %v", pad)
	}
	s := &steps{plan: plan, views: viewsOf(plan)}
	if cores := runtime.GOMAXPROCS(0); options.Workers > cores {
		s.borrowed = make(chan struct{}, cores)
	}
	if shape, fixed := plan.Shape(); fixed && options.PadStride == 0 {
		s.imageBytes = pixel.Count(shape) * elementSize[plan.Type()]
	}
	return s, cmp.Or(plan.CheckAfter(packedWith), plan.CheckFields(spec))
}

// pixelWorker lets a FreeList hold a transform.Worker, whose zero value cannot be used.
type pixelWorker struct{ *transform.Worker }

func (s *steps) borrow() *pixelWorker {
	if s.borrowed != nil {
		s.borrowed <- struct{}{}
	}
	w := s.spare.Get()
	if w.Worker == nil {
		w.Worker = s.plan.NewWorker()
	}
	return w
}

func (s *steps) giveBack(w *pixelWorker) {
	if s.spare.Put(w); s.borrowed != nil {
		<-s.borrowed
	}
}

// finished is what the steps make of one sample.
type finished struct {
	image, mask transform.Tensor
	views       []transform.Tensor
	depth       int
}
