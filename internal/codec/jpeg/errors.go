package jpeg

import (
	"errors"
	"fmt"
	"io"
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
type unsupported string

func (u unsupported) Error() string { return "jpeg: " + string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }
