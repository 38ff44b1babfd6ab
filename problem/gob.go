package problem

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/internal/text/wording"
)

// sent is an Error on its way to another process.
type sent struct {
	File, Key      string
	Record, Offset int64
	Kind           Kind
	Message        []string // From wording.Split.
	Causes         sentCauses
}

// sentCauses are the messages of an error and of all that it wrapped. errors.Is matches them by their text.
type sentCauses []string

func (c sentCauses) Error() string { return c[0] }

func (c sentCauses) Is(target error) bool { return slices.Contains(c, target.Error()) }

func (c *sentCauses) add(err error) {
	*c = append(*c, err.Error())
	for _, cause := range wording.Causes(err) {
		c.add(cause)
	}
}

// GobEncode keeps the place, the kind, the message with its options, and what errors.Is finds in the cause.
func (e *Error) GobEncode() ([]byte, error) {
	s := sent{File: e.File, Key: e.Key, Record: e.Record, Offset: e.Offset, Kind: KindOf(e.Err)}
	if e.Err != nil {
		s.Message = wording.Split(e.Err)
		s.Causes.add(e.Err)
	}
	for _, class := range []error{fs.ErrNotExist, fs.ErrPermission} { // The system's errors have other words for these.
		if errors.Is(e.Err, class) {
			s.Causes.add(class)
		}
	}
	return wire.Marshal(s)
}

// GobDecode implements gob.GobDecoder.
func (e *Error) GobDecode(data []byte) error {
	var s sent
	err := wire.Unmarshal(data, &s)
	*e = (Error{File: s.File, Key: s.Key, Record: s.Record, Offset: s.Offset})
	if len(s.Causes) > 0 {
		e.Err = s.Kind.Wrap(wording.Join(s.Message, &s.Causes))
	}
	return err
}
