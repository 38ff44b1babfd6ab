package schema

import (
	"image"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// frame says whether annotations were drawn on an image as it is stored, which is
// how TensorFlow sees it, or after its EXIF rotation. If it is empty, each record's size decides.
type frame string

const (
	storedFrame  frame = "stored"
	uprightFrame frame = "upright"
)

// turnsBoxes reports whether a record's boxes must turn with its image. The recorded size decides, where it can.
func (f frame) turnsBoxes(example *proto.View, header codec.Header) (bool, error) {
	if header.Orientation <= 1 {
		return false, nil
	}
	width, hasWidth := example.Get(widthFeature).Int()
	height, hasHeight := example.Get(heightFeature).Int()
	size := image.Pt(int(width), int(height))
	upright, stored := size == image.Pt(header.Width, header.Height), size == image.Pt(header.StoredSize())
	doubt := "the recorded width and height fit it neither way"
	switch {
	case f != "":
		return f == storedFrame, nil
	case upright != stored:
		return stored, nil
	case !hasWidth || !hasHeight:
		doubt = "the record gives no width and height"
	case upright:
		doubt = "the recorded width and height fit it either way"
	}
	return false, problem.Errorf("its image has an EXIF rotation, and %s, so its boxes may lie on the stored or the upright image: "+
		"say which with {Options.BoxFrame=stored}, which is what TensorFlow shows, or {Options.BoxFrame=upright}", doubt)
}

// turnMask makes another writer's mask upright. It lies on the stored image, unless its size fits only the upright one.
func turnMask(mask *sample.Mask, of codec.Header) {
	if of.Orientation <= 1 {
		return
	}
	stored, upright := image.Pt(of.StoredSize()), image.Pt(of.Width, of.Height)
	if header, _ := codec.ReadHeader(mask.File); image.Pt(header.Width, header.Height) != stored {
		return
	}
	place := func(x, y float32) (float64, float64) {
		x, y = of.Upright(x, y)
		return float64(x) * float64(upright.X), float64(y) * float64(upright.Y)
	}
	x, y := place(0, 0)
	rightX, rightY := place(1, 0)
	downX, downY := place(0, 1)
	width, height := float64(stored.X), float64(stored.Y)
	mask.Move(sample.Map{
		X: [3]float64{(rightX - x) / width, (downX - x) / height, x}, Y: [3]float64{(rightY - y) / width, (downY - y) / height, y},
		From: stored, To: upright,
	})
}

func loadTurnedMask(f *sample.Field, example *proto.View, value sample.Value, on *sample.Image) error {
	err := value.Load(f, example)
	turnMask(value.(*sample.Mask), headerOf(on))
	return err
}
