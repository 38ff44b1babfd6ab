// Package schema maps a labelled image to the features of an Example, and back.
//
// It knows the feature names of tfshard, captcha_trainer, TFDS, the ImageNet
// scripts, FSNS and the Object Detection API, and [Options] name any others.
// docs/interop.md lists them.
package schema

import (
	"fmt"

	"github.com/tfshard/tfshard/internal/codec/png"
)

// Sample is one labelled image. Its byte strings belong to whatever it was read from.
type Sample struct {
	Key []byte
	// Images holds one encoded image, or the slices of a volume in order.
	Images [][]byte
	// Boxes holds x, y, width and height for each box, as fractions of the upright image.
	Boxes []float32
	// BoxSlices tells on which slice of a volume each box lies, from 0. If it is empty, all lie on the first.
	BoxSlices []int64
	// BoxClasses and BoxNames are empty, or hold each box's class and its name.
	BoxClasses []int64
	BoxNames   [][]byte
	// Masks holds encoded images in which zero is the background.
	Masks [][]byte

	LabelKind LabelKind
	Text      []byte // UTF-8, where the label is Text.
	Class     int64  // Where the label is a Class.
	ClassName []byte // Where the record has one.

	doubt   string // Why the frame of the boxes is unsure.
	scratch *scratch
}

// scratch is the memory that a Sample keeps from one record to the next.
type scratch struct {
	floats      []float32
	ints        []int64
	levels      []byte
	interleaved []byte
	file        []byte
	wrapper     png.Wrapper
}

func (s *Sample) memory() *scratch {
	if s.scratch == nil {
		s.scratch = new(scratch)
	}
	return s.scratch
}

// CheckClass returns an error if the sample's class is not an id of the named classes.
func (s *Sample) CheckClass(classes []string) error {
	if s.Class < 0 || s.Class >= int64(len(classes)) {
		return fmt.Errorf("its class is %d, and the data set's classes run from 0 to %d", s.Class, len(classes)-1)
	}
	return nil
}

// LabelKind says what a label is.
type LabelKind uint8

// The kinds of label.
const (
	NoLabel LabelKind = iota
	Text
	Class
)

func (k LabelKind) String() string {
	switch k {
	case Text:
		return "text"
	case Class:
		return "class"
	default:
		return "none"
	}
}

// Set reads "text" or "class", which makes a LabelKind a flag.Value.
func (k *LabelKind) Set(name string) error {
	for _, kind := range []LabelKind{Text, Class} {
		if name == kind.String() {
			*k = kind
			return nil
		}
	}
	return fmt.Errorf("unknown kind of label %q: choose text or class", name)
}
