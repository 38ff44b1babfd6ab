// Package entrypoints keeps the JPEG entry points of records: in a file beside
// their shard, or in memory where a loader has learned them. They are only a short
// cut, and the decoder ignores any that are not an image's own, so reading them never fails.
package entrypoints

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/proto"
)

const (
	offsetSize = 4
	// maxFileSize bounds a writer's memory. It is enough for 14 GB of photos, and later records get no points.
	maxFileSize = 256 << 20
)

// File builds a shard's file of entry points: the offset of each record's points and of the end, and then the points.
type File struct {
	records int
	ends    []uint32 // As far as the last record that has points.
	points  []byte
}

// Add takes the points of the next record, which may be empty.
func (f *File) Add(points []byte) {
	if f.records++; len(points) == 0 || offsetSize*f.records+len(f.points)+len(points) > maxFileSize {
		return
	}
	for len(f.ends) < f.records-1 {
		f.ends = append(f.ends, uint32(len(f.points)))
	}
	f.points = append(f.points, points...)
	f.ends = append(f.ends, uint32(len(f.points)))
}

// Bytes returns the file. It is nil if the offsets would outweigh the points, as when few records or none have any.
func (f *File) Bytes() []byte {
	start := offsetSize * (f.records + 1)
	if start > len(f.points) {
		return nil
	}
	file := binary.LittleEndian.AppendUint32(make([]byte, 0, start+len(f.points)), uint32(start))
	for i := range f.records {
		file = binary.LittleEndian.AppendUint32(file, uint32(start)+f.ends[min(i, len(f.ends)-1)])
	}
	return append(file, f.points...)
}

// read returns the points of record n in the memory of dst. There are none if they would be longer than limit.
func read(dst []byte, file io.ReaderAt, n int64, limit int) []byte {
	dst = slices.Grow(dst[:0], 2*offsetSize)[:2*offsetSize]
	if got, _ := file.ReadAt(dst, n*offsetSize); got < len(dst) {
		return dst[:0]
	}
	from, to := int64(binary.LittleEndian.Uint32(dst)), int64(binary.LittleEndian.Uint32(dst[offsetSize:]))
	if to <= from || to-from > int64(limit) {
		return dst[:0]
	}
	dst = slices.Grow(dst[:0], int(to-from))[:to-from]
	got, _ := file.ReadAt(dst, from)
	return dst[:got]
}

// Finder works out entry points on one goroutine. The zero value is ready. A result is valid until the next call.
type Finder struct {
	decoder *codec.Decoder
	example proto.View
	points  []byte
}

// InImage returns the entry points of an image file. Only a sound, sequential JPEG has any.
func (f *Finder) InImage(file []byte) []byte {
	if f.points = f.points[:0]; codec.Sniff(file) != codec.JPEG {
		return f.points
	} else if f.decoder == nil {
		f.decoder = new(codec.Decoder)
	}
	_ = f.decoder.CheckAndRecord(file, &f.points)
	return f.points
}

// InRecord returns the entry points of an Example's largest feature that is one string of bytes.
func (f *Finder) InRecord(payload []byte) []byte {
	var largest []byte
	if len(payload) >= SmallestRecord && f.example.Parse(payload) == nil {
		for _, value := range f.example.All() {
			if file, _ := value.Bytes(); value.Len() == 1 && len(file) > len(largest) {
				largest = file
			}
		}
	}
	return f.InImage(largest)
}

// SmallestRecord is a size below which no image pays for entry points.
const SmallestRecord = 1 << 10

// Attach appends entry points to a record, so that both can wait in one string of bytes.
func Attach(record, points []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(record, points...), uint32(len(points)))
}

// Detach undoes Attach.
func Detach(both []byte) (record, points []byte) {
	end := len(both) - offsetSize
	start := end - int(binary.LittleEndian.Uint32(both[end:]))
	return both[:start], both[start:end]
}
