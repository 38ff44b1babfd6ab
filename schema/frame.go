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

// loadStoredMask reads a mask that lies on the image as TensorFlow sees it.
func loadStoredMask(f *sample.Field, example *proto.View, value sample.Value, _ *sample.Image) error {
	err := value.Load(f, example)
	value.(*sample.Mask).BeforeEXIF = true
	return err
}

// storeStoredMask is the inverse of loadStoredMask. A mask that has moved is
// written as gray, which matters too: TensorFlow decodes a palette to its colours.
func storeStoredMask(f *sample.Field, example *proto.Builder, value sample.Value, s *sample.Sample) error {
	example.Bytes("image/segmentation/class/format", []byte("png"))
	if turn, err := sample.First[*sample.Image](s).Turn(); err == nil {
		mask := value.(*sample.Mask)
		mask.Move(turn.Inverse())
		defer mask.Move(turn)
	}
	return value.Store(f, example)
}

// writeSize records the size of the image as it is stored.
func writeSize(example *proto.Builder, header codec.Header) {
	width, height := header.StoredSize()
	example.Ints(widthFeature, int64(width))
	example.Ints(heightFeature, int64(height))
}
