package source

import (
	"context"
	"regexp"
)

// yolo has a text file for each image, with an object on each line: its class id, and then fractions of the image.
// Ultralytics names the classes in a YAML file, and Darknet in obj.names.
type yolo struct{}

var (
	yoloObject   = regexp.MustCompile(`^\W*\d+(\.0+)?[ \t]+-?[01]?\.\d+(e-\d+)?([ \t]+-?[01](\.\d*)?|[ \t]+\.\d+|[ \t]+\d\.?\d*e-\d+){3}`)
	yoloSettings = regexp.MustCompile(`(?ms)^train\s*[:=].*^names\s*[:=]|^names\s*[:=].*^train\s*[:=]`)
)

func (yolo) Recognizes(ctx context.Context, t *Tree) bool {
	return anyHolds(ctx, t, ".yaml", yoloSettings) || anyHolds(ctx, t, ".yml", yoloSettings) ||
		anyHolds(ctx, t, ".data", yoloSettings) || anyHolds(ctx, t, ".txt", yoloObject)
}

func (yolo) List(context.Context, *Tree) (Samples, error) {
	return notRead("YOLO labels (Ultralytics or Darknet)")
}
