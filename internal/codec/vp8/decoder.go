// Package vp8 decodes the lossy images of WebP, which are VP8 key frames (RFC
// 6386), to the same pixels as libwebp.
//
// Each macroblock is read, predicted from its neighbours and corrected by its
// residual. Prediction needs unfiltered pixels, so the loop filter follows as a
// pass of its own, and the conversion to RGB as another.
package vp8

import (
	"errors"
	"image"
	"sync"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var sharedTokenGraph = sync.OnceValue(newTokenGraph)

// A Decoder decodes frames on one goroutine, and reuses its memory. The zero
// value is ready.
type Decoder struct {
	padded    []byte
	size      image.Point
	header    header
	graph     graph
	above     []border // One for each column of macroblocks.
	current   macroblock
	residual  residual
	strengths []strength // One for each macroblock painted.
	planes    planes
	rgb       pixel.Image
}

// Check returns the error that decoding a whole frame would. It makes no pixels.
func (d *Decoder) Check(data []byte) error {
	err := d.open(data)
	for y := 0; err == nil && 16*y < d.size.Y; y++ {
		err = d.readRow(y, false)
	}
	return err
}

// Decode returns a part of a frame as RGB, which stays valid until the next
// call. It does not read what lies further down.
func (d *Decoder) Decode(data []byte, part image.Rectangle) (pixel.Image, error) {
	if err := d.open(data); err != nil {
		return pixel.Image{}, err
	}
	const reach = 8 // Of the loop filter and the upsampling together, in rows of luma.
	columns, rows := len(d.above), (min(part.Max.Y+reach, d.size.Y)+15)/16
	d.planes.reset(columns, rows)
	d.strengths = d.strengths[:0]
	for y := range rows {
		d.planes.surround(y, columns)
		if err := d.readRow(y, true); err != nil {
			return pixel.Image{}, err
		}
	}
	for y := range rows {
		for x, s := range d.strengths[y*columns:][:columns] {
			if s.outer > 0 {
				d.planes.filter(x, y, s, !d.header.simpleFilter)
			}
		}
	}
	return d.planes.toRGB(&d.rgb, part, d.size), nil
}

func (d *Decoder) open(data []byte) (err error) {
	if d.size, err = Size(data); err != nil {
		return err
	}
	d.padded = pixel.Resize(d.padded, len(data)+padding)
	if err := d.header.read(d.padded[:copy(d.padded, data)]); err != nil {
		return err
	}
	d.graph = pixel.Resize(d.graph, len(sharedTokenGraph()))
	d.graph.bind(sharedTokenGraph(), &d.header.chances)
	d.above = pixel.Resize(d.above, (d.size.X+15)/16)
	clear(d.above)
	d.current = macroblock{}
	return nil
}

func (d *Decoder) readRow(y int, paint bool) error {
	h, m, left := &d.header, &d.current, border{}
	tokens := &h.tokens[y%h.parts]
	for x := range d.above {
		if m.readModes(h, &d.above[x], &left) {
			m.readTokens(tokens, d.graph, &d.above[x], &left)
		} else {
			m.skip(&d.above[x], &left)
		}
		if paint {
			d.paint(x, y)
		}
	}
	if h.modes.overrun() || tokens.overrun() {
		return errors.New("the lossy data ends before the last row")
	}
	return nil
}

var noResidual residual

// paint makes the unfiltered pixels of the current macroblock, and clears its coefficients.
func (d *Decoder) paint(x, y int) {
	m, p := &d.current, &d.planes
	luma, blue, red := p.macroblock(x, y)
	r, by, s := &noResidual, m.segment.luma, m.segment.strengths[0]
	if m.hasLumaDC {
		m.lumaDC.spread(&m.luma, m.segment.lumaDC)
		by.dc = 1
	}
	if m.hasLuma {
		r = &d.residual
		m.luma.invert(r, by, 4)
	}
	if m.lumaMode == bySubblock {
		p.paintSubblocks(luma, &m.subblockModes, r)
		s = m.segment.strengths[1]
	} else {
		p.paintBlock(luma, 16, p.blendOf(m.lumaMode, luma, 16, x, y), r, 0)
		if !m.hasLuma && !m.hasChroma {
			s.inner = 0
		}
	}
	if r = &noResidual; m.hasChroma {
		r = &d.residual
		m.chroma.invert(r, m.segment.chroma, 2)
	}
	p.paintBlock(blue, 8, p.blendOf(m.chromaMode, blue, 8, x, y), r, 0)
	p.paintBlock(red, 8, p.blendOf(m.chromaMode, red, 8, x, y), r, 8)
	d.strengths = append(d.strengths, s)
}
