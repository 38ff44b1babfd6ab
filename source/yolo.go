package source

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
)

// yolo has a text file for each image, with an object on each line: its class id, and then fractions of the image.
// Ultralytics describes the set in a YAML file, and Darknet in obj.data and obj.names.
//
// Classes are named by the YAML, or else by Options.BoxClassList, a .names or .labels file, or classes.txt.
// A val that repeats train is packed once, as train.
type yolo struct{}

var (
	yoloObject = regexp.MustCompile(`^\W*\d+(\.0+(e\+00)?)?[ \t]+-?\d?\.\d+(e[-+]\d+)?([ \t]+-?[01](\.\d*)?|[ \t]+\.\d+|[ \t]+\d\.?\d*e[-+]\d+){3}`)
	yoloKeys   = regexp.MustCompile(`(?ms)^\W?(train|val)\s*[:=].*^(names|nc)\s*[:=]|^\W?(names|nc)\s*[:=].*^(train|val)\s*[:=]`)

	yoloEndings = []string{".yaml", ".yml", ".data"}
)

func (yolo) Recognizes(ctx context.Context, t *Tree) bool {
	return anyHolds(ctx, t, ".txt", yoloObject) || slices.ContainsFunc(yoloEndings, func(ending string) bool {
		return hasEnding(t.Options.Annotations, ending) || anyHolds(ctx, t, ending, yoloKeys)
	})
}

func (yolo) List(ctx context.Context, t *Tree) (Samples, error) {
	set, err := readYOLOSet(ctx, t)
	if err != nil {
		return Samples{}, err
	}
	pictures := inputPictures(t, ".txt")
	items, err := set.choose(ctx, t, slices.Clone(pictures))
	if err != nil {
		return Samples{}, err
	}
	isSetting := setOf(set.files)
	labels, orphans := pair(pictures, filesWhere(t, func(name string) bool { return hasEnding(name, ".txt") && !isSetting[name] }), baseOf)
	if len(labels) == 0 {
		return Samples{}, errUnannotated("YOLO label file, as images/1.jpg has labels/1.txt")
	}
	for _, name := range orphans {
		if holds(ctx, t, name, yoloObject) {
			t.Reject(name, errOrphan)
		}
	}
	items, err = readItems(ctx, t, items, func(ctx context.Context, item *Item) error {
		a := &annotation{}
		annotate(t, item, a)
		text, err := readPartner(ctx, t, labels[item.Key], a)
		if err == nil {
			a.Objects, err = set.parseLabels(text)
		}
		return inFile(t.place(a.File).Path(), err)
	})
	countUnused(t, items, len(labels)+len(set.files))
	set.boxes.Outlines = slices.ContainsFunc(items, func(item Item) bool {
		return slices.ContainsFunc(annotationOf(&item).Objects, func(o object) bool { return o.Outline != "" })
	})
	return (&annotationReader{Noun: "line", Fractions: true}).samples(items, set.boxes), err
}

func (s *yoloSet) parseLabels(text string) (objects []object, err error) {
	for number, line := range table.Lines(text) {
		cells := strings.Fields(table.Trim(line))
		if len(cells) == 0 || cells[0][0] == '#' {
			continue
		}
		o := object{ID: int64(number)}
		if err := s.parseObject(cells, &o); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// parseObject reads a class, and then a box's centre and size, those and keypoints, or the corners of a polygon.
func (s *yoloSet) parseObject(cells []string, o *object) error {
	numbers := make([]float64, len(cells))
	for i, cell := range cells {
		var err error
		if numbers[i], err = strconv.ParseFloat(cell, 64); err != nil || !(math.Abs(numbers[i]) < math.MaxFloat32) {
			return fmt.Errorf("%q is not a number: a line has a class id and fractions such as 0.5, with spaces between them", cell)
		}
	}
	id := strconv.FormatFloat(numbers[0], 'f', -1, 64)
	if o.Class = className(s.boxes.Classes, id); s.boxes.Classes == nil && numbers[0] == float64(uint32(numbers[0])%classes.MaxNumbered) {
		o.Class = id
	} else if o.Class == "" {
		return fmt.Errorf("there is no class %s%s", cells[0], s.namedIn)
	}
	numbers = numbers[1:]
	switch points := len(s.boxes.Keypoints); {
	case len(numbers) == 4 || len(numbers) == 4+points*s.perPoint:
		o.Box = [4]float32{float32(numbers[0] - numbers[2]/2), float32(numbers[1] - numbers[3]/2), float32(numbers[2]), float32(numbers[3])}
		for point := range slices.Chunk(numbers[4:], max(s.perPoint, 1)) {
			visibility := 2.0
			if len(point) == 3 {
				visibility = point[2]
			} else if point[0] < 0 || point[1] < 0 || point[0]+point[1] == 0 {
				visibility = 0
			}
			o.Keypoints = append(o.Keypoints, float32(point[0]), float32(point[1]), float32(visibility))
		}
		return checkKeypoints(o.Keypoints)
	case points > 0:
		return fmt.Errorf("it has %d numbers after its class, and kpt_shape asks for %d", len(numbers), 4+points*s.perPoint)
	case len(numbers) < 6 || len(numbers)%2 != 0:
		return problem.Errorf("it has %s after its class: a box has 4, a polygon has pairs, and keypoints need a kpt_shape in the YAML file", human.Count(len(numbers), "number"))
	}
	o.Box, o.Outline = boundsOf(numbers), strings.ReplaceAll(fmt.Sprint([][]float64{numbers}), " ", ",")
	return nil
}
