package problem

import (
	"errors"
	"io/fs"
	"net"
	"syscall"

	"github.com/tfshard/tfshard/internal/text/wording"
)

// Kind tells a failed read or write from bad data and from a wrong call.
type Kind string

// The kinds of error.
const (
	IO    Kind = "io"    // A file could not be reached, read or written. The data may be sound.
	Data  Kind = "data"  // What was read is damaged or wrong.
	Usage Kind = "usage" // The call is wrong: other options would work.
)

// KindOf returns the kind of any error, or "" for nil. An error that wraps one of the kind Usage is Usage too.
// Without a kind from [Kind.Wrap], errors of the operating system and the network are IO, and all others are Data.
func KindOf(err error) Kind {
	known, hasKind := errors.AsType[*kindError](err)
	switch {
	case err == nil:
		return ""
	case errors.Is(err, errUsage):
		return Usage
	case hasKind:
		return known.kind
	case wraps[*fs.PathError](err), wraps[syscall.Errno](err), wraps[net.Error](err),
		errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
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
	}
	return &kindError{err, k}
}

type kindError struct {
	error
	kind Kind
}

func (e *kindError) Unwrap() error { return e.error }

// errUsage lets errors.Is find the kind Usage behind any other.
var errUsage = errors.New("the call is wrong")

func (e *kindError) Is(target error) bool { return target == errUsage && e.kind == Usage }

// Errorf is fmt.Errorf for a message that names options. The format has each in braces, as
// {Options.Pad} or {Options.Shuffle=buffer}. The message drops the braces, and the command
// shows its flag in that place. Arguments are never changed.
func Errorf(format string, args ...any) error { return wording.Errorf(format, args...) }

// Optionf is [Errorf] for a wrong call.
func Optionf(format string, args ...any) error { return Usage.Wrap(Errorf(format, args...)) }
