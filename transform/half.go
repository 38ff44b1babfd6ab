package transform

import (
	"errors"

	"github.com/tfshard/tfshard/internal/kernel"
)

var float16Step = Definition{
	Usage: "float16", InGo: "Float16",
	Help: "Writes the tensor as float16, rounded as PyTorch does. It comes after `unit` or `normalize`.",
	New:  func(*Arguments) Step { return Float16() },
}

// Float16 writes the tensor as float16 in place of float32, rounded to the nearest and a tie to even.
func Float16() Step { return narrowing(kernel.Float16) }

var bfloat16Step = Definition{
	Usage: "bfloat16", InGo: "BFloat16",
	Help: "Writes the tensor as bfloat16. NumPy has no such type, so it gets the bits as uint16.",
	New:  func(*Arguments) Step { return BFloat16() },
}

// BFloat16 is [Float16] for bfloat16.
func BFloat16() Step { return narrowing(kernel.BFloat16) }

func narrowing(half kernel.Half) Step {
	return arranging(string(half), func(f *form) error {
		if f.stage == shades || f.half != "" {
			return errors.New("this step must come once, after unit or normalize")
		}
		f.half = half
		return nil
	})
}
