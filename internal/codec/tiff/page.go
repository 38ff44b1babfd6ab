// Package tiff reads the first page of a TIFF or BigTIFF file, and writes plain ones.
//
// A page is cut into chunks: strips or tiles, which hold all channels or one. Each stage has a file:
//
//	directory ─► page ─► expand (lzw, fax) ─► samples ─► color
//
// golang.org/x/image/tiff reads under half of the forms that are in use, and always the whole image.
package tiff

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/tfshard/tfshard/internal/codec/unread"
)

// The values of some tags.
const (
	whiteIsZero, blackIsZero, additive, indexed, inks, lumaChroma = 0, 1, 2, 3, 5, 6 // tagPhotometric

	noPredictor, byDifference, byFloatBytes = 1, 2, 3    // tagPredictor
	unusedSample, premultipliedAlpha        = 0, 1       // tagExtraSamples
	unsigned, signed, floating, undefined   = 1, 2, 3, 4 // tagSampleFormat
)

// A Page describes an image, and refers to its bytes.
type Page struct {
	Size     image.Point
	Channels int // As stored.
	Bits     int // Of each sample.

	directory
	photometric, format, predictor, compression int

	chunk            image.Point // The size of a strip or tile.
	tiled, planar    bool
	reversed         bool        // The lowest bit of each byte comes first.
	subsampling      image.Point // Of YCbCr that is not inside JPEG. Zero otherwise.
	offsets, lengths field
}

// Parse reads all but the pixels. Its error matches [io.ErrUnexpectedEOF] for a
// cut file, and [errors.ErrUnsupported] for a valid form that is not read.
func Parse(data []byte) (Page, error) {
	d := firstDirectory(data)
	if d.isCut() {
		return Page{}, io.ErrUnexpectedEOF
	}
	p := Page{
		directory:   d,
		Size:        image.Pt(d.number(tagWidth, 0), d.number(tagHeight, 0)),
		Channels:    d.number(tagSamplesPerPixel, max(d.field(tagBitsPerSample).count(), 1)),
		Bits:        d.number(tagBitsPerSample, 1),
		photometric: d.number(tagPhotometric, whiteIsZero),
		format:      d.number(tagSampleFormat, unsigned),
		compression: cmp.Or(d.number(tagCompression, 0), uncompressed),
		predictor:   noPredictor,
		reversed:    d.number(tagFillOrder, 1) == 2,
	}
	p.planar = d.number(tagPlanar, 1) == 2 && p.Channels > 1
	p.offsets, p.lengths = d.chunks()
	p.chunk = image.Pt(d.number(tagTileWidth, 0), d.number(tagTileHeight, 0))
	if p.tiled = p.chunk.X > 0; !p.tiled {
		p.chunk = image.Pt(p.Size.X, min(cmp.Or(d.number(tagRowsPerStrip, 0), p.Size.Y), p.Size.Y))
	}
	if p.format == undefined {
		p.format = unsigned
	}
	if compressions[p.compression].predicts {
		p.predictor = cmp.Or(d.number(tagPredictor, 0), noPredictor)
	}
	switch {
	case p.photometric != lumaChroma:
	case p.Channels == 1:
		p.photometric = blackIsZero
	case p.compression == jpegCoded && !p.planar:
		p.photometric = additive // The JPEG decoder converts it.
	default:
		p.subsampling = image.Pt(d.number(tagSubsampling, 2), int(cmp.Or(d.field(tagSubsampling).at(1)&255, 2)))
	}
	if err := cmp.Or(p.checkForm(), p.checkSamples(), p.checkColors()); err != nil {
		return p, err
	}
	return p, p.checkChunks()
}

// XMP returns the page's XMP packet, or nil.
func (p *Page) XMP() []byte { return p.field(tagXMP).values }

// Gray reports whether the page holds no colour.
func (p *Page) Gray() bool { return p.photometric <= blackIsZero && !p.Bands() }

// Inverted reports whether low values are white.
func (p *Page) Inverted() bool { return p.photometric == whiteIsZero }

// Measured reports whether the samples decode to float32 values, and not to shades of 8 or 16 bits.
func (p *Page) Measured() bool {
	return p.format != unsigned || p.Bits > 16 || p.Bits > 8 && p.Bits < 16 && p.Channels == 1 && p.photometric != indexed
}

// Range returns the number of values from black to white, or 0 if the samples have no such ends.
func (p *Page) Range() int {
	if p.format != unsigned || p.Bits > 16 {
		return 0
	}
	return 1 << p.Bits
}

// Bands reports whether the channels are not those of a picture, so that only [Stored] decodes them.
func (p *Page) Bands() bool {
	extra := p.Channels - colorCounts[p.photometric]
	return p.Measured() && (extra > 0 || p.photometric > additive) || p.photometric <= blackIsZero && (extra > 1 || extra == 1 && !p.hasAlpha())
}

// IsPlain reports whether the page decodes to 8-bit gray or RGB, in as many channels as it stores.
func (p *Page) IsPlain() bool {
	return p.Bits <= 8 && p.format == unsigned && p.photometric != indexed && p.photometric != inks && p.Channels == colorCounts[p.photometric]
}

// chunkChannels returns the number of channels in each chunk.
func (p *Page) chunkChannels() int {
	if p.planar {
		return 1
	}
	return p.Channels
}

// grid returns the number of chunks across and down.
func (p *Page) grid() image.Point {
	return image.Pt(ceilDiv(p.Size.X, p.chunk.X), ceilDiv(p.Size.Y, p.chunk.Y))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (p *Page) checkForm() error {
	const reduced = 1
	coding, known := compressions[p.compression]
	switch canon := len(p.file) > 10 && string(p.file[8:11]) == "CR\x02"; {
	case canon, p.number(tagDNGVersion, 0) != 0, p.number(tagSubfileType, 0)&reduced != 0 && p.number(tagSubDirectories, 0) != 0:
		return unread.Feature("camera raw, whose first image is only a preview")
	case !known:
		return unread.Feature("the compression numbered %d", p.compression)
	case coding.ratio == 0:
		return unread.Feature("%s compression", coding.name)
	case min(p.Size.X, p.Size.Y, p.chunk.Y, p.Channels, p.Bits) < 1 || p.Channels > 1<<16:
		return errors.New("the image has no pixels")
	case p.isFax() && p.Bits*p.Channels != 1:
		return errors.New("a fax has more than one bit a pixel")
	case (p.compression == jpegCoded || p.compression == webpCoded) && p.Bits != 8:
		return unread.Feature("%s compression of %d-bit samples", coding.name, p.Bits)
	case p.compression == jpegCoded && p.chunkChannels() != 1 && p.chunkChannels() != 3,
		p.compression == webpCoded && p.chunkChannels() != 3 && p.chunkChannels() != 4:
		return unread.Feature("%s compression of %d channels", coding.name, p.chunkChannels())
	}
	return nil
}

func (p *Page) checkSamples() error {
	for _, f := range [...]field{p.field(tagBitsPerSample), p.field(tagSampleFormat)} {
		for i := range min(f.count(), p.Channels) {
			if f.at(i) != f.at(0) {
				return unread.Feature("channels that differ in depth or type")
			}
		}
	}
	switch whole := slices.Contains([]int{8, 16, 32, 64}, p.Bits); {
	case p.format < unsigned || p.format > floating:
		return unread.Feature("complex or unknown samples (format %d)", p.format)
	case p.format == floating && (!whole || p.Bits == 8):
		return unread.Feature("floating-point samples of %d bits", p.Bits)
	case p.Bits > 32 && !whole:
		return unread.Feature("samples of %d bits", p.Bits)
	case p.predictor > byFloatBytes, p.predictor == byDifference && !whole, p.predictor == byFloatBytes && p.format != floating:
		return unread.Feature("the predictor %d with these %d-bit samples", p.predictor, p.Bits)
	}
	return nil
}

// checkChunks refuses a page whose file cannot hold it, before any memory is set aside.
func (p *Page) checkChunks() error {
	grid, planes := p.grid(), p.Channels/p.chunkChannels()
	if p.offsets.count()/planes/grid.X < grid.Y {
		return errors.New("a strip or tile is missing")
	}
	const largestSpareTile = 4096 * 4096
	if area := float64(p.chunk.X) * float64(p.chunk.Y); area > max(largestSpareTile, 4*float64(p.Size.X)*float64(p.Size.Y)) {
		return fmt.Errorf("its tiles of %dx%d pixels are far larger than the image", p.chunk.X, p.chunk.Y)
	}
	return nil
}

// checkLength refuses a page that has more samples than its file could expand to.
func (p *Page) checkLength() error {
	channels := p.Channels
	if p.subsampling.X > 0 {
		channels = 1
	}
	bits := float64(max(p.Size.X, p.chunk.X)) * float64(max(p.Size.Y, p.chunk.Y)) * float64(channels*p.Bits)
	if bits > 8*float64(len(p.file))*compressions[p.compression].ratio {
		return io.ErrUnexpectedEOF
	}
	return nil
}
