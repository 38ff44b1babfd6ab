package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
)

// ErrNoImage means that an Example has no feature that is known to hold an image.
var ErrNoImage = errors.New("no image feature")

// None stands for the name of a label or key that is to be left out.
const None = "-"

// Options say what detection cannot find. The zero value leaves all to it.
type Options struct {
	// Image, Label and Key name features.
	Image, Label, Key string
	// Raw is set where the image is an array of pixels and not a file.
	Raw Raw
	// ClassOffset is added to every class id, those of boxes included.
	ClassOffset int64
	// BoxFrame is "stored" or "upright": whether another writer's boxes were drawn
	// before or after an image's EXIF rotation. By default the recorded size must tell.
	BoxFrame string
}

// Detect returns the Schema of an Example.
func Detect(example *proto.View) (Schema, error) { return Options{}.Detect(example) }

// Detect returns the Schema of an Example, with what the options say laid over it.
func (o Options) Detect(example *proto.View) (Schema, error) {
	for _, name := range []string{o.Image, o.Label, o.Key} {
		if name != "" && name != None && !has(example, name) {
			return Schema{}, problem.Optionf("there is no feature %q%s", name, among(example))
		}
	}
	s := conventionOf(example).Schema()
	if s.Image = cmp.Or(o.Image, s.Image); o.Image == "" && example.Get(s.Image).Kind() != proto.Bytes && (o.Raw == Raw{} || !has(example, s.Image)) {
		if s.Image = onlyImage(example); s.Image == "" {
			return Schema{}, fmt.Errorf("%w%s", ErrNoImage, among(example))
		}
	}
	s.Label = cmp.Or(o.Label, s.Label)
	s.Key = cmp.Or(o.Key, firstText(example, s.Key, "file_name", "image/filename", "filename", "image/source_id"), s.Key)
	s.Masks = firstText(example, "image/object/mask", "image/segmentation/class/encoded", "segmentation_mask")
	if s.Convention == TFDS && !has(example, s.Boxes) {
		s.Boxes, s.BoxClasses = "bbox", ""
	} else if own := Default().BoxClasses; has(example, own) { // As pack writes them under any convention.
		s.BoxClasses = own
	}
	s.Raw, s.ClassOffset = o.Raw, o.ClassOffset
	return s, nil
}

func conventionOf(example *proto.View) Convention {
	switch encoded := has(example, "image/encoded"); {
	case has(example, "image") && !has(example, "boxes") && (has(example, "objects/bbox") || isTFDSBox(example)):
		return TFDS
	case has(example, "image"):
		return Own
	case encoded && has(example, "image/class/label") && !has(example, "image/object/class/label"):
		return ImageNet
	case encoded && has(example, "image/text"):
		return FSNS
	case encoded:
		return ObjectDetection
	case example.Get("input").Kind() == proto.Bytes:
		return CaptchaTrainer
	}
	return Own
}

// isTFDSBox tells TFDS's single box from a feature of that name in pixels, or from a column of a table that tfshard packed.
func isTFDSBox(example *proto.View) bool {
	var memory [4]float32
	if example.Get("bbox").Len() != len(memory) || has(example, "key") {
		return false
	}
	box := example.Get("bbox").AppendFloats(memory[:0])
	return len(box) > 0 && 0 <= box[0] && box[0] <= box[2] && box[2] <= 1 && 0 <= box[1] && box[1] <= box[3] && box[3] <= 1
}

func has(example *proto.View, name string) bool { return example.Get(name).Kind() != proto.Missing }

func firstText(example *proto.View, names ...string) string {
	for _, name := range names {
		if example.Get(name).Kind() == proto.Bytes {
			return name
		}
	}
	return ""
}

// onlyImage returns the name of the feature that holds an image file, if just one does.
func onlyImage(example *proto.View) (found string) {
	for name, value := range example.All() {
		if file, _ := value.Bytes(); codec.Sniff(file) == codec.Unknown {
			continue
		} else if found != "" {
			return ""
		}
		found = string(name)
	}
	return found
}

func among(example *proto.View) string {
	var names []string
	for name := range example.All() {
		names = append(names, string(name))
	}
	if len(names) == 0 {
		return ": the record has no features"
	}
	slices.Sort(names)
	return " among " + human.List(names)
}
