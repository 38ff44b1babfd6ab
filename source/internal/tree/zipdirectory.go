package tree

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
)

// This file reads a zip's central directory an entry at a time (APPNOTE 4.3), since archive/zip holds all of it in memory.

// Each record starts with a signature, and has a part of fixed size.
const (
	localSignature, localSize     = "PK\x03\x04", 30
	entrySignature, entrySize     = "PK\x01\x02", 46
	endSignature, endSize         = "PK\x05\x06", 22
	end64Signature, end64Size     = "PK\x06\x06", 56
	locatorSignature, locatorSize = "PK\x06\x07", 20
)

var le = binary.LittleEndian

// zipEntry is what the directory says of a member.
type zipEntry struct {
	zip.FileHeader
	local uint64 // The offset of its local header.
	whole []byte // As it lies in the directory.
}

// zipDirectory is what the end of a zip says of its directory.
type zipDirectory struct {
	count, size, offset uint64
	prefix              int64 // The bytes before the zip proper, which its offsets leave out.
}

// readRecord reads the fixed part of a record at an offset.
func readRecord(file io.ReaderAt, offset int64, signature string, into []byte) error {
	if offset < 0 {
		return zip.ErrFormat
	} else if n, err := file.ReadAt(into, offset); n < len(into) && !errors.Is(err, io.EOF) {
		return err
	} else if n < len(into) || string(into[:len(signature)]) != signature {
		return zip.ErrFormat
	}
	return nil
}

func findZipDirectory(file io.ReaderAt, size int64) (d zipDirectory, _ error) {
	tail := make([]byte, min(size, endSize+math.MaxUint16)) // A comment may follow the end.
	if n, err := file.ReadAt(tail, size-int64(len(tail))); n < len(tail) {
		return d, err
	}
	at := bytes.LastIndex(tail[:max(len(tail)-endSize+len(endSignature), 0)], []byte(endSignature))
	if at < 0 || at+endSize+int(le.Uint16(tail[at+20:])) > len(tail) {
		return d, zip.ErrFormat
	}
	end := size - int64(len(tail)-at)
	d = zipDirectory{count: uint64(le.Uint16(tail[at+10:])), size: uint64(le.Uint32(tail[at+12:])), offset: uint64(le.Uint32(tail[at+16:]))}
	record := make([]byte, end64Size)
	isWide := d.count == math.MaxUint16 || max(d.size, d.offset) == math.MaxUint32
	if isWide && readRecord(file, end-locatorSize, locatorSignature, record[:locatorSize]) == nil {
		end = int64(le.Uint64(record[8:]))
		if err := readRecord(file, end, end64Signature, record); err != nil {
			return d, err
		}
		d = zipDirectory{count: le.Uint64(record[32:]), size: le.Uint64(record[40:]), offset: le.Uint64(record[48:])}
	}
	if d.size > uint64(end) || d.offset > math.MaxInt64/2 {
		return d, zip.ErrFormat
	}
	d.prefix = end - int64(d.size+d.offset)
	if d.prefix > 0 && readRecord(file, int64(d.offset), entrySignature, record[:entrySize]) == nil {
		d.prefix = 0 // It is the size that is wrong, or further records follow the directory.
	}
	return d, nil
}

// entries yields each entry, which is valid until the next. It ends at the first error.
func (d zipDirectory) entries(file io.ReaderAt) iter.Seq2[*zipEntry, error] {
	return func(yield func(*zipEntry, error) bool) {
		from := bufio.NewReaderSize(io.NewSectionReader(file, d.prefix+int64(d.offset), math.MaxInt64/2), int(min(d.size+entrySize, 1<<20)))
		var entry zipEntry
		for count := uint64(0); ; count++ {
			fixed, err := from.Peek(entrySize)
			isEntry := err == nil && string(fixed[:4]) == entrySignature
			if isEntry {
				err = entry.read(from, fixed)
			} else if err == nil || errors.Is(err, io.EOF) {
				if uint16(count) == uint16(d.count) { // Some writers let the count overflow.
					return
				}
				err = zip.ErrFormat
			}
			if !yield(&entry, err) || err != nil {
				return
			}
		}
	}
}

// read takes the next entry, whose fixed part has been peeked at.
func (e *zipEntry) read(from *bufio.Reader, fixed []byte) error {
	e.CreatorVersion, e.Flags, e.Method, e.CRC32 = le.Uint16(fixed[4:]), le.Uint16(fixed[8:]), le.Uint16(fixed[10:]), le.Uint32(fixed[16:])
	e.CompressedSize64, e.UncompressedSize64 = uint64(le.Uint32(fixed[20:])), uint64(le.Uint32(fixed[24:]))
	e.ExternalAttrs, e.local = le.Uint32(fixed[38:]), uint64(le.Uint32(fixed[42:]))
	name, extra, comment := int(le.Uint16(fixed[28:])), int(le.Uint16(fixed[30:])), int(le.Uint16(fixed[32:]))
	e.whole = slices.Grow(e.whole[:0], entrySize+name+extra+comment)[:entrySize+name+extra+comment]
	if _, err := io.ReadFull(from, e.whole); err != nil {
		return err
	}
	e.Name, e.Extra = string(e.whole[entrySize:][:name]), e.whole[entrySize+name:][:extra]
	const zip64 = 1
	wide := extraField(e.Extra, zip64)
	for _, number := range []*uint64{&e.UncompressedSize64, &e.CompressedSize64, &e.local} {
		if *number == math.MaxUint32 && len(wide) >= 8 {
			*number, wide = le.Uint64(wide), wide[8:]
		}
	}
	return nil
}

// extraField returns the content of the field with an id, or nil.
func extraField(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		size := min(int(le.Uint16(extra[2:])), len(extra)-4)
		if le.Uint16(extra) == id {
			return extra[4:][:size]
		}
		extra = extra[4+size:]
	}
	return nil
}

// dataOffset returns where an entry's content starts, after its local header.
func (d zipDirectory) dataOffset(file *window, e *zipEntry) (int64, error) {
	file.offset = d.prefix + int64(e.local)
	header, err := file.peek(localSize)
	if len(header) < localSize || string(header[:4]) != localSignature {
		return 0, cmp.Or(err, zip.ErrFormat)
	}
	return file.offset + localSize + int64(le.Uint16(header[26:])) + int64(le.Uint16(header[28:])), nil
}
