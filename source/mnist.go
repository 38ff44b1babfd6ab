package source

import (
	"context"
	"errors"
	"regexp"
)

// mnist is the idx files of MNIST and its kin: all images of a split in one file, and their labels in another.
type mnist struct{}

var idxImages = regexp.MustCompile(`idx3[-.]ubyte(\.gz)?$`)

// Recognizes leaves a tree alone if the images have been unpacked beside the idx files.
func (mnist) Recognizes(_ context.Context, t *Tree) (found bool) {
	for name := range t.Files() {
		if t.namesSample(name) {
			return false
		}
		found = found || idxImages.MatchString(name)
	}
	return found
}

func (mnist) List(context.Context, *Tree) (Samples, error) {
	return Samples{}, errors.New("it holds MNIST idx files, a layout that is not read yet: save their images as files, in a folder a class")
}
