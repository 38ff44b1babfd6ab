package handover

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/sample"
)

// objects takes boxes alone, or named parts and the field's columns. Places are in pixels, as batches give them.
func (c *converter) objects(f *sample.Field, into *sample.Objects, v value) error {
	parts := maps.Clone(v.Parts)
	if v.Type != "parts" {
		parts = map[string]value{"boxes": v}
	}
	take := func(name string) value {
		defer delete(parts, name)
		return parts[name]
	}
	size, sizeErr := c.image.Size()
	corners, boxErr := c.rows(take("boxes"), 4, "boxes need x0, y0, x1 and y1")
	points, pointErr := c.rows(take("keypoints"), 3, "keypoints need x, y and a visibility")
	ignored, ignoredErr := numbers[int64](c, take("ignored"))
	masks, maskErr := c.instanceMasks(take("masks"))
	if err := cmp.Or(sizeErr, boxErr, pointErr, ignoredErr, maskErr, c.convert(f, &into.Classes, take("classes"))); err != nil {
		return err
	}
	width, height := float32(size.X), float32(size.Y)
	for b := range slices.Chunk(corners, 4) {
		box := sample.Box{X: b[0] / width, Y: b[1] / height, Width: (b[2] - b[0]) / width, Height: (b[3] - b[1]) / height}
		if box.Check() != nil { // Its message speaks of fractions.
			return fmt.Errorf("the box %v must be x0, y0, x1 and y1 in pixels, with an area, inside the %dx%d image", b, size.X, size.Y)
		}
		into.Boxes = append(into.Boxes, box)
	}
	for p := range slices.Chunk(points, 3) {
		into.Keypoints = append(into.Keypoints, sample.Keypoint{X: p[0] / width, Y: p[1] / height, Visibility: int(p[2])})
	}
	for _, flag := range ignored {
		into.Ignored = append(into.Ignored, flag != 0)
	}
	for _, file := range masks {
		into.Outlines = append(into.Outlines, sample.Outline{File: file})
	}
	return c.fill(f.Columns, into.Columns, parts)
}

// rows returns the numbers of an array whose last axis has the given length.
func (c *converter) rows(v value, length int, needs string) ([]float32, error) {
	values, err := numbers[float32](c, v)
	if len(values) > 0 && (len(v.Shape) < 2 || v.Shape[len(v.Shape)-1] != length) {
		err = fmt.Errorf("%s in a row each, and have the shape %v", needs, v.Shape)
	}
	return values, err
}

// instanceMasks returns a file for each object.
func (c *converter) instanceMasks(v value) ([][]byte, error) {
	if slices.Contains(v.Shape, 0) {
		return nil, nil
	} else if len(v.Shape) == 3 { // The first axis is the objects, and there is none for channels.
		v.Shape = append(v.Shape, 1)
	}
	return c.masks(v, false)
}
