package transform

import (
	"fmt"
	"math"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Box marks a part of the upright image, in fractions of its width and height.
type Box struct {
	X, Y, Width, Height float32
	Slice               int  // Which of the job's slices it lies on, counted from 0.
	Gone                bool // The steps have left nothing of it.
}

func checkBoxes(boxes []Box, present []uint8) error {
	// A box may overhang the image, but one that is far larger is in pixels by mistake.
	fraction := func(v float32) bool { return v >= -1 && v <= 2 }
	for i, b := range boxes {
		if !fraction(b.X) || !fraction(b.Y) || !fraction(b.Width) || !fraction(b.Height) || b.Width < 0 || b.Height < 0 {
			return fmt.Errorf("box %d (x %v, y %v, width %v, height %v) is not in fractions of the image, from 0 to 1",
				i, b.X, b.Y, b.Width, b.Height)
		}
		if b.Slice < 0 || b.Slice >= len(present) || present[b.Slice] == 0 {
			return fmt.Errorf("box %d lies on slice %d, which is blank or missing", i, b.Slice)
		}
	}
	return nil
}

// paintMasks gives each slice its mask, at the size of its file.
func (t *task) paintMasks() {
	t.painted = extend(t.painted, len(t.present))
	for slice, present := range t.present {
		if present == 0 {
			continue
		}
		mask := Image{}
		if total := t.coveredArea(slice); total > 0 {
			pixel.Reset[float32](&t.painted[slice], t.fileSize.X, t.fileSize.Y, 1)
			mask = t.painted[slice]
			clear(mask.Float32)
			for _, box := range t.job.Boxes {
				if box.Slice == slice {
					paintBox(&mask, box, 1/total)
				}
			}
		}
		t.Masks = append(t.Masks, mask)
	}
}

// coveredArea adds up the areas of a slice's boxes, in pixels.
func (t *task) coveredArea(slice int) (total float64) {
	for _, box := range t.job.Boxes {
		if box.Slice == slice {
			across, down := extent(box.X, box.Width, t.fileSize.X), extent(box.Y, box.Height, t.fileSize.Y)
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
