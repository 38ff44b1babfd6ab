// Package record reads and writes one stream of TFRecords.
//
// A stream is records end to end, with no magic number, count or footer:
//
//	+-------------+----------------+- - - - -+-----------------+
//	| length (8B) | length CRC (4B)| payload | payload CRC (4B)|
//	+-------------+----------------+- - - - -+-----------------+
//
// Integers are little-endian, and each CRC is a masked CRC32C. Compression
// wraps the whole stream. Unlike TensorFlow, the Reader reports every cut that
// can be seen; a cut exactly between records shows only against a stored count.
//
// A stream's checksum covers the content and order of its records, whatever their compression.
// It is a sum with one term a record, made from the record's offset and CRC. So it costs no
// second pass over the bytes, and the checksums of a stream's parts add up to that of the whole.
package record

import (
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/records/frame"
)

// Position is the place of a record in a stream.
type Position struct {
	Record int64 // Counted from 0.
	Offset int64 // Of its header, in uncompressed bytes.
}

func (p *Position) advance(payloadSize int64) {
	p.Record++
	p.Offset += payloadSize + frame.Overhead
}

// checksumTerm is what one record adds to a stream's checksum.
func checksumTerm(offset int64, maskedCRC uint32) uint64 {
	return mix.Pair(uint64(offset), uint64(maskedCRC))
}
