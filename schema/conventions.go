package schema

import (
	"fmt"
	"strings"

	"github.com/tfshard/tfshard/proto"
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
)

// The conventions that are only read.
const (
	captchaTrainer  Convention = "captcha-trainer"
	fsns            Convention = "fsns"
	objectDetection Convention = "object-detection"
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

// names are the features of one convention. An empty name stands for none.
type names struct {
	image, label, className, key string
	// corners holds the boxes: four features of xmin, ymin, xmax and ymax, or one
	// with ymin, xmin, ymax and xmax for each box. It is nil for tfshard's own form.
	corners                        []string
	boxClasses, boxNames, boxMasks string
	others                         []string // Written for the convention's readers, and never read.
}

func (c Convention) names() names {
	n := names{image: "image", label: "label", key: "key"}
	if c == ImageNet || c == fsns || c == objectDetection {
		n = names{image: "image/encoded", key: "image/filename"}
	}
	switch c {
	case ImageNet:
		n.label, n.className, n.corners, n.boxClasses = "image/class/label", "image/class/text", cornerFeatures[:], imageNetBoxClasses
		n.others = []string{widthFeature, heightFeature, "image/format", "image/colorspace", "image/channels", "image/class/synset", n.className, n.boxClasses}
	case fsns:
		n.label = "image/text"
	case objectDetection:
		n.corners, n.boxClasses, n.boxNames, n.boxMasks = cornerFeatures[:], "image/object/class/label", "image/object/class/text", "image/object/mask"
	case TFDS:
		n.corners, n.boxClasses = []string{"objects/bbox"}, "objects/label"
	case captchaTrainer:
		n.image = "input"
	}
	return n
}

// boxes names a feature that records with boxes have.
func (n names) boxes() string {
	if n.corners == nil {
		return boxesField
	}
	return n.corners[0]
}

const widthFeature, heightFeature, imageNetBoxClasses = "image/width", "image/height", "image/object/bbox/label"

var cornerFeatures = [4]string{"image/object/bbox/xmin", "image/object/bbox/ymin", "image/object/bbox/xmax", "image/object/bbox/ymax"}

func (n names) loadNamedClass(f *sample.Field, example *proto.View, value sample.Value, _ *sample.Image) error {
	err := value.Load(f, example)
	value.(*sample.Class).Name, _ = example.Get(n.className).Bytes()
	return err
}
