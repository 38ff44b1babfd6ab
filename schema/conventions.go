package schema

import (
	"fmt"
	"strings"
)

// Convention is a family of feature names.
type Convention string

// The conventions that are both read and written. The zero Convention is tfshard's
// own, which also reads captcha_trainer's older files and TFDS's classification sets.
const (
	Own      Convention = ""
	ImageNet Convention = "imagenet"
	TFDS     Convention = "tfds"
)

// The conventions that are only read.
const (
	CaptchaTrainer  Convention = "captcha-trainer"
	FSNS            Convention = "fsns"
	ObjectDetection Convention = "object-detection"
)

// Set reads tfshard, imagenet or tfds, which makes a Convention a flag.Value.
func (c *Convention) Set(name string) error {
	for _, written := range []Convention{Own, ImageNet, TFDS} {
		if strings.EqualFold(name, written.String()) {
			*c = written
			return nil
		}
	}
	return fmt.Errorf("unknown schema %q: choose tfshard, imagenet or tfds", name)
}

func (c Convention) String() string {
	if c == Own {
		return "tfshard"
	}
	return string(c)
}

// Schema returns the convention's feature names.
func (c Convention) Schema() Schema {
	s := Schema{Convention: c, Image: "image/encoded", Key: "image/filename"}
	switch c {
	case ImageNet:
		s.Label, s.ClassName = "image/class/label", "image/class/text"
		s.Boxes, s.BoxClasses, s.boxForm = cornerFeatures[0], "image/object/bbox/label", cornerLists
	case FSNS:
		s.Label = "image/text"
	case ObjectDetection:
		s.Boxes, s.BoxClasses, s.BoxNames, s.boxForm = cornerFeatures[0], "image/object/class/label", "image/object/class/text", cornerLists
	case TFDS:
		s.Image, s.Label, s.Key = "image", "label", "key"
		s.Boxes, s.BoxClasses, s.boxForm = "objects/bbox", "objects/label", cornerRows
	case CaptchaTrainer:
		s.Image, s.Label, s.Key = "input", "label", "key"
	default:
		s.Image, s.Label, s.Key = "image", "label", "key"
		s.Boxes, s.BoxSlices, s.BoxClasses = "boxes", "box_slices", "box_classes"
	}
	return s
}

// Default is how tfshard names its own features.
func Default() Schema { return Own.Schema() }
