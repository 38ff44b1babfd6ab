package codec

import (
	"bytes"
	"encoding/binary"
)

// The TIFF tags that are read here.
const (
	tagSubfileType     = 254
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
	tagTileWidth       = 322
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSubDirectories  = 330
	tagExtraSamples    = 338
	tagSampleFormat    = 339
	tagDNGVersion      = 50706
)

// exifOrientation returns the orientation in an EXIF block or a TIFF file,
// which share one layout. As in viewers, a damaged block means upright.
func exifOrientation(exif []byte) int {
	first, ok := firstDirectory(bytes.TrimPrefix(exif, []byte("Exif\x00\x00")))
	if !ok {
		return 1
	}
	if orientation := first.field(tagOrientation).at(0); 1 <= orientation && orientation <= 8 {
		return int(orientation)
	}
	return 1
}

// A directory is a TIFF file's list of fields about one image.
type directory struct {
	file    []byte
	order   binary.ByteOrder
	entries []byte // Each is a tag (2 bytes), type (2), count (4), and value or offset (4).
	next    uint64 // The offset of the next directory, or 0.
	cut     bool   // The file ends inside the directory.
}

const entrySize = 12

func firstDirectory(file []byte) (directory, bool) {
	d := directory{file: file, order: binary.LittleEndian}
	if hasAt(file, 0, "MM") {
		d.order = binary.BigEndian
	}
	if len(file) < 8 || d.order.Uint16(file[2:]) != 42 {
		return directory{}, false
	}
	return d.directoryAt(uint64(d.order.Uint32(file[4:]))), true
}

func (d directory) directoryAt(offset uint64) directory {
	found := directory{file: d.file, order: d.order, cut: true}
	if offset+2 > uint64(len(d.file)) {
		return found
	}
	size, rest := entrySize*int(d.order.Uint16(d.file[offset:])), d.file[offset+2:]
	found.entries = rest[:min(size, len(rest)/entrySize*entrySize)]
	if len(rest) >= size+4 {
		found.next, found.cut = uint64(d.order.Uint32(rest[size:])), false
	}
	return found
}

// A field is a list of values of one type.
type field struct {
	order  binary.ByteOrder
	size   uint64 // Bytes a value.
	values []byte
	cut    bool // The values lie past the file's end.
}

// typeSizes is indexed by the type of a field.
var typeSizes = [...]uint64{1: 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4}

// field returns the values of a tag, which are none if it is absent.
func (d directory) field(tag uint16) field {
	for rest := d.entries; len(rest) > 0; rest = rest[entrySize:] {
		if d.order.Uint16(rest) == tag {
			return d.parse(rest)
		}
	}
	return field{}
}

func (d directory) parse(entry []byte) field {
	kind := int(d.order.Uint16(entry[2:]))
	if kind >= len(typeSizes) {
		return field{}
	}
	f := field{order: d.order, size: typeSizes[kind]}
	length, offset := f.size*uint64(d.order.Uint32(entry[4:])), uint64(d.order.Uint32(entry[8:]))
	switch {
	case length <= 4:
		f.values = entry[8:][:length]
	case offset+length <= uint64(len(d.file)):
		f.values = d.file[offset:][:length]
	default:
		f.cut = true
	}
	return f
}

func (f field) count() int { return len(f.values) / int(max(f.size, 1)) }

// at returns value i as an integer of 8, 16 or 32 bits, or 0 if there is none.
func (f field) at(i int) uint64 {
	switch {
	case i < f.count() && f.size == 1:
		return uint64(f.values[i])
	case i < f.count() && f.size == 2:
		return uint64(f.order.Uint16(f.values[2*i:]))
	case i < f.count() && f.size == 4:
		return uint64(f.order.Uint32(f.values[4*i:]))
	}
	return 0
}
