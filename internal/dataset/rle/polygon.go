package rle

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"sort"
)

// COCO defines a polygon's pixels on a finer grid. Corners are rounded to that grid, and a
// pixel's centre lies between the grid's lines middle and middle + 1.
const (
	fineness = 5
	middle   = fineness / 2
)

// farthest bounds a corner's coordinates, in pixels.
const farthest = 1e8

// AddPolygons adds the union of polygons to an empty shape. Each lists x and y of its corners, in pixels.
func (s *Shape) AddPolygons(polygons [][]float64) error {
	for _, corners := range polygons {
		if len(corners)%2 != 0 {
			return fmt.Errorf("a polygon has %d numbers, and each corner needs two", len(corners))
		} else if i := slices.IndexFunc(corners, func(v float64) bool { return math.IsNaN(v) || math.Abs(v) > farthest }); i >= 0 {
			return fmt.Errorf("a polygon has the coordinate %v", corners[i])
		}
		corner := func(i int) image.Point {
			return image.Pt(round(float64(fineness*corners[i])), round(float64(fineness*corners[i+1])))
		}
		s.crossings = s.crossings[:0]
		for i := 0; i < len(corners); i += 2 {
			s.cross(corner(i), corner((i+2)%len(corners)))
		}
		slices.Sort(s.crossings)
		for i := 1; i < len(s.crossings); i += 2 {
			s.spans = append(s.spans, span{s.crossings[i-1], s.crossings[i]})
		}
	}
	all := s.spans
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	s.spans = s.spans[:0]
	for _, inside := range all {
		s.Add(inside.start, inside.end)
	}
	return nil
}

// round is COCO's rounding, which takes negative numbers towards zero.
func round(v float64) int { return int(v + 0.5) }

// cross notes, for each column whose centre an edge passes, the first pixel below the edge.
func (s *Shape) cross(a, b image.Point) {
	left, right := min(a.X, b.X), max(a.X, b.X)
	steep := max(a.Y-b.Y, b.Y-a.Y) > right-left
	if steep && a.Y > b.Y || !steep && a.X > b.X {
		a, b = b, a
	}
	// The edge is traced in whole steps along its longer axis. This gives the other coordinate.
	way := b.Sub(a)
	after := func(steps, start, change, length int) int {
		return round(float64(start) + float64(float64(change)/float64(length)*float64(steps)))
	}
	for column := firstPixelFrom(left); column < min(firstPixelFrom(right), s.Size.X); column++ {
		x, y := column*fineness+middle, 0
		if steep {
			y = a.Y - 1 + sort.Search(way.Y, func(steps int) bool { return after(steps, a.X, way.X, way.Y) > x == (way.X > 0) })
		} else {
			y = min(after(x-a.X, a.Y, way.Y, way.X), after(x+1-a.X, a.Y, way.Y, way.X))
		}
		s.crossings = append(s.crossings, column*s.Size.Y+min(firstPixelFrom(y), s.Size.Y))
	}
}

// firstPixelFrom returns the first pixel whose centre lies beyond a line of the fine grid.
func firstPixelFrom(line int) int { return max(line-middle+fineness-1, 0) / fineness }
