// Package unread has the error with which decoders refuse a sound file.
package unread

import (
	"errors"
	"fmt"
)

type feature string

func (f feature) Error() string { return string(f) }
func (feature) Unwrap() error   { return errors.ErrUnsupported }

// Feature returns an error that names a valid feature which is not decoded. It matches [errors.ErrUnsupported].
func Feature(format string, args ...any) error { return feature(fmt.Sprintf(format, args...)) }
