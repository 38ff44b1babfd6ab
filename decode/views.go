package decode

import (
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/transform"
)

// A view is a tensor that the steps make of each sample beside its first. Its shape is always fixed.
type view struct {
	name  string // Of its array.
	shape []int
	bytes int // For one sample.
}

func viewsOf(plan *transform.Plan) (views []view) {
	for i, shape := range plan.Views() {
		views = append(views, view{"images_" + strconv.Itoa(i+1), shape, pixel.Count(shape) * elementSize[plan.Type()]})
	}
	return views
}

// allocateViews gives a batch room for the views of so many items.
func (s *steps) allocateViews(b *scratch, items int) {
	b.views = b.views[:0]
	for _, v := range s.views {
		b.views = append(b.views, b.memory.allocate(items*v.bytes))
	}
}

// layViews has the steps write a part's views straight into the batch. first is the number of its first item.
func (s *steps) layViews(outputs []finished, b *scratch, first int) {
	for i := range outputs {
		outputs[i].views = resize(outputs[i].views, len(s.views))
		for k, v := range s.views {
			lay(&outputs[i].views[k], s.plan.Type(), b.views[k][(first+i)*v.bytes:][:v.bytes])
		}
	}
}

// joinViews makes the arrays of the good samples' views. It follows joinImages.
func (s *steps) joinViews(b *Batch) {
	b.Views = resize(b.Views, len(s.views))
	for k, v := range s.views {
		t := &b.Views[k]
		if t.Type, t.Shape = s.plan.Type(), append(t.Shape[:0], b.Len()); b.Len() == 0 {
			t.Shape = append(t.Shape, v.shape...)
		}
		t.stack(b, v.name, b.scratch.views[k], func(f *finished) *transform.Tensor { return &f.views[k] }, 0, 0)
	}
}
