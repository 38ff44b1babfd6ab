package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/sample"
)

// Convention is a family of feature names.
type Convention string

// The conventions that are both read and written. The zero Convention is tfshard's
// own, which also reads captcha_trainer's older files and TFDS's classification sets.
const (
	Own      Convention = ""
	ImageNet Convention = "imagenet"
	TFDS     Convention = "tfds"
	// ObjectDetection is that of TensorFlow's Object Detection API.
	ObjectDetection Convention = "object-detection"
)

// The conventions that are only read.
const (
	captchaTrainer Convention = "captcha-trainer"
	fsns           Convention = "fsns"
)

var written = []Convention{Own, ImageNet, TFDS, ObjectDetection}

// Writable reports whether samples can be written under the convention.
func (c Convention) Writable() bool { return slices.Contains(written, c) }

// Set reads tfshard, imagenet, tfds or object-detection, which makes a Convention a flag.Value.
func (c *Convention) Set(name string) error {
	for _, known := range written {
		if strings.EqualFold(name, known.String()) {
			*c = known
			return nil
		}
	}
	return fmt.Errorf("unknown schema %q: choose tfshard, imagenet, tfds or object-detection", name)
}

func (c Convention) String() string {
	if c == Own {
		return "tfshard"
	}
	return string(c)
}

// names are the features of one convention. An empty name stands for none.
type names struct {
	image, label, className, key string
	// corners holds the boxes: four features of xmin, ymin, xmax and ymax, or one
	// with ymin, xmin, ymax and xmax for each box. It is nil for tfshard's own form.
	corners              []string
	boxClasses, boxNames string
	detection            bool     // Objects have the further parts of the Object Detection API.
	others               []string // Written for the convention's readers. They are no fields of their own.
}

func (c Convention) names() names {
	const encoded, filename = "image/encoded", "image/filename"
	switch c {
	case ImageNet:
		return names{
			image: encoded, key: filename, label: "image/class/label", className: "image/class/text",
			corners: cornerFeatures[:], boxClasses: imageNetBoxClasses,
			others: []string{
				widthFeature, heightFeature, "image/format", "image/colorspace", "image/channels",
				synsetFeature, "image/class/text", imageNetBoxClasses,
			},
		}
	case ObjectDetection:
		return names{
			image: encoded, key: filename, corners: cornerFeatures[:],
			boxClasses: "image/object/class/label", boxNames: "image/object/class/text", detection: true,
		}
	case fsns:
		return names{image: encoded, key: filename, label: "image/text"}
	case TFDS:
		return names{image: "image", key: "key", label: "label", corners: []string{"objects/bbox"}, boxClasses: "objects/label"}
	case captchaTrainer:
		return names{image: "input", key: "key", label: "label"}
	}
	return names{image: "image", key: "key", label: "label"}
}

// boxes names a feature that records with boxes have.
func (n names) boxes() string {
	if n.corners == nil {
		return sample.Boxes
	}
	return n.corners[0]
}

const widthFeature, heightFeature, imageNetBoxClasses = "image/width", "image/height", "image/object/bbox/label"

const synsetFeature = "image/class/synset"

var cornerFeatures = [4]string{"image/object/bbox/xmin", "image/object/bbox/ymin", "image/object/bbox/xmax", "image/object/bbox/ymax"}
