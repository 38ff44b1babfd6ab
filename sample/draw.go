package sample

import (
	"fmt"

	"github.com/tfshard/tfshard/internal/text/human"
)

// Drawer is a value that a preview shows.
type Drawer interface {
	// Draw shows the value as it is after its moves.
	Draw(f *Field, on Canvas) error
}

// Canvas is a sample's finished image in a preview. A shade is a number that
// chooses a colour. Text must hold no control characters.
type Canvas interface {
	// Caption adds a line below the image.
	Caption(text string)
	// Box outlines a box, and writes a name beside it.
	Box(box Box, shade int64, name string)
	// Tint colours each pixel whose id is not 0 by that id plus shade. The ids
	// are one channel of 8 or 16 bits, at the size of the finished image.
	Tint(ids *Pixels, shade int64)
	// Line joins two keypoints, and Point marks one.
	Line(from, to Keypoint, shade int64)
	Point(point Keypoint, shade int64)
	// Inset shows a second picture in a corner.
	Inset(picture *Pixels)
}

// className spells a class for a person, as "cat (3)" or else as its id.
func (f *Field) className(id int64, name []byte) string {
	text := string(name)
	if text == "" && id >= 0 && id < int64(len(f.Classes)) {
		text = f.Classes[id]
	}
	if number := fmt.Sprint(id); text == "" || text == number {
		return number
	}
	return fmt.Sprintf("%s (%d)", human.Printable(text), id)
}
