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
	strengths []strength // One for each macroblock.
	planes    planes
	rgb       pixel.Image
}

// Check returns the error that decoding a whole frame would. It makes no pixels.
func (d *Decoder) Check(data []byte) error {
	err := d.open(data)
	for y := 0; err == nil && 16*y < d.size.Y; y++ {
		err = d.readRow(y, 0)
	}
	return err
}

// Decode returns a part of a frame as RGB, which stays valid until the next
// call. It does not read what lies further down, nor paint what lies further right.
func (d *Decoder) Decode(data []byte, part image.Rectangle) (pixel.Image, error) {
	if err := d.open(data); err != nil {
		return pixel.Image{}, err
	}
	const reach = 8 // Of the loop filter and the upsampling together, in pixels of luma.
	columns, rows := (min(part.Max.X+reach, d.size.X)+15)/16, (min(part.Max.Y+reach, d.size.Y)+15)/16
	d.planes.reset(len(d.above), rows)
	d.strengths = pixel.Resize(d.strengths, len(d.above)*rows)
	for y := range rows {
		d.planes.surround(y, len(d.above))
		// A macroblock is predicted from the one above and to its right, so each row needs one more than the next.
		if err := d.readRow(y, columns+rows-1-y); err != nil {
			return pixel.Image{}, err
		}
	}
	for y := range rows {
		for x, s := range d.strengths[y*len(d.above):][:columns] {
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

// readRow reads a row of macroblocks, and paints so many from the left.
func (d *Decoder) readRow(y, painted int) error {
	h, m, left := &d.header, &d.current, border{}
	tokens := &h.tokens[y%h.parts]
	for x := range d.above {
		m.readModes(h, &d.above[x], &left)
		m.readTokens(tokens, d.graph, &d.above[x], &left)
		if x < painted {
			d.paint(x, y)
		} else if painted > 0 {
			m.discard()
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
	segment := &d.header.segments[m.choices[segmentNumber]]
	r, by, s := &noResidual, segment.luma, segment.strengths[0]
	if m.hasLumaDC {
		m.grid(lumaDCGrid).spread(m.grid(lumaGrid), segment.lumaDC)
		by.dc = 1
	}
	if m.hasLuma {
		r = &d.residual
		m.grid(lumaGrid).invert(r, by, 4)
	}
	if m.choices[lumaMode] == bySubblock {
		p.paintSubblocks(luma, (*[16]int16)(m.choices[:]), r)
		s = segment.strengths[1]
	} else {
		p.paintBlock(luma, 16, p.blendOf(m.choices[lumaMode], luma, 16, x, y), r, 0)
		if !m.hasLuma && !m.hasChroma {
			s.inner = 0
		}
	}
	if r = &noResidual; m.hasChroma {
		r = &d.residual
		m.grid(chromaGrid).invert(r, segment.chroma, 2)
	}
	p.paintBlock(blue, 8, p.blendOf(m.choices[chromaMode], blue, 8, x, y), r, 0)
	p.paintBlock(red, 8, p.blendOf(m.choices[chromaMode], red, 8, x, y), r, 8)
	d.strengths[y*len(d.above)+x] = s
}
