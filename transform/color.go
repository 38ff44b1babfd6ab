package transform

import (
	"errors"
	"fmt"
	"math"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Gray leaves one channel, equal to Pillow's gray.
func Gray() Step {
	return &builtin{
		spelling: "gray",
		decoding: true,
		needs8:   true,
		plan: func(f *form) error {
			f.channels = 1
			return nil
		},
		run: (*Sample).toGray,
	}
}

func (s *Sample) toGray() error {
	if s.encoded {
		return errNotDecoded
	}
	if s.view.colored || len(s.Slices) == 0 || s.Slices[0].Channels == 1 {
		s.view.colored = false
		return nil
	}
	return s.repaint(func(dst, src *Image) { kernel.EachRun(dst, src, 1, pixel.RGBToGray) })
}

// RGB gives three channels. A pipeline starts with them, so it matters only
// after [Gray], whose channel it repeats.
func RGB() Step {
	return &builtin{
		spelling: "rgb",
		cheap:    true,
		plan: func(f *form) error {
			f.channels = 3
			return nil
		},
		run: func(s *Sample) error {
			// A plan holds this step only after gray, so an encoded sample will have one channel.
			s.view.colored = len(s.Slices) == 0 || s.Slices[0].Channels == 1
			return nil
		},
	}
}

// Background sets the colour on which transparent pixels are laid, in place of
// white. It must lead the pipeline, though [Gray] may come before it.
func Background(r, g, b uint8) Step {
	return &builtin{
		spelling: spell("background", fmt.Sprintf("%02x%02x%02x", r, g, b)),
		decoding: true,
		plan: func(f *form) error {
			if f.decoded {
				return errors.New("transparency is gone once the image is decoded; put this step first")
			}
			f.background = pixel.NewBackground(r, g, b)
			return nil
		},
	}
}

// Window maps measured values to 8-bit shades, by DICOM's linear function: the
// given width around the centre spans black to white. DICOM and 16-bit files
// keep their full precision up to this step.
func Window(center, width float64) Step {
	return (&builtin{
		spelling: spell("window", spellNumber(center), spellNumber(width)),
		window:   true,
		plan: func(f *form) error {
			if f.stage != measured {
				return errors.New("the pipeline has a window already")
			}
			f.stage = shades
			return nil
		},
		run: func(s *Sample) error { return s.window(pixel.Window{Center: center, Width: width}) },
	}).require(finite(center) && finite(width) && width >= 1, "the width must be at least 1")
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }

func (s *Sample) window(w pixel.Window) error {
	slice := 0
	return s.repaint(func(dst, src *Image) {
		w.Invert = slice < len(s.inverted) && s.inverted[slice]
		slice++
		kernel.Window(dst, src, w)
	})
}
