package codec

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"sync"
)

func hasAt(data []byte, offset int, mark string) bool {
	return len(data) >= offset+len(mark) && string(data[offset:offset+len(mark)]) == mark
}

func hasAnyAt(data []byte, offset int, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return hasAt(data, offset, mark) })
}

func startsWith(marks ...string) signature {
	return func(head []byte) bool { return hasAnyAt(head, 0, marks...) }
}

// pnmGap is the white space and comments between the fields of a PNM header.
const pnmGap = `(\s|#[^\r\n]*[\r\n])+`

func matchesText(pattern string) signature {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")") })
	return func(head []byte) bool { return compiled().Match(head) }
}

// hasBrand tells the images among ISO media files, such as MP4, by the brands in their first box.
func hasBrand(brands ...string) signature {
	return func(head []byte) bool {
		if !hasAt(head, 4, "ftyp") {
			return false
		}
		box := head[:min(uint32(len(head)), binary.BigEndian.Uint32(head))]
		return slices.ContainsFunc(brands, func(brand string) bool { return bytes.Contains(box, []byte(brand)) })
	}
}

func isWebP(head []byte) bool { return hasAt(head, 0, "RIFF") && hasAt(head, 8, "WEBP") }

func isDICOM(head []byte) bool { return hasAt(head, 128, "DICM") || isBareDICOM(head) }

// isTIFF leaves out DICOM, whose preamble may be a TIFF header.
func isTIFF(head []byte) bool {
	return hasAnyAt(head, 0, "II*\x00", "MM\x00*", "II+\x00", "MM\x00+") && !isDICOM(head)
}

// isBMP also checks the size of the second header, since text may start "BM".
func isBMP(head []byte) bool {
	return hasAt(head, 0, "BM") && len(head) >= 18 &&
		slices.Contains([]uint32{12, 16, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(head[14:]))
}

// isBareDICOM knows a file with no preamble. It looks for an element of the first groups, and for the standard's name among their values.
func isBareDICOM(head []byte) bool {
	return hasAnyAt(head, 0, "DICM\x02\x00", "\x02\x00", "\x08\x00", "\x00\x08") &&
		(bytes.Contains(head, []byte("1.2.840.10008.")) || bytes.Contains(head, []byte("ACR-NEMA")))
}

func isNIfTI(head []byte) bool {
	return hasAnyAt(head, 344, "n+1\x00", "ni1\x00") || hasAt(head, 4, "n+2\x00\r\n")
}

// isCameraRaw knows the raw formats that are not TIFF files. Package tiff refuses the others.
func isCameraRaw(head []byte) bool {
	return hasAnyAt(head, 0, "FUJIFILMCCD-RAW", "IIRO\x08\x00", "IIRS\x08\x00", "MMOR\x00\x00", "IIU\x00", "FOVb", "\x00MRM") ||
		hasAnyAt(head, 4, "ftypcrx ", "\x00\x00HEAPCCDR")
}

// isIcon checks that the first picture starts where the list of pictures ends.
func isIcon(head []byte) bool {
	return len(head) >= 22 && hasAnyAt(head, 0, "\x00\x00\x01\x00", "\x00\x00\x02\x00") && head[4] > 0 &&
		binary.LittleEndian.Uint32(head[18:]) == 6+16*uint32(binary.LittleEndian.Uint16(head[4:]))
}

// isMSP checks that the 16 words of the header cancel out, since text may start with its mark.
func isMSP(head []byte) bool {
	if len(head) < 32 || !hasAnyAt(head, 0, "DanM", "LinS") {
		return false
	}
	var sum uint16
	for word := range slices.Chunk(head[:32], 2) {
		sum ^= binary.LittleEndian.Uint16(word)
	}
	return sum == 0
}

// isPCX checks the version, the depth, a corner at 0, 0 and the number of planes.
func isPCX(head []byte) bool {
	return len(head) >= 128 && head[0] == 10 && head[1] <= 5 && head[2] == 1 && slices.Contains([]byte{1, 2, 4, 8}, head[3]) &&
		hasAt(head, 4, "\x00\x00\x00\x00") && 1 <= head[65] && head[65] <= 4
}

// isTGA checks every field of the header, since the format has no mark.
func isTGA(head []byte) bool {
	if len(head) < 18 {
		return false
	}
	const runLength, zeros = 8, "\x00\x00\x00\x00\x00"
	kind, depths := head[2]&^runLength, []byte{8, 15, 16, 24, 32}
	mapped := head[1] == 1 && kind == 1 && slices.Contains(depths, head[7])
	direct := head[1] == 0 && (kind == 2 || kind == 3) && hasAt(head, 3, zeros)
	hasSize := !hasAt(head, 12, zeros[:2]) && !hasAt(head, 14, zeros[:2])
	return (mapped || direct) && hasAt(head, 8, zeros[:4]) && hasSize && (head[16] == 1 && kind == 3 || slices.Contains(depths, head[16])) && head[17] < 64
}
