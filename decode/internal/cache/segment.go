package cache

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/store"
)

// A segment is its values end to end, then a row for each, then a footer.
// Every field is 8 bytes, little-endian, and checksums are XXH3.
//
//	row:     key (high, low)   size   the value's checksum
//	footer:  number of rows    the rows' checksum
const (
	rowSize    = 32
	footerSize = 16
)

var errDamaged = errors.New("the cache file is damaged")

type segment struct {
	store      store.Store
	path       string
	used, gone atomic.Bool
}

type entry struct {
	segment      *segment
	offset, size int64
	checksum     uint64
}

func (s *segment) Open(ctx context.Context) (store.File, error) { return s.store.Open(ctx, s.path) }

func appendFields(dst []byte, fields ...uint64) []byte {
	for _, field := range fields {
		dst = binary.LittleEndian.AppendUint64(dst, field)
	}
	return dst
}

func field(row []byte, i int) uint64 { return binary.LittleEndian.Uint64(row[8*i:]) }

func appendRow(rows []byte, key Key, e entry) []byte {
	return appendFields(rows, key.Hi, key.Lo, uint64(e.size), e.checksum)
}

func appendFooter(rows []byte) []byte {
	return appendFields(rows, uint64(len(rows)/rowSize), xxh3.Hash(rows))
}

func (s *segment) readTable(ctx context.Context) (map[Key]entry, error) {
	file, err := s.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	end, footer := info.Size()-footerSize, make([]byte, footerSize)
	if end < 0 {
		return nil, errDamaged
	}
	if err := readAt(file, footer, end); err != nil {
		return nil, err
	}
	if field(footer, 0) > uint64(end/rowSize) {
		return nil, errDamaged
	}
	rows := make([]byte, field(footer, 0)*rowSize)
	end -= int64(len(rows))
	if err := readChecked(file, rows, end, field(footer, 1)); err != nil {
		return nil, err
	}
	table, offset := make(map[Key]entry, len(rows)/rowSize), int64(0)
	for row := range slices.Chunk(rows, rowSize) {
		if field(row, 2) > uint64(end-offset) {
			return nil, errDamaged
		}
		e := entry{offset: offset, size: int64(field(row, 2)), checksum: field(row, 3)}
		table[Key{Hi: field(row, 0), Lo: field(row, 1)}] = e
		offset += e.size
	}
	return table, nil
}

func readAt(file io.ReaderAt, into []byte, offset int64) error {
	switch n, err := file.ReadAt(into, offset); {
	case n == len(into):
		return nil
	case errors.Is(err, io.EOF):
		return errDamaged
	default:
		return err
	}
}

func readChecked(file io.ReaderAt, into []byte, offset int64, checksum uint64) error {
	err := readAt(file, into, offset)
	if err == nil && xxh3.Hash(into) != checksum {
		return errDamaged
	}
	return err
}
