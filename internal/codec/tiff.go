package codec

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"

	"golang.org/x/image/tiff"
)

// unreadCompressions names the common ones that the TIFF library lacks.
var unreadCompressions = map[uint64]string{
	2: "CCITT run-length", 6: "JPEG", 7: "JPEG", 34712: "JPEG 2000", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP",
}

func tiffHeader(data []byte) (Header, error) {
	if isBigTIFF(data) {
		return Header{}, unsupported(TIFF, "BigTIFF")
	}
	first, ok := firstDirectory(data)
	if !ok || first.cut {
		return Header{}, io.ErrUnexpectedEOF
	}
	if name, ok := unreadCompressions[first.field(tagCompression).at(0)]; ok {
		return Header{}, unsupported(TIFF, fmt.Sprintf("%s compression", name))
	}
	config, err := tiff.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Header{}, err
	}
	h := Header{Width: config.Width, Height: config.Height, Orientation: exifOrientation(data)}
	if _, indexed := config.ColorModel.(color.Palette); !indexed {
		h.Gray = config.ColorModel == color.GrayModel || config.ColorModel == color.Gray16Model
		h.Deep = config.ColorModel == color.Gray16Model || config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model
		if !h.Gray && first.field(tagPlanar).at(0) == 2 {
			return Header{}, unsupported(TIFF, "colours in separate planes")
		}
	}
	return h, nil
}

// decodeTIFF decodes the first page.
func decodeTIFF(data []byte) (image.Image, error) {
	if tiffIsCut(data) {
		return nil, io.ErrUnexpectedEOF
	}
	return tiff.Decode(bytes.NewReader(data))
}

// tiffIsCut reports whether any page refers to bytes past the file's end.
func tiffIsCut(data []byte) bool {
	page, _ := firstDirectory(data)
	// Pages that do not overlap are smaller than the file. That bounds the work
	// where they do, or form a loop.
	for budget := len(data); budget > 0; page = page.directoryAt(page.next) {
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
				if offsets.at(i)+sizes.at(i) > uint64(len(data)) {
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
