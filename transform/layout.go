package transform

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

var chwStep = Definition{
	Usage: "chw", InGo: "CHW",
	Help: "Puts the channels ahead of the rows and columns.",
	New:  func(*Arguments) Step { return CHW() },
}

// CHW puts the tensor's channel axis ahead of its rows and columns, as PyTorch expects.
func CHW() Step {
	return arranging("chw", func(f *form) error {
		if f.planar || f.reshaped {
			return errors.New("this step must come once, before squeeze and unsqueeze")
		}
		last := len(f.axes) - 1
		f.axes, f.planar = slices.Insert(f.axes[:last], last-2, channelAxis), true
		return nil
	})
}

var squeezeStep = Definition{
	Usage: "squeeze", InGo: "Squeeze",
	Help: "Removes the first axis that is sure to have size one: a gray image's channel, or one that was added.",
	New:  func(*Arguments) Step { return Squeeze() },
}

// Squeeze removes the first axis that is sure to have size one: that of a gray
// image's channel, or one that [Unsqueeze] added.
func Squeeze() Step {
	return arranging("squeeze", func(f *form) error {
		i := slices.IndexFunc(f.axes, func(a axis) bool { return a == addedAxis || a == channelAxis && f.channels == 1 })
		if i < 0 {
			return errors.New("the tensor has no axis of size one; put gray before this step")
		}
		f.axes, f.reshaped = slices.Delete(f.axes, i, i+1), true
		return nil
	})
}

var unsqueezeStep = Definition{
	Usage: "unsqueeze=0", InGo: "Unsqueeze",
	Help: "Adds an axis of size one, at that place in a sample's shape. `unsqueeze` alone puts it first.",
	New:  func(a *Arguments) Step { return Unsqueeze(a.Int(a.NextOr("0"))) },
}

// Unsqueeze adds an axis of size one, which becomes the given axis of a sample's tensor. 0 is the first.
func Unsqueeze(position int) Step {
	return arranging(spell("unsqueeze", option("", strconv.Itoa(position), "0")), func(f *form) error {
		if position > len(f.axes) {
			return fmt.Errorf("the tensor has only %d axes", len(f.axes))
		}
		f.axes, f.reshaped = slices.Insert(f.axes, position, addedAxis), true
		return nil
	}).require(position >= 0, "axes count from 0")
}

// arranging returns a step that leaves the pixels alone, and says how the tensor is laid out.
func arranging(spelling string, plan func(*form) error) *builtin {
	return &builtin{spelling: spelling, cheap: true, plan: plan}
}
