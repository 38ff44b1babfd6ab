package source

import (
	"context"
	"regexp"
)

// coco is images and JSON files that describe them all: annotations/instances_val2017.json, or train/_annotations.coco.json.
type coco struct{}

// cocoList matches the first entry of a list of images or annotations. Either may fill the start of the file.
var cocoList = regexp.MustCompile(`(?s)"images"\s*:\s*\[\s*\{.*?"(file_name|coco_url)"|"annotations"\s*:\s*\[\s*\{.*?"image_id"`)

func (coco) Recognizes(ctx context.Context, t *Tree) bool { return anyHolds(ctx, t, ".json", cocoList) }

func (coco) List(context.Context, *Tree) (Samples, error) { return notRead("COCO annotations") }
