package record

import "github.com/tfshard/tfshard/internal/frame"

// These names are moving to internal/frame.
const (
	Overhead       = frame.Overhead
	DefaultMaxSize = frame.DefaultMaxSize
)

// Moving likewise.
var (
	ErrTruncated       = frame.ErrTruncated
	ErrPayloadChecksum = frame.ErrPayloadChecksum
	ErrTooLarge        = frame.ErrTooLarge
	IsDamage           = frame.IsDamage
)
