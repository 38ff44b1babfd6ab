package inspect

import (
	"errors"
	"fmt"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// Sample is a record as a labelled image. It always has a key, and has its
// class's name wherever the record or the manifest does. It borrows from the payload.
type Sample struct {
	schema.Sample
	Schema schema.Schema
	View   proto.View
	// Classes are the manifest's names, by the ids that Schema gives.
	Classes []string

	file *File // The one that Schema was found in.
}

// Read turns to another record. An error is a *problem.Error.
func (s *Sample) Read(r Record, options schema.Options) error {
	s.Key = nil
	err := s.read(r, options)
	if err != nil {
		return r.Problem(string(s.Key), err)
	}
	if len(s.Key) == 0 {
		s.Key = []byte(r.Name())
	}
	if s.LabelKind == schema.Class && len(s.ClassName) == 0 && s.CheckClass(s.Classes) == nil {
		s.ClassName = []byte(s.Classes[s.Class])
	}
	return nil
}

func (s *Sample) read(r Record, options schema.Options) (err error) {
	if !r.Parse(&s.View) {
		return fmt.Errorf("%w: it is no Example", schema.ErrNoImage)
	}
	if s.file != r.File {
		if s.Schema, err = options.Detect(&s.View); errors.Is(err, schema.ErrNoImage) {
			return fmt.Errorf("%w; name it with --image-feature (and --raw for an array of pixels)", err)
		} else if err != nil {
			return err
		}
		if s.file, s.Classes = r.File, nil; s.Schema.HasUsualLabel() {
			s.Classes = s.Schema.ShiftNames(r.File.Manifest().Classes)
		}
	}
	return s.Schema.Read(&s.View, &s.Sample)
}
