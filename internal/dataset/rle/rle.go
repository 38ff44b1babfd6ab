// Package rle holds shapes as COCO does: as runs of pixels down the columns of a
// picture, from left to right. Its results equal those of pycocotools.
package rle

import (
	"bytes"
	"errors"
	"fmt"
	"image"
)

// Shape is a set of pixels in a picture. The zero value is ready for Reset.
type Shape struct {
	Size image.Point

	spans     []span // In order, and apart from each other.
	crossings []int  // Memory for a polygon.
}

// span is the pixels from start up to end, where pixel x, y has the number x·height + y.
type span struct{ start, end int }

// Reset empties the shape, and keeps its memory.
func (s *Shape) Reset(size image.Point) { s.Size, s.spans = size, s.spans[:0] }

// Add adds the pixels from start up to end, in the order of the columns. No earlier call may have had a later start.
func (s *Shape) Add(start, end int) {
	if n := len(s.spans); n > 0 && start <= s.spans[n-1].end {
		s.spans[n-1].end = max(s.spans[n-1].end, end)
	} else if start < end {
		s.spans = append(s.spans, span{start, end})
	}
}

// AddColumns adds the ones of a picture of zeros and ones that lies column by column.
func (s *Shape) AddColumns(pixels []uint8) {
	next := func(from int, value uint8) int {
		if i := bytes.IndexByte(pixels[from:], value); i >= 0 {
			return from + i
		}
		return len(pixels)
	}
	for end := 0; end < len(pixels); {
		start := next(end, 1)
		end = next(start, 0)
		s.Add(start, end)
	}
}

// AddRuns adds COCO's uncompressed counts: the lengths of runs that lie outside and inside by turns.
func (s *Shape) AddRuns(runs []uint32) error {
	at := 0
	for i, run := range runs {
		if i%2 == 1 {
			s.Add(at, at+int(run))
		}
		at += int(run)
	}
	return s.checkTotal(at)
}

func (s *Shape) checkTotal(pixels int) error {
	if pixels != s.Size.X*s.Size.Y {
		return fmt.Errorf("its runs cover %d pixels, and its image has %dx%d", pixels, s.Size.X, s.Size.Y)
	}
	return nil
}

// In compressed counts, a signed number is written five bits to a character, lowest first.
// From the fourth run on, that number is the difference from the run two before.
const (
	firstDigit = '0'
	digitBits  = 5
	digitMask  = 1<<digitBits - 1
	signBit    = 1 << (digitBits - 1)
	moreBit    = 1 << digitBits
)

var errText = errors.New("its counts are not COCO's compressed RLE")

// AddText adds COCO's compressed counts.
func (s *Shape) AddText(text []byte) error {
	var runs [2]int // The latest outside and inside.
	at, count, number, shift := 0, 0, 0, 0
	for _, char := range text {
		digit := int(char - firstDigit)
		if digit >= 2*moreBit || shift > 32 {
			return errText
		}
		if number, shift = number|digit&digitMask<<shift, shift+digitBits; digit&moreBit != 0 {
			continue
		}
		if digit&signBit != 0 {
			number -= 1 << shift
		}
		if count > 2 {
			number += runs[count%2]
		}
		if number < 0 {
			return errText
		} else if count%2 == 1 {
			s.Add(at, at+number)
		}
		runs[count%2], at, count, number, shift = number, at+number, count+1, 0, 0
	}
	if shift > 0 {
		return errText
	}
	return s.checkTotal(at)
}

// AppendText appends the shape as COCO's compressed counts.
func (s *Shape) AppendText(text []byte) []byte {
	var runs [2]int
	at, count := 0, 0
	runTo := func(end int) {
		number := end - at
		if count > 2 {
			number -= runs[count%2]
		}
		for ; number < -signBit || number >= signBit; number >>= digitBits {
			text = append(text, byte(firstDigit+number&digitMask+moreBit))
		}
		text = append(text, byte(firstDigit+number&digitMask))
		runs[count%2], at, count = end-at, end, count+1
	}
	for _, inside := range s.spans {
		runTo(inside.start)
		runTo(inside.end)
	}
	if total := s.Size.X * s.Size.Y; at < total {
		runTo(total)
	}
	return text
}

// Area returns the number of pixels.
func (s *Shape) Area() (pixels int) {
	for _, inside := range s.spans {
		pixels += inside.end - inside.start
	}
	return pixels
}

// Bounds returns the least rectangle that holds the shape.
func (s *Shape) Bounds() (bounds image.Rectangle) {
	height := s.Size.Y
	for _, inside := range s.spans {
		r := image.Rect(inside.start/height, 0, (inside.end-1)/height+1, height)
		if r.Dx() == 1 {
			r.Min.Y, r.Max.Y = inside.start%height, (inside.end-1)%height+1
		}
		bounds = bounds.Union(r)
	}
	return bounds
}

// Draw sets the pixels of an area, row by row, to 1 inside the shape and 0 outside. The area must hold the shape.
func (s *Shape) Draw(pixels []uint8, area image.Rectangle) {
	clear(pixels)
	for _, inside := range s.spans {
		x, y := inside.start/s.Size.Y, inside.start%s.Size.Y
		for range inside.end - inside.start {
			pixels[(y-area.Min.Y)*area.Dx()+x-area.Min.X] = 1
			if y++; y == s.Size.Y {
				x, y = x+1, 0
			}
		}
	}
}
