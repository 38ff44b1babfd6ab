package tiff

import (
	"encoding/binary"
	"math"
)

// The tags that are used here.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagStripOffsets    = 273
	tagOrientation     = 274
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPlanar          = 284
	tagFaxOptions      = 292
	tagPredictor       = 317
	tagColorMap        = 320
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSubDirectories  = 330
	tagInkSet          = 332
	tagExtraSamples    = 338
	tagSampleFormat    = 339
	tagJPEGTables      = 347
	tagLumaWeights     = 529
	tagSubsampling     = 530
	tagBlackAndWhite   = 532
	tagXMP             = 700
	tagDNGVersion      = 50706
)

// Orientation returns the orientation in a TIFF file or an EXIF block, which share one layout.
// It is 0 if there is none, or the block is damaged.
func Orientation(file []byte) int { return firstDirectory(file).number(tagOrientation, 0) }

// A directory is a file's list of fields about one image.
type directory struct {
	file    []byte
	order   binary.ByteOrder
	word    int    // Bytes in an offset or a count: 4, or 8 in BigTIFF.
	entries []byte // Each is a tag (2 bytes), a type (2), a count (a word), and a value or its offset (a word).
	next    uint64 // The offset of the next directory, or 0.
	cut     bool   // The file ends inside the directory.
}

func (d directory) entrySize() int { return 4 + 2*d.word }

func firstDirectory(file []byte) directory {
	const classic, big = 42, 43
	d := directory{file: file, order: binary.LittleEndian, word: 4, cut: true}
	if len(file) < 8 {
		return d
	}
	if file[0] == 'M' {
		d.order = binary.BigEndian
	}
	if version := d.order.Uint16(file[2:]); version == big && len(file) >= 16 {
		d.word = 8
	} else if version != classic {
		return d
	}
	return d.directoryAt(readUint(file[d.word:], d.word, d.order))
}

func (d directory) directoryAt(offset uint64) directory {
	found, countSize := directory{file: d.file, order: d.order, word: d.word, cut: true}, 2
	if d.word == 8 {
		countSize = 8
	}
	if offset > uint64(len(d.file)-countSize) {
		return found
	}
	count, rest := readUint(d.file[offset:], countSize, d.order), d.file[int(offset)+countSize:]
	present := min(count, uint64(len(rest)/d.entrySize()))
	found.entries = rest[:int(present)*d.entrySize()]
	if rest = rest[len(found.entries):]; present == count && len(rest) >= d.word {
		found.next, found.cut = readUint(rest, d.word, d.order), false
	}
	return found
}

// readUint reads a number of 1, 2, 4 or 8 bytes.
func readUint(b []byte, size int, order binary.ByteOrder) uint64 {
	switch size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(order.Uint16(b))
	case 4:
		return uint64(order.Uint32(b))
	}
	return order.Uint64(b)
}

// A field is a list of values of one type.
type field struct {
	order  binary.ByteOrder
	size   int // Bytes a value.
	values []byte
	cut    bool // The values lie past the file's end.
}

// typeSizes is indexed by the type of a field.
var typeSizes = [...]int{1: 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 16: 8, 8, 8}

// field returns the values of a tag, which are none if it is absent.
func (d directory) field(tag uint16) field {
	for rest := d.entries; len(rest) > 0; rest = rest[d.entrySize():] {
		if d.order.Uint16(rest) == tag {
			return d.parse(rest)
		}
	}
	return field{}
}

// number returns the first value of a tag, or fallback if it is absent.
func (d directory) number(tag uint16, fallback int) int {
	if f := d.field(tag); f.count() > 0 {
		return int(min(f.at(0), math.MaxInt32))
	}
	return fallback
}

func (d directory) parse(entry []byte) field {
	kind := int(d.order.Uint16(entry[2:]))
	if kind >= len(typeSizes) {
		return field{}
	}
	f, value := field{order: d.order, size: typeSizes[kind]}, entry[4+d.word:]
	length := uint64(f.size) * min(readUint(entry[4:], d.word, d.order), math.MaxUint32)
	if length <= uint64(d.word) {
		f.values = value[:length]
	} else if offset := readUint(value, d.word, d.order); d.holds(offset, length) {
		f.values = d.file[offset:][:length]
	} else {
		f.cut = true
	}
	return f
}

func (d directory) holds(offset, length uint64) bool {
	return offset <= uint64(len(d.file)) && length <= uint64(len(d.file))-offset
}

func (f field) count() int { return len(f.values) / max(f.size, 1) }

// at returns value i as an integer, or 0 if there is none.
func (f field) at(i int) uint64 {
	if i >= f.count() {
		return 0
	}
	return readUint(f.values[i*f.size:], f.size, f.order)
}

// fractions replaces values by those of a field of rationals, if it has as many.
func (f field) fractions(values []float32) {
	for i := 0; f.size == 8 && f.count() == len(values) && i < len(values); i++ {
		values[i] = float32(float64(f.order.Uint32(f.values[8*i:])) / float64(max(f.order.Uint32(f.values[8*i+4:]), 1)))
	}
}

// isCut reports whether this or a later directory refers to bytes past the file's end.
func (d directory) isCut() bool {
	// Sound directories together are smaller than the file, so its size bounds the work on those that overlap or loop.
	for budget := len(d.file) + 1; budget > 0; d = d.directoryAt(d.next) {
		if d.cut {
			return true
		}
		for rest := d.entries; len(rest) > 0; rest = rest[d.entrySize():] {
			if d.parse(rest).cut {
				return true
			}
		}
		offsets, lengths := d.chunks()
		for i := range offsets.count() {
			if !d.holds(offsets.at(i), lengths.at(i)) {
				return true
			}
		}
		if budget -= offsets.count() + len(d.entries) + 1; d.next == 0 {
			break
		}
	}
	return false
}

// chunks returns the places of the tiles or strips. Before TIFF 6, tiles were listed as strips.
func (d directory) chunks() (offsets, lengths field) {
	if offsets = d.field(tagTileOffsets); offsets.count() > 0 {
		return offsets, d.field(tagTileByteCounts)
	}
	return d.field(tagStripOffsets), d.field(tagStripByteCounts)
}
