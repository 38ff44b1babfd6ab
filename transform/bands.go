package transform

import (
	"strconv"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var rawStep = Definition{
	Usage: "raw=13", InGo: "Raw",
	Help: "Keeps the file's own values as float32, in this many channels (default 1). It must lead the pipeline.",
	New:  func(a *Arguments) Step { return Raw(a.Int(a.NextOr("1"))) },
}

// Raw keeps the values that each file stores, as float32, and is told how many channels the files have.
// It must lead the pipeline. Geometric steps, [Window] and those that lay out the tensor may follow.
func Raw(channels int) Step {
	return (&builtin{
		spelling: spell("raw", strconv.Itoa(channels)),
		cheap:    true,
		bands:    channels,
		plan: func(f *form) error {
			f.channels = channels
			return nil
		},
	}).require(channels >= 1 && channels <= maxSide, "the number of channels must be from 1 to %d", maxSide)
}

// A channelLoop lets a kernel for gray images work on any number of channels.
type channelLoop struct{ in, out Image }

// apply makes each channel of dst what change makes of that channel of src.
func (l *channelLoop) apply(dst, src *Image, change func(dst, src *Image)) {
	for c := range src.Channels {
		copyChannel(&l.in, 0, 1, src, c)
		change(&l.out, &l.in)
		copyChannel(dst, c, src.Channels, &l.out, 0)
	}
}

// copyChannel gives dst the size and type of src, and so many channels. It sets one of them, and keeps the others.
func copyChannel(dst *Image, to, channels int, src *Image, from int) {
	if isBytes(src) {
		copyChannelOf[uint8](dst, to, channels, src, from)
	} else {
		copyChannelOf[float32](dst, to, channels, src, from)
	}
}

func copyChannelOf[T pixel.Sample](dst *Image, to, channels int, src *Image, from int) {
	pixel.Reset[T](dst, src.Width, src.Height, channels)
	for y := range src.Height {
		out, in := pixel.Row[T](dst, y), pixel.Row[T](src, y)
		for x := range src.Width {
			out[x*channels+to] = in[x*src.Channels+from]
		}
	}
}
