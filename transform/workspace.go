package transform

import (
	"fmt"
	"image"

	"github.com/tfshard/tfshard/internal/kernel"
)

// A workspace is the memory in which samples are worked on, one after another.
type workspace struct {
	maxPixels int
	renderer  renderer
	blurrer   kernel.Blurrer
	toner     kernel.Toner
	table     kernel.Table
	gaussian  kernel.Gaussian
	recoder   recoder
	drawn     []drawn   // By a policy.
	values    []float32 // A row of a patch.
	warper    kernel.Warper

	bends      []kernel.Bend
	bendsInUse int // By the current job.
	noise      []float32
	channels   channelLoop
}

// extend returns s with at least n elements. The old ones keep their memory.
func extend[T any](s []T, n int) []T { return append(s, make([]T, max(n-len(s), 0))...) }

// checkPixels refuses an image of more than limit pixels.
func checkPixels(size image.Point, limit int) error {
	if size.Y > 0 && size.X > limit/size.Y {
		return fmt.Errorf("it needs an image of %dx%d pixels, over the limit of %d", size.X, size.Y, limit)
	}
	return nil
}

// checkSides is for steps whose working memory grows with a side, however thin the image.
func checkSides(size image.Point) error {
	if max(size.X, size.Y) > kernel.MaxSide {
		return fmt.Errorf("it needs an image of %dx%d pixels, but a side may have at most %d", size.X, size.Y, kernel.MaxSide)
	}
	return nil
}
