package dicom

import (
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/tfshard/tfshard/internal/codec/unread"
)

// A table maps stored values to others (PS3.3, C.7.6.3.1.5 and C.11.1.1).
type table struct {
	count, first, bits int // First is the stored value of the first entry.
	entries            []byte
}

func (t *table) describe(descriptor []byte, f *File) {
	if len(descriptor) != 6 {
		return
	}
	t.count, t.first, t.bits = cmp.Or(int(f.order.Uint16(descriptor)), 1<<16), int(f.order.Uint16(descriptor[2:])), int(f.order.Uint16(descriptor[4:]))
	if f.signed {
		t.first = int(int16(t.first))
	}
}

// at returns the entry for a value, or the nearest one. An 8-bit entry takes a byte or a word.
func (t *table) at(value int, order binary.ByteOrder) uint16 {
	i := min(max(value-t.first, 0), t.count-1)
	if len(t.entries) >= 2*t.count {
		return order.Uint16(t.entries[2*i:])
	}
	return uint16(t.entries[i])
}

// activeTables returns a table for each channel of the result, or none.
func (f *File) activeTables() []table {
	if f.photometric == palette {
		return f.tables[:]
	} else if f.Gray() && f.modality.count+len(f.modality.entries) > 0 && f.pixels.tag == tagPixelData {
		return []table{f.modality}
	}
	return nil
}

func (f *File) validateTables() error {
	for _, t := range f.activeTables() {
		if t.count > 0 && t.entries == nil && f.photometric == palette {
			return unread.Feature("a segmented palette")
		} else if t.count == 0 || t.bits < 8 || t.bits > 16 || len(t.entries) < t.count*((t.bits+7)/8) {
			return errors.New("a lookup table is missing or too short")
		}
	}
	return nil
}
