package tiff

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var errFax = errors.New("the fax data is invalid, or ends before the last row")

// A faxDecoder decodes the codings of ITU-T T.4 and T.6. They give each row as the places where its colour
// changes: by the lengths of its runs, or mostly by their distance from the changes in the row above.
type faxDecoder struct {
	src         []byte
	at          int // In bits.
	above, here []int
	levels      [2]uint8   // What the runs that the standard calls white and black become.
	shades      [2][]uint8 // A row of each level.
}

// expand fills dst with a byte for each pixel of a chunk.
func (f *faxDecoder) expand(p *Page, dst, src []byte) error {
	width, mixed := p.chunk.X, p.number(tagFaxOptions, 0)&1 != 0
	f.src, f.at, f.here = src, 0, f.here[:0]
	for color, level := range f.levels {
		f.shades[color] = pixel.Resize(f.shades[color], width)
		pixel.Fill(f.shades[color], level)
	}
	for row := range slices.Chunk(dst, width) {
		f.above, f.here = f.here, f.above[:0]
		f.above = append(f.above, width, width, width) // These end every search.
		read := f.readRuns
		if f.startRow(p.compression, mixed) {
			read = f.readChanges
		}
		if !read(width) || f.at > 8*len(src) {
			return errFax
		}
		x := 0
		for i, end := range f.here {
			x += copy(row[x:end], f.shades[i&1])
		}
		copy(row[x:], f.shades[len(f.here)&1])
	}
	return nil
}

// startRow steps over what precedes a row, and reports whether the row refers to the one above.
func (f *faxDecoder) startRow(compression int, mixed bool) bool {
	switch compression {
	case faxRuns:
		f.at += -f.at & 7
	case faxRunWords:
		f.at += -f.at & 15
	case group3Fax:
		const endOfLineZeros = 11 // Or more, and then a one.
		if f.peek(endOfLineZeros) == 0 {
			for f.at < 8*len(f.src) && f.peek(1) == 0 {
				f.at++
			}
			f.at++
		}
		if mixed {
			relative := f.peek(1) == 0
			f.at++
			return relative
		}
	}
	return compression == group4Fax
}

// readRuns reads a row that stands alone.
func (f *faxDecoder) readRuns(width int) bool {
	for x, color := 0, 0; x < width; color ^= 1 {
		if x = f.readRun(x, color, width); x < 0 {
			return false
		}
	}
	return true
}

// readRun reads a run that starts at x, and returns its end or -1.
func (f *faxDecoder) readRun(x, color, width int) int {
	for run := 64; run >= 64; x += run {
		if run = f.read(&faxTables()[color]); run < 0 || x+run > width {
			return -1
		}
	}
	f.change(x)
	return x
}

// readChanges reads a row that refers to the one above.
func (f *faxDecoder) readChanges(width int) bool {
	const horizontal, pass = 7, 8 // The modes before these move a change of the row above by -3 to 3.
	codes := faxTables()
	for x, b := -1, 0; x < width; {
		// b becomes the first change above that lies right of x and leaves the current colour.
		color := len(f.here) & 1
		for b = max(b-2, 0)&^1 + color; f.above[b] <= x; {
			b += 2
		}
		switch mode := f.read(&codes[2]); mode {
		case -1:
			return false
		case pass:
			x = f.above[min(b+1, len(f.above)-1)]
		case horizontal:
			for i := range 2 {
				if x = f.readRun(max(x, 0), color^i, width); x < 0 {
					return false
				}
			}
		default:
			next := f.above[b] + mode - 3
			if next < max(x, 0) || next > width {
				return false
			}
			x = next
			f.change(x)
		}
	}
	return true
}

// change notes a change of colour. Two at one place cancel out.
func (f *faxDecoder) change(x int) {
	if last := len(f.here) - 1; last >= 0 && f.here[last] == x {
		f.here = f.here[:last]
	} else {
		f.here = append(f.here, x)
	}
}

// peek returns the next n bits, which are zero past the end.
func (f *faxDecoder) peek(n int) uint32 {
	var window uint32
	if i := f.at / 8; i+4 <= len(f.src) {
		window = binary.BigEndian.Uint32(f.src[i:])
	} else {
		for j, b := range f.src[min(i, len(f.src)):] {
			window |= uint32(b) << (24 - 8*j)
		}
	}
	return window << (f.at & 7) >> (32 - n)
}

// read returns the value of the next code, or -1.
func (f *faxDecoder) read(table *faxTable) int {
	e := table[f.peek(longestFaxCode)]
	f.at += int(e & 15)
	return int(e>>4) - 1
}

const longestFaxCode = 13

// A faxTable gives, for the bits ahead, 16·(value + 1) + the length of the code.
type faxTable [1 << longestFaxCode]uint16

var faxTables = sync.OnceValue(func() *[3]faxTable {
	tables := new([3]faxTable)
	for t, codes := range faxCodes {
		for value, code := range codes {
			length := bits.Len16(code) - 1
			value, spare := max(value, 64*(value-63)), longestFaxCode-length
			for i := range 1 << spare {
				tables[t][int(code^1<<length)<<spare+i] = uint16(16*(value+1) + length)
			}
		}
	}
	return tables
})

// faxCodes has the codes of white runs, black runs and modes, each after a bit
// that marks its start. Runs go from 0 to 64, and then on in steps of 64.
var faxCodes = [3][]uint16{
	append([]uint16{
		0x135, 0x47, 0x17, 0x18, 0x1b, 0x1c, 0x1e, 0x1f, 0x33, 0x34, 0x27, 0x28, 0x48, 0x43, 0x74, 0x75,
		0x6a, 0x6b, 0xa7, 0x8c, 0x88, 0x97, 0x83, 0x84, 0xa8, 0xab, 0x93, 0xa4, 0x98, 0x102, 0x103, 0x11a,
		0x11b, 0x112, 0x113, 0x114, 0x115, 0x116, 0x117, 0x128, 0x129, 0x12a, 0x12b, 0x12c, 0x12d, 0x104, 0x105, 0x10a,
		0x10b, 0x152, 0x153, 0x154, 0x155, 0x124, 0x125, 0x158, 0x159, 0x15a, 0x15b, 0x14a, 0x14b, 0x132, 0x133, 0x134,
		0x3b, 0x32, 0x57, 0xb7, 0x136, 0x137, 0x164, 0x165, 0x168, 0x167, 0x2cc, 0x2cd, 0x2d2, 0x2d3, 0x2d4, 0x2d5,
		0x2d6, 0x2d7, 0x2d8, 0x2d9, 0x2da, 0x2db, 0x298, 0x299, 0x29a, 0x58, 0x29b,
	}, longRunCodes...),
	append([]uint16{
		0x437, 0xa, 0x7, 0x6, 0xb, 0x13, 0x12, 0x23, 0x45, 0x44, 0x84, 0x85, 0x87, 0x104, 0x107, 0x218,
		0x417, 0x418, 0x408, 0x867, 0x868, 0x86c, 0x837, 0x828, 0x817, 0x818, 0x10ca, 0x10cb, 0x10cc, 0x10cd, 0x1068, 0x1069,
		0x106a, 0x106b, 0x10d2, 0x10d3, 0x10d4, 0x10d5, 0x10d6, 0x10d7, 0x106c, 0x106d, 0x10da, 0x10db, 0x1054, 0x1055, 0x1056, 0x1057,
		0x1064, 0x1065, 0x1052, 0x1053, 0x1024, 0x1037, 0x1038, 0x1027, 0x1028, 0x1058, 0x1059, 0x102b, 0x102c, 0x105a, 0x1066, 0x1067,
		0x40f, 0x10c8, 0x10c9, 0x105b, 0x1033, 0x1034, 0x1035, 0x206c, 0x206d, 0x204a, 0x204b, 0x204c, 0x204d, 0x2072, 0x2073, 0x2074,
		0x2075, 0x2076, 0x2077, 0x2052, 0x2053, 0x2054, 0x2055, 0x205a, 0x205b, 0x2064, 0x2065,
	}, longRunCodes...),
	{0b1_0000010, 0b1_000010, 0b1_010, 0b1_1, 0b1_011, 0b1_000011, 0b1_0000011, 0b1_001, 0b1_0001},
}

// longRunCodes stand for the runs of 1792 and more, of either colour.
var longRunCodes = []uint16{0x808, 0x80c, 0x80d, 0x1012, 0x1013, 0x1014, 0x1015, 0x1016, 0x1017, 0x101c, 0x101d, 0x101e, 0x101f}
