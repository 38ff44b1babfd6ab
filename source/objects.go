package source

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tfshard/tfshard/sample"
)

// slack is how many pixels a box may overshoot a picture of any size. sample.Box allows more on a large one.
const slack = 1.5

func (s *reading) fillObjects(f *sample.Field, v *sample.Objects) error {
	v.Reset(f)
	if v.BeforeEXIF = s.beforeEXIF; s.File == "" && s.Mask != "" && s.ObjectMask != "" {
		return s.fault(s.ObjectMask, s.findObjects(v))
	}
	for i := range s.Objects {
		if err := s.addObject(f, v, &s.Objects[i]); err != nil {
			return s.fault(s.File, fmt.Errorf("%s %d, on %s: %w", s.Noun, s.Objects[i].ID, s.key, err))
		}
	}
	return nil
}

// unit returns how many pixels a coordinate of 1 stands for, across and down.
func (s *reading) unit() [2]float64 {
	if s.Fractions {
		return [2]float64{float64(s.size.X), float64(s.size.Y)}
	}
	return [2]float64{1, 1}
}

func (s *reading) addObject(f *sample.Field, v *sample.Objects, o *object) error {
	unit := s.unit()
	width, height := float32(float64(s.size.X)/unit[0]), float32(float64(s.size.Y)/unit[1]) // In the object's unit.
	var box sample.Box
	box.X, box.Width = fitSide(o.Box[0]/width, o.Box[2]/width, s.size.X)
	box.Y, box.Height = fitSide(o.Box[1]/height, o.Box[3]/height, s.size.Y)
	switch {
	case o.Box[2] < 0 || o.Box[3] < 0:
		return errors.New("its box has its corners swapped")
	case o.Box[2] == 0 && o.Box[3] == 0:
		return errors.New("its box has no area")
	case box.Check() != nil:
		return fmt.Errorf("its box of %vx%v at %v,%v reaches outside the picture, which ends at %v,%v", o.Box[2], o.Box[3], o.Box[0], o.Box[1], width, height)
	}
	v.Boxes, v.Classes.IDs = append(v.Boxes, box), append(v.Classes.IDs, s.from.ClassID(f.Name, o.Class))
	if f.Ignorable {
		v.Ignored = append(v.Ignored, o.Ignored)
	}
	for i := range f.Keypoints {
		var point sample.Keypoint
		if n := o.Keypoints[min(3*i, len(o.Keypoints)):]; len(n) > 0 && n[2] != 0 {
			point = sample.Keypoint{X: n[0] / width, Y: n[1] / height, Visibility: int(n[2])}
		}
		if err := point.Check(); err != nil {
			return fmt.Errorf("keypoint %d %w", i, err)
		}
		v.Keypoints = append(v.Keypoints, point)
	}
	for _, column := range v.Columns {
		switch column := column.(type) {
		case *sample.Ints:
			column.Values = append(column.Values, o.ID)
		case *sample.Floats:
			column.Values = append(column.Values, o.Area)
		}
	}
	if !f.Outlines {
		return nil
	}
	if s.ObjectMask != "" {
		return s.addOutline(v, int(o.ID))
	}
	return parseOutline(o.Outline, unit, v.AddOutline())
}

// fitSide cuts one side of a box, in fractions of so many pixels, if it overshoots them slightly.
// A side of no length becomes one pixel: the official COCO has a few, and their objects are kept.
func fitSide(start, length float32, pixels int) (float32, float32) {
	pixel := 1 / float32(pixels)
	if length == 0 && start <= 1 {
		start, length = min(start, 1-pixel), pixel
	}
	if end := start + length; (start < 0 || end > 1) && start >= -slack*pixel && end <= 1+slack*pixel {
		return max(start, 0), min(end, 1) - max(start, 0)
	}
	return start, length
}

var errOutline = errors.New("its segmentation is neither polygons of x and y, nor counts and a size")

// parseOutline reads COCO's segmentation: polygons, whose numbers are multiplied by the unit, or run lengths in a list or a string.
func parseOutline(text string, unit [2]float64, outline *sample.Outline) (err error) {
	numbers := func(list gjson.Result) (found []float64) {
		found = make([]float64, 0, len(list.Raw)/6)
		list.ForEach(func(_, value gjson.Result) bool {
			if found = append(found, value.Num*unit[len(found)%2]); value.Type != gjson.Number {
				err = errOutline
			}
			return true
		})
		return found
	}
	parsed := gjson.Parse(text)
	if parsed.IsObject() {
		counts, size := parsed.Get("counts"), numbers(parsed.Get("size"))
		if len(size) != 2 || !counts.Exists() {
			return errOutline
		}
		if outline.Size = image.Pt(int(size[1]), int(size[0])); counts.Type == gjson.String {
			outline.RLE = []byte(counts.Str)
			return err
		}
		for _, run := range numbers(counts) {
			if outline.Runs = append(outline.Runs, uint32(run)); run < 0 || run > math.MaxUint32 {
				return errOutline
			}
		}
		return err
	}
	for _, polygon := range parsed.Array() {
		if !polygon.IsArray() { // Some tools leave out the outer list.
			outline.Polygons = [][]float64{numbers(parsed)}
			break
		}
		outline.Polygons = append(outline.Polygons, numbers(polygon))
	}
	if slices.ContainsFunc(outline.Polygons, func(polygon []float64) bool { return len(polygon)%2 != 0 }) {
		return errOutline
	}
	return err
}

// boundsOf returns the box around a polygon.
func boundsOf(polygon []float64) [4]float32 {
	left, top, right, bottom := polygon[0], polygon[1], polygon[0], polygon[1]
	for point := range slices.Chunk(polygon, 2) {
		left, top, right, bottom = min(left, point[0]), min(top, point[1]), max(right, point[0]), max(bottom, point[1])
	}
	return [4]float32{float32(left), float32(top), float32(right - left), float32(bottom - top)}
}

func checkKeypoints(numbers []float32) error {
	for point := range slices.Chunk(numbers, 3) {
		if len(point) < 3 || point[2] != 0 && point[2] != 1 && point[2] != 2 {
			return fmt.Errorf("its keypoint %v is not x, y and a visibility of 0, 1 or 2", point)
		}
	}
	return nil
}
