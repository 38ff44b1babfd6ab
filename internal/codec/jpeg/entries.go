package jpeg

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// An entryPoint lets a reader start at an MCU.
type entryPoint struct {
	at         uint32
	predictors [maxComponents]int16 // The DC coefficients to which the MCU's differences are added.
}

// An entryTable holds the entry points of an image in their stored form, which docs/format.md specifies:
//
//	checksum (4 bytes) │ spacing (2) │ position, predictors │ position, predictors │ ...
//
// Every row of MCUs has a point at its start, and then one every spacing MCUs.
// The checksum covers the image too, so points that have it are the image's own.
type entryTable struct {
	spacing, inRow int
	positionBits   uint32
	predictorBits  [maxComponents]uint32
	pointBits      int
	packed         []byte // The points, and room to peek at the last.
}

const (
	entryHeader = 6
	// entryShare is how many bytes of an image pay for one of its table.
	entryShare = 51
	// entryOverhead is set aside from that for whatever holds the table.
	entryOverhead = 12
)

func entryChecksum(data, stored []byte) uint32 {
	return uint32(xxh3.Hash(data) + xxh3.Hash(stored[4:]))
}

// measure sets the widths of a point's numbers. A DC coefficient times its step is within 1024 of zero.
func (t *entryTable) measure(f *file) {
	t.positionBits = uint32(bits.Len(uint(8 * len(f.data))))
	t.pointBits = int(t.positionBits)
	for i, c := range f.components[:f.count] {
		t.predictorBits[i] = uint32(1 + bits.Len(uint(ceilDiv(1024, max(int(c.quantizer.step(0)), 1)))))
		t.pointBits += int(t.predictorBits[i])
	}
}

// open takes stored points, and reports whether they are those of the file.
func (t *entryTable) open(f *file, stored []byte) bool {
	if len(stored) < entryHeader || len(stored) > len(f.data) {
		return false
	}
	t.measure(f)
	t.spacing = max(int(binary.LittleEndian.Uint16(stored[4:])), 1)
	t.inRow = ceilDiv(f.mcus.X, t.spacing)
	t.packed = append(append(t.packed[:0], stored[entryHeader:]...), make([]byte, 8)...)
	return len(stored) == entryHeader+ceilDiv(t.inRow*f.mcus.Y*t.pointBits, 8) &&
		binary.LittleEndian.Uint32(stored) == entryChecksum(f.data, stored)
}

// point returns the last point at or before a column of a row.
func (t *entryTable) point(f *file, column, row int) entryPoint {
	at := uint32((row*t.inRow + column/t.spacing) * t.pointBits)
	p := entryPoint{at: uint32(top(peek(t.packed, at), t.positionBits))}
	at += t.positionBits
	for i, width := range t.predictorBits[:f.count] {
		p.predictors[i] = int16(int64(peek(t.packed, at)) >> (64 - width))
		at += width
	}
	return p
}

// plan chooses as many points as the file's size pays for, and reports whether that is at least one for each row.
func (t *entryTable) plan(f *file) bool {
	t.measure(f)
	affordable := 8 * (len(f.data)/entryShare - entryHeader - entryOverhead) / t.pointBits / f.mcus.Y
	t.spacing = ceilDiv(f.mcus.X, max(affordable, 1))
	return affordable >= 1
}

// record returns the planned points of a whole index, in the memory of stored. There are none if a DC coefficient is out of range.
func (t *entryTable) record(stored []byte, f *file, x *index) []byte {
	stored = binary.LittleEndian.AppendUint16(append(stored[:0], 0, 0, 0, 0), uint16(t.spacing))
	var pending uint64
	var count uint32
	var p entryPoint
	put := func(value, width uint32) {
		pending, count = pending<<(width&63)|uint64(value)&(1<<(width&63)-1), count+width
		if count >= 32 {
			count -= 32
			stored = binary.BigEndian.AppendUint32(stored, uint32(pending>>(count&63)))
		}
	}
	for row := range f.mcus.Y {
		for column := 0; column < f.mcus.X; column += t.spacing {
			x.point(&p, f, column, row)
			put(p.at, t.positionBits)
			for i, width := range t.predictorBits[:f.count] {
				if sign := p.predictors[i] >> (width - 1); sign != 0 && sign != -1 {
					return stored[:0]
				}
				put(uint32(p.predictors[i]), width)
			}
		}
	}
	size := len(stored) + ceilDiv(int(count), 8)
	put(0, 32-count)
	stored = stored[:size]
	binary.LittleEndian.PutUint32(stored, entryChecksum(f.data, stored))
	return stored
}
