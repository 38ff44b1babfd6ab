package transform

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var grayStep = Definition{
	Usage: "gray", InGo: "Gray",
	Help: "Leaves one channel, equal to Pillow's gray.",
	New:  func(*Arguments) Step { return Gray() },
}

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
		paint: (*Sample).toGray,
	}
}

func (s *Sample) toGray() error {
	if err := s.image.load(); err != nil {
		return err
	}
	if s.image.images[0].Channels == 1 {
		s.image.view.colored = false
		return nil
	}
	return s.image.repaint(func(dst, src *Image) { kernel.EachRun(dst, src, 1, pixel.RGBToGray) })
}

var randomGrayStep = Definition{
	Usage: "random-gray=0.2", InGo: "RandomGray",
	Help: "Makes that share of the samples gray, and keeps their three channels.",
	New:  func(a *Arguments) Step { return RandomGray(a.Number(a.NextOr("0.1"))) },
}

// RandomGray makes a share of the samples gray. They keep their number of channels.
func RandomGray(chance float64) Step {
	return chanceFirst("random-gray", chance, &builtin{needs8: true, paint: func(s *Sample) error {
		if err := s.image.load(); err != nil || s.image.images[0].Channels == 1 {
			return err
		}
		err := s.toGray()
		s.image.view.colored = true
		return err
	}})
}

var rgbStep = Definition{
	Usage: "rgb", InGo: "RGB",
	Help: "Repeats a gray channel three times. On RGB it does nothing.",
	New:  func(*Arguments) Step { return RGB() },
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
		paint: func(s *Sample) error {
			// A plan holds this step only after gray, so a file that is not yet decoded will have one channel.
			s.image.view.colored = len(s.image.images) == 0 || s.image.images[0].Channels == 1
			return nil
		},
	}
}

var backgroundStep = Definition{
	Usage: "background=black", InGo: "Background",
	Help: "Lays transparency on `white`, `black` or a colour such as `ff8000`. It must lead the pipeline; only `gray` may come " +
		"before it.",
	New: func(a *Arguments) Step {
		word := a.Next()
		digits := cmp.Or(map[string]string{"white": "ffffff", "black": "000000"}[word], strings.TrimPrefix(word, "#"))
		if rgb, err := hex.DecodeString(digits); err == nil && len(rgb) == 3 {
			return Background(rgb[0], rgb[1], rgb[2])
		}
		a.Fail("%q is not white, black or six hexadecimal digits", word)
		return nil
	},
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
