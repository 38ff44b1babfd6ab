package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/text/human"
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

// CanSearch reports whether err is a damaged header, after which the stream can still be read.
func CanSearch(err error) bool {
	return errors.Is(err, ErrLengthChecksum) || errors.Is(err, ErrNotRecords)
}

// SizeLimit returns the longest payload that an option allows. Zero gives the default.
func SizeLimit(option int64) int64 { return min(cmp.Or(option, DefaultMaxSize), math.MaxInt/2) }

// TooLarge returns the error for a payload that claims more bytes than the limit.
func TooLarge(size uint64, limit int64) error {
	return fmt.Errorf("%w: it claims %d bytes, and the limit is %s", ErrTooLarge, size, human.Number(limit))
}
