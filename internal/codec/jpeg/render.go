package jpeg

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

const (
	// batch is the most blocks that pass from decoding to the transform at a time, and
	// group the most that a vector kernel transforms at once.
	batch, group = 64, 4
	// vectorBytes is the shortest line that the vector kernels take.
	vectorBytes = 32
	// margin is the spare room on either side of a row of samples. It holds the repeated edge, the rest of a
	// group, and the padding of a line shorter than vectorBytes.
	margin = 48
)

// A blockSource gives quantized coefficients.
type blockSource interface {
	// load gives blocks of a component, from a given one rightward, which are
	// valid until the next call. Rows of MCUs are asked for from the top down,
	// except that the window's first may come after its second.
	load(out []*block, l *layout, component int, from image.Point)
}

// A renderer turns blocks into pixels, keeping only the rows that it still needs.
type renderer struct {
	planes [maxComponents]plane
	blocks [batch]*block
}

// A plane holds a component's latest samples.
type plane struct {
	part
	steps     block
	ring      []byte // Two rows of blocks, as interpolation reaches across their border.
	stride    int
	nextRow   int // Of blocks.
	near, far int // The rows of samples that the current line depends on.

	first, count int    // The samples of a row that lie under the crop.
	stretched    []byte // Their pixels.
	cropped      []byte // Those of the pixels that are inside the crop.
}

func (r *renderer) render(job *Job, f *frame, w *window, source blockSource) {
	planes, model := r.planes[:f.count], f.colorModel()
	for i := range planes {
		planes[i].reset(w.parts[i], f.components[i].quantizer, w.crop)
	}
	var lines [maxComponents][]byte
	for y := w.crop.Min.Y; y < w.crop.Max.Y; y++ {
		// A far row may lie in the next row of MCUs, so all planes first finish with this one.
		for i := range planes {
			p := &planes[i]
			p.near, p.far = p.rowsFor(y)
			for p.nextRow*p.side <= p.near {
				r.transformRow(p, i, source)
			}
		}
		for i := range planes {
			p := &planes[i]
			if p.nextRow*p.side <= p.far {
				r.transformRow(p, i, source)
			}
			lines[i] = p.line(y)
		}
		out := job.Pix[(y-w.crop.Min.Y)*job.Stride:][:w.crop.Dx()*job.channels()]
		if job.Gray {
			copy(out, lines[0])
		} else {
			model.toRGB(out, &lines)
		}
	}
}

// transformRow adds the next row of blocks to a plane.
func (r *renderer) transformRow(p *plane, component int, source blockSource) {
	l, out := layouts[p.side], p.ring[p.nextRow%2*p.side*p.stride:]
	for x := p.blocks.Min.X; x < p.blocks.Max.X; x += batch {
		n := min(batch, p.blocks.Max.X-x)
		source.load(r.blocks[:n], l, component, image.Pt(x, p.nextRow))
		for ; n%group != 0; n++ {
			r.blocks[n] = r.blocks[0]
		}
		inverseDCT(out[p.column(x*p.side):], p.stride, r.blocks[:n], &p.steps, l)
	}
	if p.smooth {
		p.extendEdges(out)
	}
	p.nextRow++
}

func (p *plane) reset(pt part, q quantizer, crop image.Rectangle) {
	p.part, p.nextRow = pt, pt.blocks.Min.Y
	p.stride = pt.blocks.Dx()*pt.side + 2*margin
	p.ring = pixel.Resize(p.ring, 2*pt.side*p.stride)
	layouts[pt.side].arrangeSteps(&p.steps, q)

	left, right := crop.Min.X/pt.stretch.X, ceilDiv(crop.Max.X, pt.stretch.X)
	p.first, p.count = p.column(left), right-left
	if pt.smooth {
		p.count = max(p.count, vectorBytes)
	}
	p.stretched = pixel.Resize(p.stretched, p.count*pt.stretch.X)
	p.cropped = p.stretched[crop.Min.X%pt.stretch.X:][:crop.Dx()]
}

// row returns a row of samples, with its margins.
func (p *plane) row(y int) []byte {
	return p.ring[y&(2*p.side-1)*p.stride:][:p.stride]
}

// column returns where in a row the image's x'th sample lies.
func (p *plane) column(x int) int { return margin + x - p.blocks.Min.X*p.side }
