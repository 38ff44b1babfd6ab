package sample

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/problem"
)

// Keypoint marks a place on an object, in fractions of the upright image's width and height.
type Keypoint struct {
	X, Y       float32
	Visibility int // Absent, Hidden or Visible.
}

// The values of a keypoint's Visibility, which are COCO's.
const (
	Absent  = iota // It is not marked, or not in the picture. Its X and Y are 0.
	Hidden         // It is marked, but something covers it.
	Visible        // It is marked and can be seen.
)

// Check refuses a visible point outside the image, and takes a hidden one there for absent.
// A point that only overshoots the image is put on its edge.
func (p *Keypoint) Check() error {
	inside := min(p.X, p.Y) >= -overshoot && max(p.X, p.Y) <= 1+overshoot
	switch {
	case p.Visibility < Absent || p.Visibility > Visible:
		return fmt.Errorf("has the visibility %d, which must be 0, 1 or 2", p.Visibility)
	case p.Visibility == Absent || p.Visibility == Hidden && !inside:
		*p = Keypoint{}
	case !inside:
		return fmt.Errorf("(x %v, y %v) lies outside the image: points are fractions of it, from 0 to 1", p.X, p.Y)
	}
	p.X, p.Y = min(max(p.X, 0), 1), min(max(p.Y, 0), 1)
	return nil
}

// move makes the point absent if it leaves the window.
func (p *Keypoint) move(m *Map) {
	x, y := m.Point(float64(p.X)*float64(m.From.X), float64(p.Y)*float64(m.From.Y))
	place := func(at float64, window int) float32 {
		inside := min(max(at, 0), float64(window))
		if math.Abs(inside-at) > sliver {
			p.Visibility = Absent
		}
		return float32(inside / float64(window))
	}
	if p.X, p.Y = place(x, m.To.X), place(y, m.To.Y); p.Visibility == Absent {
		*p = Keypoint{}
	}
}

func (f *Field) validateKeypoints() error {
	unknown := func(point int) bool { return point < 0 || point >= len(f.Keypoints) }
	if len(f.Mirror) > 0 && len(f.Mirror) != len(f.Keypoints) || slices.ContainsFunc(f.Mirror, unknown) {
		return problem.Optionf("field %q has %d keypoints, and its mirror %v must give a partner for each", f.Name, len(f.Keypoints), f.Mirror)
	}
	for point, partner := range f.Mirror {
		if f.Mirror[partner] != point {
			return problem.Optionf("in field %q a mirror makes point %d point %d, but not the other way round", f.Name, point, partner)
		}
	}
	for _, pair := range f.Skeleton {
		if unknown(pair[0]) || unknown(pair[1]) {
			return problem.Optionf("field %q has %d keypoints, and its skeleton joins %d and %d", f.Name, len(f.Keypoints), pair[0], pair[1])
		}
	}
	return nil
}

// leftHand matches what marks a point's name as that of a left one, as in left_eye, LShoulder or ear_l.
var leftHand = regexp.MustCompile(`left|^l|l$|[-_. ]l[-_. ]`)

// partners returns the field's Mirror, or else pairs its points by their names.
func (f *Field) partners() []int {
	if len(f.Mirror) > 0 {
		return f.Mirror
	}
	partners, rightHand := make([]int, len(f.Keypoints)), strings.NewReplacer("left", "right", "l", "r")
	for point := range partners {
		partners[point] = point
	}
	for point, name := range f.Keypoints {
		name = strings.ToLower(name)
		for _, at := range leftHand.FindAllStringIndex(name, -1) {
			mirrored := name[:at[0]] + rightHand.Replace(name[at[0]:at[1]]) + name[at[1]:]
			other := slices.IndexFunc(f.Keypoints, func(name string) bool { return strings.EqualFold(name, mirrored) })
			if other >= 0 && partners[point] == point && partners[other] == other {
				partners[point], partners[other] = other, point
			}
		}
	}
	return partners
}

// moveKeypoints moves the points, and swaps left and right if the map mirrors.
func (v *Objects) moveKeypoints(m *Map) {
	for i := range v.Keypoints {
		v.Keypoints[i].move(m)
	}
	if len(v.partners) == 0 || len(v.Keypoints)%len(v.partners) != 0 || !m.Mirrors() {
		return
	}
	for points := range slices.Chunk(v.Keypoints, len(v.partners)) {
		for point, partner := range v.partners {
			if point < partner {
				points[point], points[partner] = points[partner], points[point]
			}
		}
	}
}

func (v *Objects) drawKeypoints(f *Field, on Canvas) {
	for row := 0; row < len(v.Boxes) && len(v.Keypoints) > 0; row++ {
		points := v.Keypoints[row*len(f.Keypoints):][:len(f.Keypoints)]
		for _, pair := range f.Skeleton {
			if from, to := points[pair[0]], points[pair[1]]; from.Visibility != Absent && to.Visibility != Absent {
				on.Line(from, to, int64(row))
			}
		}
		for i, point := range points {
			if point.Visibility != Absent {
				on.Point(point, int64(i))
			}
		}
	}
}
