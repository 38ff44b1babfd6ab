// Package problem says where something is wrong, and why. Other packages report a fault as an
// *Error or a List. [KindOf] tells a failed read from bad data and from a wrong call.
package problem

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/internal/text/wording"
)

// Unknown stands for a record number or an offset that does not apply.
const Unknown = -1

// Error is one fault at one place.
type Error struct {
	File   string
	Record int64  // Counted from 0 within the file, or Unknown.
	Offset int64  // Of the record's header in the uncompressed stream, or Unknown.
	Key    string // The sample's key, where it has one.
	Err    error  // The cause.
}

// InFile returns an Error for a cause in a file. If the cause wraps an Error, the result keeps that
// one's place and the wrapper's text.
func InFile(file string, cause error) *Error {
	placed := Error{Record: Unknown, Offset: Unknown, Err: cause}
	if known, ok := errors.AsType[*Error](cause); ok {
		placed = *known
		placed.Err = shorten(cause, known, known.Err)
	}
	if placed.File == "" {
		placed.File = address.Public(file)
	}
	// The operating system's errors would name the file a second time.
	if pathErr, ok := errors.AsType[*fs.PathError](placed.Err); ok && pathErr.Path == placed.File {
		placed.Err = KindOf(placed.Err).Wrap(shorten(placed.Err, pathErr, pathErr.Err))
	}
	return &placed
}

// shorten returns err with the text of its cause long replaced by that of short.
func shorten(err, long, short error) error {
	if err == long { //nolint:errorlint // Only then is there no other text to keep.
		return short
	}
	return wording.Replace(err, long, short)
}

// InFilef is InFile with a cause formatted as by [Errorf].
func InFilef(file, format string, args ...any) *Error {
	return InFile(file, Errorf(format, args...))
}

func (e *Error) Error() string {
	var parts []string
	if e.File != "" {
		parts = append(parts, e.File)
	}
	var place []string
	if e.Record != Unknown {
		place = append(place, fmt.Sprintf("record %d", e.Record))
	}
	if e.Offset != Unknown {
		place = append(place, "at byte "+human.Number(e.Offset))
	}
	if len(place) > 0 && e.Key != "" {
		place = append(place, "("+e.Key+")")
	}
	if len(place) > 0 {
		parts = append(parts, strings.Join(place, " "))
	}
	return strings.Join(append(parts, e.Err.Error()), ": ")
}

func (e *Error) Unwrap() error { return e.Err }

// MarshalJSON gives file, message and kind, and record, offset and key where they are known.
func (e *Error) MarshalJSON() ([]byte, error) {
	known := func(n int64) *int64 {
		if n == Unknown {
			return nil
		}
		return &n
	}
	return json.Marshal(struct {
		File    string `json:"file"`
		Record  *int64 `json:"record,omitempty"`
		Offset  *int64 `json:"offset,omitempty"`
		Key     string `json:"key,omitempty"`
		Message string `json:"message"`
		Kind    Kind   `json:"kind"`
	}{e.File, known(e.Record), known(e.Offset), e.Key, e.Err.Error(), KindOf(e)})
}

// List is every fault that one job found. errors.As reaches the first.
type List []*Error

// Of returns the faults in an error of any type, or nil for nil. If err wraps a List, each fault gets the wrapper's text.
func Of(err error) List {
	if list, ok := err.(List); ok || err == nil { //nolint:errorlint // A wrapped list is handled below.
		return list
	}
	list, ok := errors.AsType[List](err)
	if !ok {
		return List{InFile("", err)}
	}
	faults := make(List, len(list))
	for i, fault := range list {
		faults[i] = new(*fault)
		faults[i].Err = wording.Join(wording.Split(wording.Replace(err, list, fault.Err)), fault.Err)
	}
	return faults
}

// Err returns the list as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	if len(l) == 0 {
		return "no problems"
	} else if len(l) == 1 {
		return l[0].Error()
	}
	return fmt.Sprintf("%v (and %s)", l[0], human.Count(len(l)-1, "more problem"))
}

func (l List) Unwrap() []error {
	causes := make([]error, len(l))
	for i, fault := range l {
		causes[i] = fault
	}
	return causes
}
