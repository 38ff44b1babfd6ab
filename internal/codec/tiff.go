package codec

import (
	"bytes"
	"fmt"
	"image"
	"io"
	"slices"

	"golang.org/x/image/tiff"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// The values of some tags.
const (
	uncompressed, group3Fax, group4Fax, lzw, deflate, oldDeflate = 1, 3, 4, 5, 8, 32946 // tagCompression

	blackIsZero, additive, inks                     = 1, 2, 5 // tagPhotometric
	byDifference                                    = 2       // tagPredictor
	unusedSample, premultipliedAlpha, straightAlpha = 0, 1, 2 // tagExtraSamples
	signed, floating                                = 2, 3    // tagSampleFormat
	twoDimensional, fillBits                        = 1, 4    // tagFaxOptions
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

// openTIFF finds the first page. It refuses, by name, the features that the library would misread or call
// damage.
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
	case p.value(tagCompression) == group3Fax && p.value(tagFaxOptions)&twoDimensional != 0:
		return p, unsupported(TIFF, "two-dimensional Group 3 fax coding")
	case p.value(tagCompression) == lzw && p.hasOldLZW():
		return p, unsupported(TIFF, "the LZW coding of TIFF 5")
	case p.value(tagTileWidth) != 0 && p.value(tagTileOffsets) == 0 && p.value(tagStripOffsets) != 0:
		return p, unsupported(TIFF, "tiles that are listed as strips, as before TIFF 6")
	case p.value(tagSamplesPerPixel) > 4:
		return p, unsupported(TIFF, fmt.Sprint(p.value(tagSamplesPerPixel), " samples a pixel"))
	case p.value(tagSampleFormat) == signed || p.value(tagSampleFormat) == floating:
		return p, unsupported(TIFF, "signed or floating-point samples")
	case p.value(tagPhotometric) == additive && !p.hasEvenDepth():
		return p, unsupported(TIFF, "colours that are not all of 8 or of 16 bits")
	}
	return p, nil
}

// hasOldLZW looks for a first code whose low bit comes first.
func (p tiffPage) hasOldLZW() bool {
	start := p.file[min(max(p.value(tagStripOffsets), p.value(tagTileOffsets)), uint64(len(p.file))):]
	return len(start) >= 2 && start[0] == 0 && start[1]&1 != 0
}

func (p tiffPage) hasEvenDepth() bool {
	bits := p.field(tagBitsPerSample)
	return (bits.at(0) == 8 || bits.at(0) == 16) && bits.at(1) == bits.at(0) && bits.at(2) == bits.at(0)
}

func (p tiffPage) hasFourColors() bool {
	return p.isCMYK() || p.value(tagPhotometric) == additive && p.field(tagBitsPerSample).count() == 4
}

// reader returns the file for the library, with a new directory where the library needs one: the tags
// are sorted, and any four samples are called RGB with straight alpha. See [settleFourth].
func (p tiffPage) reader() io.Reader {
	byTag := func(a, b []byte) int { return int(p.order.Uint16(a)) - int(p.order.Uint16(b)) }
	entries := slices.Collect(slices.Chunk(p.entries, entrySize))
	if p.hasFourColors() && (p.isCMYK() || p.value(tagExtraSamples) != straightAlpha) {
		entries = slices.Insert(entries, 0, p.shortEntry(tagPhotometric, additive), p.shortEntry(tagExtraSamples, straightAlpha))
	} else if slices.IsSortedFunc(entries, byTag) {
		return bytes.NewReader(p.file)
	}
	slices.SortStableFunc(entries, byTag)
	entries = slices.CompactFunc(entries, func(a, b []byte) bool { return byTag(a, b) == 0 })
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
	if p.hasPlainStrips() {
		r.Image, err = d.strips.decode(p, image.Pt(h.StoredSize()), part)
	} else {
		r, err = rasterByLibrary(p.decode, h, part)
	}
	if err == nil && p.hasFourColors() {
		if len(r.Uint16) > 0 {
			settleFourth[uint16](p, &r.Image)
		} else {
			settleFourth[uint8](p, &r.Image)
		}
	}
	return r, err
}

func (p tiffPage) decode() (image.Image, error) {
	img, err := tiff.Decode(p.reader())
	if err != nil && p.value(tagCompression) == group3Fax && p.value(tagFaxOptions)&fillBits != 0 {
		return nil, unsupported(TIFF, "Group 3 fax rows that are filled to whole bytes")
	}
	// The library makes a fax's "white" runs white even where zero is black, as Pillow writes it.
	if gray, ok := img.(*image.Gray); ok && p.isFax() && p.value(tagPhotometric) == blackIsZero {
		for i := range gray.Pix {
			gray.Pix[i] ^= 255
		}
	}
	return img, err
}

// settleFourth turns pixels of four samples into RGB with straight alpha, as Pillow does.
// A fourth sample that the file does not describe is straight alpha, as OpenCV writes it.
func settleFourth[T pixel.Integer](p tiffPage, img *pixel.Image) {
	extra, isCMYK, full := p.field(tagExtraSamples), p.isCMYK(), uint32(^T(0))
	kind := extra.at(0)
	if !isCMYK && (extra.count() == 0 || kind >= straightAlpha) {
		return
	}
	for y := range img.Height {
		for samples := range slices.Chunk(pixel.Row[T](img, y), 4) {
			colors, fourth := samples[:3], uint32(samples[3])
			for c, v := range colors {
				if isCMYK {
					colors[c] = T((uint32(^v)*(full-fourth) + full/2) / full)
				} else if kind == premultipliedAlpha {
					colors[c] = T(min(uint32(v)*full/max(fourth, 1), full))
				}
			}
			if isCMYK || kind == unusedSample {
				samples[3] = T(full)
			}
		}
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
