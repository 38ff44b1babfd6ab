package tiff

import (
	"image"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Rendering says how far samples are turned into colours.
type Rendering int

// The renderings. A [Page.Measured] page gives its values under each.
const (
	Shown   Rendering = iota // Gray or RGB from black to white, perhaps with straight alpha, or a palette's indexes.
	Numbers                  // As Shown, but gray of a few bits is not stretched to fill a byte.
	Stored                   // All channels, as they are in the file. A palette is still looked up.
)

// A Decoder decodes pages on one goroutine, and reuses its memory. The zero value is ready.
type Decoder struct {
	expander
	rows    rowReader
	spread  []byte // A chunk of YCbCr, with chroma for every pixel.
	palette []uint8
}

// Decode sets out to a part of a page, and reads only the chunks that hold it.
// If it returns RGBA colours, the samples are indexes into them.
func (d *Decoder) Decode(out *pixel.Image, p *Page, part image.Rectangle, how Rendering) (palette []uint8, err error) {
	if err := p.checkLength(); err != nil {
		return nil, err
	}
	d.fax.levels = [2]uint8{0, 1}
	if p.isFax() && p.photometric <= blackIsZero && p.format == unsigned { // This saves a pass over the pixels.
		levels := pixel.Image{Width: 2, Height: 1, Channels: 1, Stride: 2, Uint8: d.fax.levels[:]}
		setLevels[uint8](p, &levels, how)
		return nil, readPart(d, out, p, part, d.rows.narrow)
	}
	switch {
	case p.Measured():
		return nil, readPart(d, out, p, part, d.rows.measured)
	case p.Bits > 8:
		if err = readPart(d, out, p, part, d.rows.wide); err == nil {
			render[uint16](p, out, how)
		}
	default:
		if err = readPart(d, out, p, part, d.rows.narrow); err == nil && p.photometric == indexed && p.Channels == 1 {
			d.palette = p.appendPalette(d.palette[:0])
			return d.palette, nil
		} else if err == nil {
			render[uint8](p, out, how)
		}
	}
	return nil, err
}

// Check proves that every chunk of a page decodes.
func (d *Decoder) Check(p *Page) error {
	d.rows.reset(p)
	grid, err := p.grid(), p.checkLength()
	for i := 0; err == nil && i < grid.X*grid.Y*p.Channels/p.chunkChannels(); i++ {
		_, _, err = d.readChunk(p, i, i/grid.X%grid.Y*p.chunk.Y, p.Size.Y)
	}
	return err
}

// A rowFunc returns the first n samples of a stored row.
type rowFunc[T pixel.Sample] func(row []byte, n int) []T

// readPart sets out to the stored samples in a part of a page.
func readPart[T pixel.Sample](d *Decoder, out *pixel.Image, p *Page, part image.Rectangle, samples rowFunc[T]) error {
	d.rows.reset(p)
	grid, channels := p.grid(), p.chunkChannels()
	for plane := range p.Channels / channels {
		for down := part.Min.Y / p.chunk.Y; down*p.chunk.Y < part.Max.Y; down++ {
			for across := part.Min.X / p.chunk.X; across*p.chunk.X < part.Max.X; across++ {
				corner := image.Pt(across*p.chunk.X, down*p.chunk.Y)
				chunk, stride, err := d.readChunk(p, (plane*grid.Y+down)*grid.X+across, corner.Y, part.Max.Y)
				if err != nil {
					return err
				}
				// Memory is set aside only once a chunk has decoded, since the header may lie. Later calls change nothing.
				pixel.Reset[T](out, part.Dx(), part.Dy(), p.Channels)
				wanted := image.Rectangle{corner, corner.Add(p.chunk)}.Intersect(part)
				for y := wanted.Min.Y; y < wanted.Max.Y; y++ {
					// A predictor needs the row from its left edge.
					src := samples(chunk[(y-corner.Y)*stride:][:stride], (wanted.Max.X-corner.X)*channels)[(wanted.Min.X-corner.X)*channels:]
					dst := pixel.Row[T](out, y-part.Min.Y)[(wanted.Min.X-part.Min.X)*p.Channels+plane:]
					if !p.planar {
						copy(dst, src)
						continue
					}
					for x, v := range src {
						dst[x*p.Channels] = v
					}
				}
			}
		}
	}
	return nil
}

// readChunk returns the rows of chunk i, which starts at row top, and the bytes in each. It may stop at row bottom.
func (d *Decoder) readChunk(p *Page, i, top, bottom int) (chunk []byte, stride int, err error) {
	rows := p.chunk.Y
	if bottom < p.Size.Y && p.canStopEarly() {
		rows = min(rows, bottom-top)
	} else if !p.tiled {
		rows = min(rows, p.Size.Y-top)
	}
	stride = ceilDiv(p.chunk.X*p.chunkChannels()*d.rows.bits, 8)
	if !p.isSubsampled() {
		chunk, err = d.expand(p, i, rows, rows*stride)
		return chunk, stride, err
	}
	// The chunk is made of units, each the lumas of a few pixels and then their two chromas.
	unit := p.subsampling
	unitSize, across := unit.X*unit.Y+2, ceilDiv(p.chunk.X, unit.X)
	if chunk, err = d.expand(p, i, rows, ceilDiv(rows, unit.Y)*across*unitSize); err != nil {
		return nil, 0, err
	}
	d.spread = d.spread[:0]
	for y := range rows {
		for x := range p.chunk.X {
			u := chunk[(y/unit.Y*across+x/unit.X)*unitSize:][:unitSize]
			d.spread = append(d.spread, u[y%unit.Y*unit.X+x%unit.X], u[unitSize-2], u[unitSize-1])
		}
	}
	return d.spread, stride, nil
}
