package source

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/schema"
)

// parseBoxes turns parsed numbers in the table's format into x, y, width and height.
func (l *lister) parseBoxes(numbers string) (boxes []float32, err error) {
	for text := range values(numbers) {
		number, _ := strconv.ParseFloat(text, 32)
		boxes = append(boxes, float32(number))
	}
	if len(boxes)%4 != 0 {
		return nil, fmt.Errorf("a box needs four numbers, and there are %d", len(boxes))
	}
	for box := range slices.Chunk(boxes, 4) {
		switch l.BoxFormat {
		case "xyxy":
			box[2], box[3] = box[2]-box[0], box[3]-box[1]
		case "cxcywh":
			box[0], box[1] = box[0]-box[2]/2, box[1]-box[3]/2
		}
		if !(box[2] > 0 && box[3] > 0) {
			return nil, errors.New("its box has no area: check --box-format")
		} else if !l.BoxPixels && !clip(box) {
			return nil, errors.New("its box reaches outside 0 to 1: check --box-format, and pass --box-pixels if it is in pixels")
		}
	}
	return boxes, nil
}

// clip trims a box that rounding has taken past the image's edge, and refuses one that is further out.
func clip(box []float32) bool {
	const slack = 0.02
	for axis := range 2 {
		start, end := box[axis], box[axis]+box[axis+2]
		if !(start >= -slack && end <= 1+slack && start < 1 && end > 0) {
			return false
		} else if start < 0 || end > 1 {
			box[axis], box[axis+2] = max(start, 0), min(end, 1)-max(start, 0)
		}
	}
	return true
}

// scaleBoxes turns pixels of the upright image into fractions of it.
func scaleBoxes(sample *schema.Sample) error {
	for i := range len(sample.Boxes) / 4 {
		image, box := sample.Images[0], sample.Boxes[4*i:4*i+4]
		if len(sample.BoxSlices) > 0 {
			image = sample.Images[sample.BoxSlices[i]]
		}
		header, err := codec.ReadHeader(image)
		if err != nil {
			return err
		}
		pixels, width, height := [4]float32(box), float32(header.Width), float32(header.Height)
		if box[0], box[1], box[2], box[3] = box[0]/width, box[1]/height, box[2]/width, box[3]/height; !clip(box) {
			return fmt.Errorf("its box of %vx%v at %v,%v reaches outside its %vx%v pixels: check --box-format", pixels[2], pixels[3], pixels[0], pixels[1], width, height)
		}
	}
	return nil
}
