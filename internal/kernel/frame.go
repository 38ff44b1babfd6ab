package kernel

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Frame makes dst the rectangle r of src, with fill wherever r lies outside it.
func Frame(dst, src *Image, r image.Rectangle, fill float32) {
	if len(src.Float32) > 0 {
		frame(dst, src, r, fill)
	} else {
		frame(dst, src, r, fillByte(fill))
	}
}

func fillByte(fill float32) uint8 { return uint8(min(max(fill, 0), 255) + 0.5) }

func frame[T pixel.Sample](dst, src *Image, r image.Rectangle, fill T) {
	pixel.Reset[T](dst, r.Dx(), r.Dy(), src.Channels)
	out, in := pixel.Samples[T](dst), pixel.Samples[T](src)
	inside := r.Intersect(src.Bounds())
	length, done := inside.Dx()*src.Channels, 0
	for y := inside.Min.Y; y < inside.Max.Y; y++ {
		start := (y-r.Min.Y)*dst.Stride + (inside.Min.X-r.Min.X)*src.Channels
		fillRun(out[done:start], fill)
		done = start + copy(out[start:], in[y*src.Stride+inside.Min.X*src.Channels:][:length])
	}
	fillRun(out[done:], fill)
}

// fillRun sets the first few values, and doubles them until the run is full.
func fillRun[T any](run []T, value T) {
	done := min(len(run), 8)
	for i := range done {
		run[i] = value
	}
	for done < len(run) {
		done += copy(run[done:], run[:done])
	}
}
