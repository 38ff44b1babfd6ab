package source

import (
	"context"
	"regexp"
)

// voc is Pascal VOC: an XML file for each image, or masks in folders beside JPEGImages.
type voc struct{}

var vocAnnotation = regexp.MustCompile(`(?s)<annotation[\s>].*<(size|object|filename)>`)

func (voc) Recognizes(ctx context.Context, t *Tree) bool {
	return anyHolds(ctx, t, ".xml", vocAnnotation) ||
		hasFolder(t, "JPEGImages") && hasFolder(t, "SegmentationClass", "SegmentationObject", "ImageSets")
}

func (voc) List(context.Context, *Tree) (Samples, error) { return notRead("Pascal VOC annotations") }
