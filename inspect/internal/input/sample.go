package input

import (
	"fmt"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// Sample reads records as samples with an image. It always has a key, and borrows from the payload.
type Sample struct {
	Options schema.Options
	// Checker applies the loader's check. The pixels are left to whoever decodes them.
	Checker sample.Checker

	sample.Sample
	*schema.Mapping
	View proto.View

	file *File // The one that Mapping is for.
}

// Read turns to another record. An error is a *problem.Error.
func (s *Sample) Read(r Record) error {
	s.Key, s.Checker.SkipPixels = nil, true
	if err := s.read(r); err != nil {
		return r.Problem(string(s.Key), err)
	} else if len(s.Key) == 0 {
		s.Key = []byte(r.Name())
	}
	return nil
}

func (s *Sample) read(r Record) (err error) {
	if !r.Parse(&s.View) {
		return fmt.Errorf("%w: it is no Example", schema.ErrNoImage)
	}
	if s.file != r.File {
		if s.Mapping, err = s.Options.Open(&r.File.Manifest().Description, &s.View); err != nil {
			return err
		} else if err := s.NeedImage(); err != nil {
			return err
		}
		s.file = r.File
	}
	if err := s.Mapping.Read(&s.View, &s.Sample); err != nil {
		return err
	}
	return s.Checker.Check(s.Spec, &s.Sample)
}
