package schema

import (
	"cmp"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// detect finds the image, key, boxes and mask of another writer's records, from the first one.
func (o Options) detect(d *Description, first *proto.View) *Mapping {
	c := conventionOf(first)
	names, spec := c.names(), sample.Spec{}
	if c == TFDS && !has(first, names.corners[0]) {
		names.corners, names.boxClasses = []string{"bbox"}, ""
	}
	boxes := sample.Field{Name: sample.Boxes, Kind: "objects", Optional: true}
	if d.addNames(&boxes, "box_classes"); boxes.Classes == nil {
		d.addNames(&boxes, names.boxClasses)
	}
	if c == ImageNet && boxes.Classes == nil {
		boxes.Classes = d.Classes
	}
	if c == ObjectDetection {
		spec = detectionSpec(boxes, first)
	} else if first.Get(names.boxes()).Kind() == proto.Float {
		spec = append(spec, boxes)
	}
	m := c.bind(spec, names, frame(o.BoxFrame))
	m.detectMask(first)
	m.key = cmp.Or(firstText(first, m.key, "file_name", "image/filename", "filename", sourceIDFeature), m.key)

	image := names.image
	if first.Get(image).Kind() != proto.Bytes && (o.Raw == Raw{} || !has(first, image)) {
		image = onlyImage(first)
	}
	if image != "" {
		m.setImage(image, Raw{})
	} else {
		m.noImage = problem.Errorf("%w%s; name it with {Options.Image} (and {Options.Raw} for an array of pixels)", ErrNoImage, among(first))
	}
	return m
}

// detectMask reads a segmentation if the first record has one that holds ids. One in colours or in JPEG stays a plain feature.
func (m *Mapping) detectMask(first *proto.View) {
	var ids sample.Pixels
	feature := firstText(first, maskFeature, "segmentation_mask")
	if file, _ := first.Get(feature).Bytes(); feature != "" && new(codec.Decoder).Decode(&codec.Job{Data: file, IDs: true, Out: &ids}) == nil && ids.Channels == 1 {
		m.set(len(m.Spec), sample.Field{Name: sample.Segmentation, Kind: "mask", Wide: len(ids.Uint16) > 0}, feature).load = loadStoredMask
	}
}

// detectLabel reads the label from the convention's usual feature, if the first record has one there.
func (m *Mapping) detectLabel(d *Description, first *proto.View) error {
	feature := m.convention.names().label
	if feature == "" || feature == m.feature(imageField) {
		return nil
	}
	err := m.setLabel(feature, d, first)
	switch {
	case m.noImage != nil: // Records that are not images may hold anything under that name.
		return nil
	case !has(first, feature):
		m.unlabelled = feature
		return nil
	}
	return err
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
		return fsns
	case encoded:
		return ObjectDetection
	case example.Get("input").Kind() == proto.Bytes:
		return captchaTrainer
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

// firstText returns the first of the names whose feature holds bytes.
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

// among ends a message with the names of a record's features.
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
