package jpeg

import (
	"fmt"
	"io"

	"github.com/tfshard/tfshard/internal/codec/unread"
)

var errCutShort = fmt.Errorf("jpeg: the file is cut short: %w", io.ErrUnexpectedEOF)

const (
	errBadCode       = malformed("the image data holds an invalid Huffman code")
	errBadTable      = malformed("a Huffman table is invalid")
	errShortInterval = malformed("a restart interval ends early")
)

// malformed says how a file breaks the standard.
type malformed string

func (m malformed) Error() string { return "jpeg: " + string(m) }

// unsupported names a valid feature that this package does not read.
func unsupported(feature string) error { return unread.Feature("jpeg: %s", feature) }
