package transform

import (
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var windowStep = Definition{
	Usage: "window=-600:1500 or window=40/80/600:80/200/2800", InGo: "Window, Windows",
	Help: "Maps the values within `CENTRE:WIDTH` to 0-255 by DICOM's linear function. With several centres and widths, each window becomes a " +
		"channel.",
	New: func(a *Arguments) Step { return Windows(a.numbers(), a.numbers()) },
}

// Window maps measured values to 8-bit shades, by DICOM's linear function: the
// given width around the centre spans black to white. DICOM and 16-bit files
// keep their full precision up to this step.
func Window(center, width float64) Step { return Windows([]float64{center}, []float64{width}) }

// Windows makes a channel of each [Window] on the gray image. With just one, it is that step.
func Windows(centers, widths []float64) Step {
	step := &builtin{spelling: spell("window", spellNumbers(centers...), spellNumbers(widths...)), windows: len(centers), anyChannels: true}
	step.require(len(centers) > 0 && len(centers) == len(widths), "give as many widths as centres")
	windows := make([]pixel.Window, min(len(centers), len(widths)))
	for i := range windows {
		windows[i] = pixel.Window{Center: centers[i], Width: widths[i]}
		step.require(finite(centers[i]) && finite(widths[i]) && widths[i] >= 1, "the width must be at least 1")
	}
	step.plan = func(f *form) error {
		if f.stage != measured {
			return errors.New("the pipeline has a window already")
		}
		f.stage, f.channels = shades, f.channels*len(windows)
		return nil
	}
	step.paint = func(s *Sample) error { return s.window(windows) }
	return step
}

func (s *Sample) window(windows []pixel.Window) error {
	slice := 0
	return s.image.repaint(func(dst, src *Image) {
		for c, w := range windows {
			if w.Invert = slice < len(s.inverted) && s.inverted[slice]; len(windows) == 1 {
				kernel.Window(dst, src, w)
			} else {
				kernel.Window(&s.channels.out, src, w)
				copyChannel(dst, c, len(windows), &s.channels.out, 0)
			}
		}
		slice++
	})
}

// windowsIn returns the number of windows in a pipeline's first window step.
func windowsIn(pipeline Pipeline) int {
	if i := slices.IndexFunc(pipeline, func(step Step) bool { return traits(step).windows > 0 }); i >= 0 {
		return traits(pipeline[i]).windows
	}
	return 0
}
