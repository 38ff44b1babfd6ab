package jpeg

import (
	"cmp"
	"errors"
	"fmt"
	"image"
)

// A window is the part of a frame that a job needs.
type window struct {
	crop  image.Rectangle // In shrunk pixels. Empty if no pixels are wanted.
	mcus  image.Rectangle // Those that hold its blocks.
	parts [maxComponents]part
}

// A part is the area of one component that a window covers.
type part struct {
	side    int             // A block becomes side x side samples.
	stretch image.Point     // Pixels to a sample.
	smooth  bool            // Whether samples are interpolated, rather than repeated.
	size    image.Point     // The samples of the whole image.
	blocks  image.Rectangle // Those that the crop depends on.
}

func newWindow(f *frame, job *Job) (window, error) {
	if job.Pix == nil {
		return window{mcus: image.Rectangle{Max: f.mcus}}, nil
	}
	shrink := cmp.Or(job.Shrink, 1)
	if shrink < 0 || 8%shrink != 0 {
		return window{}, fmt.Errorf("jpeg: cannot shrink by %d", shrink)
	}
	if job.Gray && f.count != 1 {
		return window{}, errors.New("jpeg: cannot decode a colour image as gray")
	}
	whole := image.Rectangle{Max: cover(f.size, image.Pt(shrink, shrink))}
	w := window{crop: cmp.Or(job.Crop, whole)}
	if w.crop.Empty() || !w.crop.In(whole) {
		return window{}, fmt.Errorf("jpeg: the crop %v is not a part of the image %v", w.crop, whole)
	}
	for i, c := range f.components[:f.count] {
		w.parts[i] = newPart(over(f.sampling, c.sampling), 8/shrink, whole.Max, w.crop)
		blocks := w.parts[i].blocks
		w.mcus = w.mcus.Union(image.Rectangle{over(blocks.Min, c.sampling), cover(blocks.Max, c.sampling)})
	}
	return w, job.checkOutput(w.crop.Size())
}

func newPart(stretch image.Point, side int, pixels image.Point, crop image.Rectangle) part {
	// Rather than shrink a subsampled component and then stretch it, shrink it less.
	for side < 8 && stretch.X%2 == 0 && stretch.Y%2 == 0 {
		side, stretch = 2*side, stretch.Div(2)
	}
	p := part{side: side, stretch: stretch, size: cover(pixels, stretch)}
	// These are the cases in which libjpeg-turbo interpolates.
	p.smooth = stretch == image.Pt(1, 2) || stretch.X == 2 && stretch.Y <= 2 && p.size.X > 2

	samples := image.Rectangle{over(crop.Min, stretch), cover(crop.Max, stretch)}
	if p.smooth {
		reach := stretch.Sub(image.Pt(1, 1))
		samples = image.Rectangle{samples.Min.Sub(reach), samples.Max.Add(reach)}.Intersect(image.Rectangle{Max: p.size})
	}
	p.blocks = image.Rectangle{samples.Min.Div(side), cover(samples.Max, image.Pt(side, side))}
	return p
}
