package transform

import (
	"math"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A maskPainter is the source of the masks that [Options.Masks] asks for.
type maskPainter struct {
	input   *input
	boxes   []Box // As they were before any step.
	painted []Image
}

// load gives each slice its mask, at the size of its file.
func (p *maskPainter) load(l *layer) error {
	size := p.input.size
	p.painted = extend(p.painted, len(p.input.present))
	for slice, present := range p.input.present {
		if present == 0 {
			continue
		}
		mask := Image{}
		if total := p.coveredArea(slice); total > 0 {
			pixel.Reset[float32](&p.painted[slice], size.X, size.Y, 1)
			mask = p.painted[slice]
			clear(mask.Float32)
			for _, box := range p.boxes {
				if box.Slice == slice {
					paintBox(&mask, box, 1/total)
				}
			}
		}
		l.images = append(l.images, mask)
	}
	return nil
}

// coveredArea adds up the areas of a slice's boxes, in pixels.
func (p *maskPainter) coveredArea(slice int) (total float64) {
	for _, box := range p.boxes {
		if box.Slice == slice {
			across, down := extent(box.X, box.Width, p.input.size.X), extent(box.Y, box.Height, p.input.size.Y)
			total += float64((across.Max - across.Min) * (down.Max - down.Min))
		}
	}
	return total
}

// paintBox adds to each pixel the share of it that the box covers, times a weight.
func paintBox(mask *Image, box Box, weight float64) {
	across, down := extent(box.X, box.Width, mask.Width), extent(box.Y, box.Height, mask.Height)
	for y := int(down.Min); y < int(math.Ceil(down.Max)); y++ {
		row, rowWeight := pixel.Row[float32](mask, y), down.covers(y)*weight
		for x := int(across.Min); x < int(math.Ceil(across.Max)); x++ {
			row[x] += float32(across.covers(x) * rowWeight)
		}
	}
}

// extent returns the part of a box's side that lies inside the image, in pixels.
func extent(start, length float32, pixels int) Range {
	place := func(v float64) float64 { return float64(min(max(v, 0), 1) * float64(pixels)) }
	return Range{place(float64(start)), place(float64(start) + float64(length))}
}

// covers returns how much of the range lies between i and i+1.
func (r Range) covers(i int) float64 { return min(r.Max, float64(i+1)) - max(r.Min, float64(i)) }
