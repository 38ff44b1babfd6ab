package sample

import (
	"cmp"
	"errors"
	"fmt"
	"image"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/problem"
)

// Target is a second image that a model learns to make, such as a depth map or a sharper
// copy. Its size is that of the image or a whole multiple of it, and stays so through
// the steps. It moves as a mask does, and the pixels that steps add are 0.
type Target struct{ Mask }

const targetKind = "target"

// maxTargetScale bounds how many times as wide as its image a target is.
const maxTargetScale = 16

// Kind returns "target".
func (*Target) Kind() string { return targetKind }

// TargetField returns the field for targets that have the channels and the depth of one file.
func TargetField(name string, file []byte) (Field, error) {
	header, err := codec.ReadHeader(file)
	if err != nil {
		return Field{}, err
	}
	var pixel Pixels
	err = new(codec.Decoder).Decode(&codec.Job{Data: file, Crop: image.Rect(0, 0, 1, 1), Gray: header.Gray, Deep: true, Out: &pixel})
	return Field{Name: name, Kind: targetKind, Count: pixel.Channels, Wide: len(pixel.Uint16) > 0, Float: len(pixel.Float32) > 0}, err
}

func (f *Field) validatePixels() error {
	switch ignore := f.IgnoreID(); {
	case f.Kind == targetKind && f.channels() != 1 && f.channels() != 3:
		return problem.Optionf("the target %q has the count %d, and its channels are 1 or 3", f.Name, f.Count)
	case f.Float && (f.Kind != targetKind || f.Wide):
		return problem.Optionf("field %q cannot hold floats: only a target that is not wide can", f.Name)
	case ignore < 0 || ignore > 1<<16-1 || ignore > 255 && !f.Wide:
		return problem.Optionf("the ignore id %d does not fit the pixels of field %q", ignore, f.Name)
	}
	return nil
}

// channels returns those of a mask or a target.
func (f *Field) channels() int {
	if f.Kind == targetKind {
		return cmp.Or(f.Count, 3)
	}
	return 1
}

// added returns the value of the pixels that steps add to a mask or a target.
func (f *Field) added() int {
	if f.Kind == targetKind {
		return 0
	}
	return f.IgnoreID()
}

// Check proves that the target decodes to the field's channels and depth, at a multiple of the image's size.
func (v *Target) Check(f *Field, c *Checker) error {
	if err := v.align(c, targetKind, maxTargetScale); err != nil {
		return err
	} else if header, _ := codec.ReadHeader(v.File); !header.Gray && f.channels() == 1 {
		return errors.New("the target has colours, and those of its field are gray")
	} else if c.SkipPixels {
		return nil
	}
	defer v.reserve().release()
	_, err := v.memory.decode(&v.Mask, f, image.Rectangle{})
	return err
}

func (f *Field) checkDepth(target *Pixels) error {
	depth := func(wide, float bool) string {
		if float {
			return "floats"
		} else if wide {
			return "16 bits"
		}
		return "8 bits"
	}
	if has, want := depth(len(target.Uint16) > 0, len(target.Float32) > 0), depth(f.Wide, f.Float); has != want {
		return fmt.Errorf("the target has %s, and its field has %s", has, want)
	}
	return nil
}

// Draw shows the target in a corner.
func (v *Target) Draw(f *Field, on Canvas) error {
	defer v.reserve().release()
	pixels, err := v.render(f, f.added())
	if err == nil {
		on.Inset(pixels)
	}
	return err
}
