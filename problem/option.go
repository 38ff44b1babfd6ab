package problem

import "fmt"

// OptionError blames the call, not the data: other options would work.
type OptionError struct{ Err error }

// Optionf returns an *OptionError with a cause formatted as by fmt.Errorf.
func Optionf(format string, args ...any) error {
	return &OptionError{fmt.Errorf(format, args...)}
}

func (e *OptionError) Error() string { return e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }
