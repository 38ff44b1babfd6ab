package problem

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// sentCause comes from another process. It is its own message, and then those of the errors that it wrapped.
type sentCause struct{ messages []string }

func (c *sentCause) Error() string { return c.messages[0] }

func (c *sentCause) Is(target error) bool { return slices.Contains(c.messages, target.Error()) }

func appendMessages(messages []string, err error) []string {
	if err != nil {
		messages = append(messages, err.Error())
	}
	switch wrapper := err.(type) { //nolint:errorlint // This is the walk that errors.Is makes.
	case interface{ Unwrap() error }:
		messages = appendMessages(messages, wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			messages = appendMessages(messages, inner)
		}
	}
	return messages
}

// GobEncode keeps the place, the message, and what errors.Is finds in the cause.
func (e *Error) GobEncode() ([]byte, error) {
	texts := appendMessages([]string{e.File, e.Key}, e.Err)
	for _, class := range []error{fs.ErrNotExist, fs.ErrPermission} { // The system's errors word these otherwise.
		if errors.Is(e.Err, class) {
			texts = append(texts, class.Error())
		}
	}
	data, err := binary.Append(nil, binary.LittleEndian, []int64{e.Record, e.Offset})
	for _, text := range texts {
		data = protowire.AppendString(data, text)
	}
	return data, err
}

// GobDecode implements gob.GobDecoder.
func (e *Error) GobDecode(data []byte) error {
	var texts []string
	numbers := make([]int64, 2)
	size, err := binary.Decode(data, binary.LittleEndian, numbers)
	for err == nil && size >= 0 && size < len(data) {
		var text string
		data = data[size:]
		text, size = protowire.ConsumeString(data)
		texts = append(texts, text)
	}
	if size < 0 || len(texts) < 2 {
		return io.ErrUnexpectedEOF
	}
	if *e = (Error{File: texts[0], Key: texts[1], Record: numbers[0], Offset: numbers[1]}); len(texts) > 2 {
		e.Err = &sentCause{texts[2:]}
	}
	return nil
}
