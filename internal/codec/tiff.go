package codec

import (
	"bytes"
	"image"
	"io"
	"slices"

	"golang.org/x/image/tiff"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// The values of some tags.
const (
	uncompressed, group3Fax, group4Fax, lzw, deflate, oldDeflate = 1, 3, 4, 5, 8, 32946 // tagCompression

	blackIsZero, additive, inks = 1, 2, 5 // tagPhotometric
	byDifference                = 2       // tagPredictor
	straightAlpha               = 2       // tagExtraSamples
)

// unreadCompressions names the common ones that the TIFF library lacks.
var unreadCompressions = map[uint64]string{
	2: "CCITT run-length", 6: "JPEG", 7: "JPEG", 34712: "JPEG 2000", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP",
}

// A tiffPage is the first image of a TIFF file.
type tiffPage struct{ directory }

func (p tiffPage) value(tag uint16) uint64 { return p.field(tag).at(0) }

func (p tiffPage) isFax() bool {
	return p.value(tagCompression) == group3Fax || p.value(tagCompression) == group4Fax
}

func (p tiffPage) isCMYK() bool { return p.value(tagPhotometric) == inks }

// isPreview reports whether the page stands in for the raw data of a DNG, CR2, NEF or similar file.
func (p tiffPage) isPreview() bool {
	const reduced = 1
	return p.value(tagDNGVersion) != 0 || hasAt(p.file, 8, "CR\x02") || p.value(tagSubfileType)&reduced != 0 && p.value(tagSubDirectories) != 0
}

// openTIFF refuses what the library would misread, or would not name.
func openTIFF(data []byte) (tiffPage, error) {
	first, ok := firstDirectory(data)
	p := tiffPage{first}
	switch {
	case isBigTIFF(data):
		return p, unsupported(TIFF, "BigTIFF")
	case !ok || tiffIsCut(first):
		return p, io.ErrUnexpectedEOF
	case p.isPreview():
		return p, unsupported(TIFF, "camera raw, whose first image is only a preview")
	case unreadCompressions[p.value(tagCompression)] != "":
		return p, unsupported(TIFF, unreadCompressions[p.value(tagCompression)]+" compression")
	case p.value(tagPlanar) == 2 && p.value(tagSamplesPerPixel) > 1:
		return p, unsupported(TIFF, "colours in separate planes")
	case p.value(tagFillOrder) == 2 && !p.isFax():
		return p, unsupported(TIFF, "reversed bit order")
	case p.isCMYK() && (p.value(tagSamplesPerPixel) != 4 || p.value(tagBitsPerSample) != 8):
		return p, unsupported(TIFF, "inks other than 8-bit CMYK")
	}
	return p, nil
}

// reader returns the file for the library, which does not read CMYK. Such a
// page gets a new directory that calls its four samples RGBA.
func (p tiffPage) reader() io.Reader {
	if !p.isCMYK() {
		return bytes.NewReader(p.file)
	}
	var entries [][]byte
	for entry := range slices.Chunk(p.entries, entrySize) {
		if tag := p.order.Uint16(entry); tag != tagPhotometric && tag != tagExtraSamples {
			entries = append(entries, entry)
		}
	}
	entries = append(entries, p.shortEntry(tagPhotometric, additive), p.shortEntry(tagExtraSamples, straightAlpha))
	slices.SortFunc(entries, func(a, b []byte) int { return int(p.order.Uint16(a)) - int(p.order.Uint16(b)) })
	file := slices.Concat(p.file, make([]byte, 2), slices.Concat(entries...))
	p.order.PutUint32(file[4:], uint32(len(p.file)))
	p.order.PutUint16(file[len(p.file):], uint16(len(entries)))
	return bytes.NewReader(file)
}

func (p tiffPage) shortEntry(tag, value uint16) []byte {
	const short = 3
	entry := make([]byte, entrySize)
	p.order.PutUint16(entry, tag)
	p.order.PutUint16(entry[2:], short)
	p.order.PutUint32(entry[4:], 1)
	p.order.PutUint16(entry[8:], value)
	return entry
}

func tiffHeader(data []byte) (Header, error) {
	p, err := openTIFF(data)
	if err != nil {
		return Header{}, err
	}
	config, err := tiff.DecodeConfig(p.reader())
	return Header{
		Width: config.Width, Height: config.Height, Orientation: exifOrientation(data),
		Gray: p.value(tagPhotometric) <= blackIsZero, Deep: p.value(tagPhotometric) <= additive && p.value(tagBitsPerSample) == 16,
		bilevel: p.value(tagPhotometric) <= blackIsZero && p.value(tagBitsPerSample) <= 1,
	}, err
}

// decodeTIFF returns a part of the first page.
func (d *Decoder) decodeTIFF(data []byte, h *Header, part image.Rectangle) (r pixel.Raster, err error) {
	p, err := openTIFF(data)
	if err != nil {
		return r, err
	}
	ratio := maxLZWRatio // Deflate's and PackBits's are lower.
	if p.value(tagCompression) == uncompressed {
		ratio = 1
	}
	bits := max(p.value(tagBitsPerSample), 1) * uint64(max(p.field(tagBitsPerSample).count(), 1))
	if !p.isFax() && tooShort(data, h.Width, h.Height, float64(bits)/float64(ratio)) {
		return r, io.ErrUnexpectedEOF
	}
	if !p.hasPlainStrips() {
		return rasterByLibrary(p.decode, h, part)
	}
	r.Image, err = d.strips.decode(p, image.Pt(h.StoredSize()), part)
	return r, err
}

func (p tiffPage) decode() (image.Image, error) {
	img, err := tiff.Decode(p.reader())
	if rgba, ok := img.(*image.NRGBA); ok && p.isCMYK() {
		convertInks(rgba.Pix)
	}
	// The library makes a fax's "white" runs white even where zero is black, as Pillow writes it.
	if gray, ok := img.(*image.Gray); ok && p.isFax() && p.value(tagPhotometric) == blackIsZero {
		for i := range gray.Pix {
			gray.Pix[i] ^= 255
		}
	}
	return img, err
}

// convertInks turns CMYK pixels into opaque RGBA ones, as Pillow does.
func convertInks(pixels []uint8) {
	for p := range slices.Chunk(pixels, 4) {
		for c, ink := range p[:3] {
			p[c] = uint8((int(^ink)*int(^p[3]) + 127) / 255)
		}
		p[3] = 255
	}
}

// tiffIsCut reports whether any page refers to bytes past the file's end.
func tiffIsCut(page directory) bool {
	// Pages that do not overlap are smaller than the file. That bounds the work
	// where they do, or form a loop.
	for budget := len(page.file); budget > 0; page = page.directoryAt(page.next) {
		if page.cut {
			return true
		}
		for rest := page.entries; len(rest) > 0; rest = rest[entrySize:] {
			if page.parse(rest).cut {
				return true
			}
		}
		for _, tags := range [][2]uint16{{tagStripOffsets, tagStripByteCounts}, {tagTileOffsets, tagTileByteCounts}} {
			offsets, sizes := page.field(tags[0]), page.field(tags[1])
			for i := range offsets.count() {
				if offsets.at(i)+sizes.at(i) > uint64(len(page.file)) {
					return true
				}
			}
			budget -= offsets.count()
		}
		if budget -= len(page.entries) + 1; page.next == 0 {
			break
		}
	}
	return false
}
