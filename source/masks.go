package source

import (
	"context"
	"fmt"
	"path"
	"strings"
)

// maskFolders pairs each image with a mask or another target by name: images/1.jpg and masks/1.png, or 1.jpg and 1_mask.png.
type maskFolders struct{}

var (
	// imageFolders are named for holding images, and never for a class.
	imageFolders = []string{"images", "image", "imgs", "img", "img_dir", "JPEGImages", "PNGImages", "leftImg8bit", "imagesTr"}
	inputFolders = append([]string{"input", "inputs", "LR", "rgb", "frames"}, imageFolders...)
	// targetWords name a folder of targets, or end a target's name.
	targetWords = []string{
		"mask", "masks", "seg", "segs", "segmentation", "segmentations", "label", "labels", "labelsTr", "annotation", "annotations", "ann", "ann_dir",
		"gt", "gtFine", "groundtruth", "ground_truth", "trimaps", "target", "targets", "depth", "HR",
	}
)

func (maskFolders) Recognizes(_ context.Context, t *Tree) bool {
	return len(t.Options.Bytes) == 0 && findTarget(t) != ""
}

func (maskFolders) List(_ context.Context, t *Tree) (Samples, error) {
	if example := findTarget(t); example != "" {
		return notRead(fmt.Sprintf("images and masks (such as %s)", example))
	}
	return notRead("images and masks")
}

// findTarget returns a picture that belongs to another, or "".
func findTarget(t *Tree) string {
	hasInputs := hasFolder(t, inputFolders...)
	for name := range t.Files() {
		stem := strings.TrimSuffix(name, path.Ext(name))
		cut := strings.LastIndexAny(stem, "._-/")
		hasPartner := cut > 0 && isAmong(stem[cut+1:], targetWords) && len(t.catalog.withExtension(stem[:cut], t.namesSample)) > 0
		if (hasPartner || hasInputs && liesIn(name, targetWords)) && t.namesSample(name) {
			return name
		}
	}
	return ""
}
