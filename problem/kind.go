package problem

import (
	"errors"
	"io/fs"
	"net"
	"syscall"

	"github.com/tfshard/tfshard/internal/wording"
)

// Kind tells a failed read or write from bad data and from a wrong call.
type Kind string

// The kinds of error.
const (
	IO    Kind = "io"    // A file could not be reached, read or written. The data may be sound.
	Data  Kind = "data"  // What was read is damaged or wrong.
	Usage Kind = "usage" // The call is wrong: other options would work.
)

// KindOf returns the kind of any error, or "" for nil. Errors of the operating system and
// the network are IO, an [*OptionError] is Usage, and all others are Data.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	} else if wraps[*OptionError](err) {
		return Usage
	} else if known, ok := errors.AsType[*kindError](err); ok {
		return known.kind
	} else if wraps[*fs.PathError](err) || wraps[syscall.Errno](err) || wraps[net.Error](err) ||
		errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return IO
	}
	return Data
}

func wraps[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// Wrap gives err this kind, and keeps its message. It returns nil for nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	} else if k == Usage {
		return &OptionError{err}
	}
	return &kindError{err, k}
}

type kindError struct {
	error
	kind Kind
}

func (e *kindError) Unwrap() error { return e.error }

// OptionError is an error of the kind Usage.
type OptionError struct{ Err error }

func (e *OptionError) Error() string { return e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }

// Errorf is fmt.Errorf for a message that names options. The format has each in braces, as
// {Options.Pad} or {Options.Shuffle=buffer}. The message drops the braces, and the command
// shows its flag in that place. Arguments are never changed.
func Errorf(format string, args ...any) error { return wording.Errorf(format, args...) }

// Optionf is [Errorf] for a wrong call.
func Optionf(format string, args ...any) error { return Usage.Wrap(Errorf(format, args...)) }
