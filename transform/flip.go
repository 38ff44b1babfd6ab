package transform

import (
	"image"
	"math/rand/v2"
)

var flipStep = Definition{
	Usage: "flip", InGo: "Flip",
	Help: "Mirrors half of the samples from left to right.",
	New:  func(*Arguments) Step { return Flip() },
}

// Flip mirrors half of the samples from left to right.
func Flip() Step { return flipping("flip", -1, 1) }

var verticalFlipStep = Definition{
	Usage: "vflip", InGo: "VerticalFlip",
	Help: "Mirrors half of the samples from top to bottom.",
	New:  func(*Arguments) Step { return VerticalFlip() },
}

// VerticalFlip mirrors half of the samples from top to bottom.
func VerticalFlip() Step { return flipping("vflip", 1, -1) }

func flipping(name string, across, down float64) Step {
	mirror := Move{Back: [2][3]float64{{across, 0}, {0, down}}}
	always := &builtin{spelling: name, move: func(image.Point, *rand.Rand) Move { return mirror }}
	return &builtin{
		spelling:   name,
		random:     true,
		withChance: func(chance float64) Step { return Sometimes(chance, always) },
		move:       func(_ image.Point, random *rand.Rand) Move { return [2]Move{{}, mirror}[random.IntN(2)] },
	}
}

var transposeStep = Definition{
	Usage: "transpose", InGo: "Transpose",
	Help: "Swaps rows and columns. Later sizes refer to the swapped image.",
	New:  func(*Arguments) Step { return Transpose() },
}

// Transpose swaps rows and columns, so that a tensor's first axis runs along a line of text.
func Transpose() Step {
	return &builtin{
		spelling: "transpose",
		cheap:    true,
		size:     swapped,
		move: func(old image.Point, _ *rand.Rand) Move {
			return Move{Size: swapped(old), Back: [2][3]float64{{0, 1}, {1, 0}}}
		},
		plan: func(f *form) error {
			f.transposed = !f.transposed
			return nil
		},
	}
}

func swapped(p image.Point) image.Point { return image.Pt(p.Y, p.X) }
