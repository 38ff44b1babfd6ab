package transform

import (
	"errors"
	"fmt"
	"image"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// An input is a job's image as it was given: files of one slice or several, or else pixels.
// It is the source of the slices, and decodes only the part that the steps read.
type input struct {
	files  [][]byte
	pixels []Image

	present []uint8 // For each slice, 1 unless it is blank.
	frames  []int   // The slices in each file.
	size    image.Point
	header  codec.Header // Of the last file.
	request codec.Job    // What the decoder is asked for each slice.
	// fullScale forbids decoding at a reduced scale.
	fullScale bool
	err       error // Why load failed.

	claim   *budget.Claim // The worker's, which a mosaic's tiles share.
	decoder codec.Decoder
	decoded []Image // The memory of each slice.
}

// open reads no more than the headers, and starts the sample's image layer.
// With keepDepth, a deep file keeps its values though the plan has no window.
func (in *input) open(s *Sample, p *Plan, keepDepth bool) error {
	// An image with no colour is worked on as one channel, which is repeated at the end.
	gray, deep := p.decoding.background.IsGray(), false
	in.frames = in.frames[:0]
	for i := range len(in.files) + len(in.pixels) {
		if i < len(in.files) && len(in.files[i]) == 0 {
			in.present, in.frames = append(in.present, 0), append(in.frames, 1)
			continue
		}
		h, err := in.readHeader(i, p.decoding.bands)
		if err != nil {
			return in.atSlice(i, err)
		}
		size := image.Pt(h.Width, h.Height)
		if len(s.inverted) > 0 && size != in.size {
			return fmt.Errorf("slice %d has %dx%d pixels, but those before it have %dx%d", i, size.X, size.Y, in.size.X, in.size.Y)
		}
		in.header, in.size, gray, deep = h, size, gray && h.Gray, deep || h.Deep && keepDepth
		in.frames = append(in.frames, h.Frames)
		for range h.Frames {
			in.present, s.inverted = append(in.present, 1), append(s.inverted, h.Deep && h.Window.Invert)
		}
	}
	in.request = codec.Job{Gray: gray || p.decoding.gray, Deep: deep || p.decoding.deep, Bands: p.decoding.bands, Background: p.decoding.background}
	s.image.start(in.size, in)
	s.image.view.colored = gray && !p.decoding.gray && !deep && p.decoding.bands == 0
	if deep && !in.header.Measured && p.decoding.bands == 0 {
		s.image.white, s.image.fillFactor = 65535, 65535/255
	}
	return nil
}

func (in *input) readHeader(slice, bands int) (codec.Header, error) {
	if len(in.pixels) == 0 {
		return codec.ReadHeader(in.files[slice])
	}
	if len(in.files) > 0 || !wellFormed(&in.pixels[slice]) || !isBytes(&in.pixels[slice]) || in.pixels[slice].Channels > 4 {
		return codec.Header{}, errors.New("the image must be either files, or whole rows of 8-bit pixels with 1 to 4 channels")
	}
	m := &in.pixels[slice]
	if bands > 0 && m.Channels != bands {
		return codec.Header{}, fmt.Errorf("the image has %d channels, and the step raw=%d asks for another number", m.Channels, bands)
	}
	return codec.Header{Width: m.Width, Height: m.Height, Frames: 1, Gray: m.Channels < 3}, nil
}

func (in *input) atSlice(i int, err error) error {
	if len(in.files)+len(in.pixels) == 1 {
		return err
	}
	return fmt.Errorf("slice %d: %w", i, err)
}

func (in *input) load(l *layer) error {
	if in.header.Shrinkable && len(in.present) == 1 && !in.fullScale {
		l.grid.shrink = l.view.shrink()
		_, l.grid.origin = in.header.Shrunk(l.grid.shrink)
	}
	in.request.Shrink, in.request.Crop = l.grid.shrink, l.view.locate(l.grid).part
	l.grid.offset = in.request.Crop.Min
	in.claim.Need(int64(len(in.present)) * in.header.Memory(in.request.Crop.Size()))
	in.decoded = extend(in.decoded, len(in.present))
	for i := range in.pixels {
		l.images, l.borrowed = append(l.images, in.convert(&in.decoded[i], in.pixels[i].View(in.request.Crop))), true
	}
	for i, first := 0, 0; i < len(in.files); i, first = i+1, first+in.frames[i] {
		for frame := 0; frame < in.frames[i] && len(in.files[i]) > 0; frame++ {
			in.request.Data, in.request.Frame, in.request.Out = in.files[i], frame, &in.decoded[first+frame]
			if err := in.decoder.Decode(&in.request); err != nil {
				in.err = in.atSlice(i, err)
				return in.err
			}
			l.images = append(l.images, *in.request.Out)
		}
	}
	if in.request.Deep || in.request.Bands > 0 {
		l.widen()
	}
	return nil
}

// convert gives raw pixels the channels that the decoder would. It returns src
// itself if that has them, and otherwise uses the memory of dst.
func (in *input) convert(dst *Image, src Image) Image {
	if in.request.Bands > 0 {
		return src
	}
	return in.decoder.Convert(dst, src, &in.request)
}

// widen makes all images float32, with the values that they have.
func (l *layer) widen() {
	for i := range l.images {
		if len(l.images[i].Float32) == 0 {
			l.rewrite(toFloats)
			return
		}
	}
}

func toFloats(dst, src *Image) {
	pixel.Reset[float32](dst, src.Width, src.Height, src.Channels)
	for y := range src.Height {
		switch row := pixel.Row[float32](dst, y); {
		case isBytes(src):
			convertRow(row, src.Row(y))
		case len(src.Uint16) > 0:
			convertRow(row, pixel.Row[uint16](src, y))
		default:
			copy(row, pixel.Row[float32](src, y))
		}
	}
}

func convertRow[T pixel.Integer](dst []float32, src []T) {
	for i, v := range src[:len(dst)] {
		dst[i] = float32(v)
	}
}
