package jpeg

import (
	"image"
	"iter"
)

const (
	maxComponents = 4
	maxFileSize   = 1<<29 - 1<<16 // So that the position of any bit fits 32 bits.
)

// A frame is the geometry of an image. It is coded in MCUs: tiles that hold a
// few 8x8 blocks of each component.
type frame struct {
	size        image.Point // In pixels.
	mcus        image.Point // Across and down.
	sampling    image.Point // The largest of any component.
	progressive bool

	components [maxComponents]component
	count      int

	jfif, adobe, adobeYCC bool // What application segments say about colour.
}

// A component is one channel.
type component struct {
	id              byte
	sampling        image.Point // Its blocks in an MCU, across and down.
	blocks          image.Point // Those that cover the image. The last MCUs may hold more.
	first           int         // The place of its first block in an MCU of the current scan.
	quantizerNumber byte
	quantizer       quantizer // As it was at the component's first scan.
}

func (c *component) blocksInMCU() int { return c.sampling.X * c.sampling.Y }

// places yields where n blocks, from a given one rightward, lie in their row of MCUs.
func (c *component) places(from image.Point, n, blocksInMCU int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		across := c.sampling.X
		first, x := from.X/across*blocksInMCU+c.first+from.Y%c.sampling.Y*across, from.X%across
		for i := 0; i < n && yield(i, first+x); i++ {
			if x++; x == across {
				first, x = first+blocksInMCU, 0
			}
		}
	}
}

// parseFrame reads a start-of-frame segment.
func (f *frame) parseFrame(marker byte, body []byte) error {
	if f.count != 0 {
		return malformed("there are two frame headers")
	}
	if len(body) < 9 || len(body) != 6+3*int(body[5]) {
		return malformed("the frame header has the wrong length")
	}
	f.progressive = marker == markerSOF2
	f.size, f.count = image.Pt(uint16At(body[3:]), uint16At(body[1:])), int(body[5])
	if err := f.checkForm(marker, body[0]); err != nil {
		return err
	}
	for i := range f.count {
		entry := body[6+3*i:]
		c := component{id: entry[0], sampling: image.Pt(nibbles(entry[1])), quantizerNumber: entry[2]}
		if !c.sampling.In(image.Rect(1, 1, 5, 5)) || c.quantizerNumber > 3 {
			return malformed("the frame header describes an invalid component")
		}
		if f.count == 1 {
			c.sampling = image.Pt(1, 1) // A lone component is coded block by block.
		}
		f.components[i] = c
		f.sampling = image.Pt(max(f.sampling.X, c.sampling.X), max(f.sampling.Y, c.sampling.Y))
	}
	return f.layOut()
}

func (f *frame) checkForm(marker, precision byte) error {
	switch {
	case marker == markerSOF55:
		return unsupported("it is JPEG-LS")
	case marker&3 == 3:
		return unsupported("it is lossless")
	case marker&8 != 0:
		return unsupported("it uses arithmetic coding")
	case marker&4 != 0:
		return unsupported("it is hierarchical")
	case precision == 12:
		return unsupported("it has 12-bit samples")
	case precision != 8:
		return malformed("the sample precision is invalid")
	case f.size.X == 0:
		return malformed("the width is zero")
	case f.size.Y == 0:
		return unsupported("its header leaves the height to a DNL marker")
	case f.count == 2 || f.count > maxComponents:
		return unsupported("it has neither 1, 3 nor 4 components")
	}
	return nil
}

func (f *frame) layOut() error {
	mcu := f.sampling.Mul(8)
	f.mcus = cover(f.size, mcu)
	for i := range f.count {
		c := &f.components[i]
		if f.sampling.X%c.sampling.X != 0 || f.sampling.Y%c.sampling.Y != 0 {
			return unsupported("its sampling factors have a fractional ratio")
		}
		c.blocks = cover(times(f.size, c.sampling), mcu)
	}
	return nil
}

// checkClaimedSize refuses a file too small for its blocks, before any memory
// is set aside for them. Each block takes at least a bit.
func (f *file) checkClaimedSize() error {
	if len(f.data) > maxFileSize {
		return unsupported("it is 512 MiB or larger")
	}
	blocks := 0
	for _, c := range f.components[:f.count] {
		blocks += c.blocks.X * c.blocks.Y
	}
	if blocks/8 > len(f.data)-f.at {
		return errCutShort
	}
	return nil
}

// cover returns how many tiles cover an area, across and down.
func cover(area, tile image.Point) image.Point {
	return image.Pt(ceilDiv(area.X, tile.X), ceilDiv(area.Y, tile.Y))
}

func times(a, b image.Point) image.Point { return image.Pt(a.X*b.X, a.Y*b.Y) }
func over(a, b image.Point) image.Point  { return image.Pt(a.X/b.X, a.Y/b.Y) }
