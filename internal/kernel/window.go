package kernel

import (
	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Window makes dst the 8-bit shades of an 8-bit or float32 image.
func Window(dst, src *Image, w pixel.Window) {
	dst.Reset(src.Width, src.Height, src.Channels)
	var flip uint8
	if w.Invert {
		flip = 255
	}
	for y := range src.Height {
		switch row := dst.Row(y); {
		case len(src.Uint8) > 0:
			pixel.ApplyWindow(row, src.Row(y), w)
		case cpu.Has(cpu.Tone) && len(row) >= floatsInVector:
			windowAsm(&row[0], &pixel.Row[float32](src, y)[0], len(row), w.Center-0.5, w.Width-1, 0.5, 65535, flip)
		default:
			pixel.ApplyWindow(row, pixel.Row[float32](src, y), w)
		}
	}
}
