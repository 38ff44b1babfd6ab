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
package record

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/tfshard/tfshard/internal/mix"
)

const (
	headerSize = 12
	footerSize = 4

	// Overhead is the number of bytes that framing adds to a payload.
	Overhead = headerSize + footerSize
	// DefaultMaxSize is the default limit on a payload's length.
	DefaultMaxSize = 1 << 30
)

// The causes of damage, for errors.Is. A Reader wraps them in a *problem.Error.
var (
	ErrNotRecords      = errors.New("not a TFRecord file, or damaged in its first bytes")
	ErrTruncated       = errors.New("the file is cut short")
	ErrLengthChecksum  = errors.New("length checksum mismatch")
	ErrPayloadChecksum = errors.New("payload checksum mismatch")
	ErrCompression     = errors.New("damaged compression")
	ErrTooLarge        = errors.New("record too large")
)

// IsDamage reports whether err lies in the bytes that were read, and not in reading them.
func IsDamage(err error) bool {
	causes := []error{ErrNotRecords, ErrTruncated, ErrLengthChecksum, ErrPayloadChecksum, ErrCompression, ErrTooLarge}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// Position is the place of a record in a stream.
type Position struct {
	Record int64 // Counted from 0.
	Offset int64 // Of its header, in uncompressed bytes.
}

func (p *Position) advance(payloadSize int64) {
	p.Record++
	p.Offset += payloadSize + Overhead
}

// Checksum covers the content and order of a stream's records, whatever their
// compression. It is a sum with one term a record, made from the record's
// offset and CRC. So it costs no second pass over the bytes, and the checksums
// of a stream's parts add up to that of the whole.
type Checksum uint64

func (c *Checksum) add(offset int64, maskedCRC uint32) {
	*c += Checksum(mix.Pair(uint64(offset), uint64(maskedCRC)))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func mask(crc uint32) uint32 { return bits.RotateLeft32(crc, -15) + 0xa282ead8 }

func maskedCRC(data []byte) uint32 { return mask(crc32.Update(0, castagnoli, data)) }

func appendHeader(dst []byte, payloadSize int) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(payloadSize))
	return binary.LittleEndian.AppendUint32(dst, maskedCRC(dst[len(dst)-8:]))
}

func soundHeader(header []byte) bool {
	return maskedCRC(header[:8]) == binary.LittleEndian.Uint32(header[8:])
}
