package codec

import (
	"encoding/binary"
	"errors"
	"image"
	"io"

	"github.com/tfshard/tfshard/internal/codec/inflate"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A stripDecoder decodes the common kinds of TIFF page, and reuses its memory.
type stripDecoder struct {
	lzw      *lzwTable
	fax      faxDecoder
	stream   *inflate.Stream
	expanded []byte // One strip.
	image    pixel.Image
}

// hasPlainStrips reports whether a stripDecoder reads the page, whose header the library has accepted.
func (p tiffPage) hasPlainStrips() bool {
	bits, colors := p.field(tagBitsPerSample), p.value(tagPhotometric)
	switch p.value(tagCompression) {
	case group4Fax:
		return p.value(tagTileWidth) == 0 && bits.at(0) <= 1 && colors <= blackIsZero
	case uncompressed, lzw, deflate, oldDeflate:
		return p.value(tagTileWidth) == 0 && (bits.at(0) == 8 || bits.at(0) == 16) &&
			(colors == blackIsZero || colors == additive || colors == inks)
	}
	return false
}

// decode returns a part of a page, which stays valid until the next call. It reads only the strips that hold it.
func (d *stripDecoder) decode(p tiffPage, size image.Point, part image.Rectangle) (pixel.Image, error) {
	offsets, lengths, bits := p.field(tagStripOffsets), p.field(tagStripByteCounts), p.field(tagBitsPerSample)
	channels, wide, compression := max(bits.count(), 1), bits.at(0) == 16, p.value(tagCompression)
	predicted := p.value(tagPredictor) == byDifference && compression >= lzw // As in libtiff.
	stride, stripRows := size.X*channels*int(max(bits.at(0)/8, 1)), size.Y
	if rows := p.value(tagRowsPerStrip); rows > 0 {
		stripRows = int(min(rows, uint64(size.Y)))
	}
	if offsets.count()*stripRows < size.Y {
		return pixel.Image{}, errors.New("a strip is missing")
	}
	if wide { // The predictor needs each row from its left edge.
		pixel.Reset[uint16](&d.image, part.Max.X, part.Dy(), channels)
	} else {
		d.image.Reset(part.Max.X, part.Dy(), channels)
	}
	for y := part.Min.Y; y < part.Max.Y; {
		i := y / stripRows
		first, end := i*stripRows, min((i+1)*stripRows, size.Y)
		strip, err := d.expand(p, p.file[offsets.at(i):][:lengths.at(i)], stride, end-first)
		if err != nil {
			return pixel.Image{}, err
		}
		for ; y < min(end, part.Max.Y); y++ {
			if stored := strip[(y-first)*stride:]; wide {
				row := pixel.Row[uint16](&d.image, y-part.Min.Y)
				readWords(row, stored, p.order)
				accumulate(row, channels, predicted)
			} else {
				row := d.image.Row(y - part.Min.Y)
				copy(row, stored)
				accumulate(row, channels, predicted)
			}
		}
	}
	return d.image.View(part.Sub(image.Pt(0, part.Min.Y))), nil
}

var errShortStrip = errors.New("a strip ends before its last row")

// expand returns the rows of a strip, and perhaps more bytes.
func (d *stripDecoder) expand(p tiffPage, strip []byte, stride, rows int) ([]byte, error) {
	size := stride * rows
	switch p.value(tagCompression) {
	case uncompressed:
	case group4Fax:
		var white uint8
		if p.value(tagPhotometric) != blackIsZero {
			white = 255
		}
		d.expanded = pixel.Resize(d.expanded, size)
		return d.expanded, d.fax.expand(d.expanded, strip, stride, white, p.value(tagFillOrder) == 2)
	case lzw:
		if d.lzw == nil {
			d.lzw = new(lzwTable)
		}
		d.expanded = pixel.Resize(d.expanded, lzwPrefix+size+lzwSlack)
		return d.expanded[lzwPrefix:], d.lzw.expand(d.expanded, strip)
	default:
		if d.stream == nil {
			d.stream = new(inflate.Stream)
		}
		d.stream.Reset(strip)
		d.expanded = pixel.Resize(d.expanded, size+1+inflate.Slack)
		n, err := d.stream.Fill(d.expanded, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		strip = d.expanded[:n]
	}
	if len(strip) < size {
		return nil, errShortStrip
	}
	return strip, nil
}

func readWords(dst []uint16, src []byte, order binary.ByteOrder) {
	if order == binary.BigEndian {
		pixel.FromBigEndian(dst, src)
		return
	}
	for i := range dst {
		dst[i] = binary.LittleEndian.Uint16(src[2*i:])
	}
}

// accumulate undoes the predictor, if there is one.
func accumulate[T pixel.Integer](row []T, channels int, predicted bool) {
	for c := 0; c < channels && predicted; c++ {
		for i, sum := c, T(0); i < len(row); i += channels {
			sum += row[i]
			row[i] = sum
		}
	}
}
