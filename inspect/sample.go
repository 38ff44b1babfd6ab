package inspect

import (
	"errors"
	"fmt"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// Sample is a record as a labelled image. It always has a key, and has its
// class's name wherever the record or the manifest does. It borrows from the payload.
type Sample struct {
	schema.Sample
	Schema schema.Schema
	View   proto.View
	// Classes and BoxClassNames are the manifest's names, by the ids that Schema gives.
	Classes, BoxClassNames []string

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
		s.file = r.File
		s.Classes, s.BoxClassNames = classNames(&s.Schema, r.File.Manifest())
	}
	return s.Schema.Read(&s.View, &s.Sample)
}

// BoxName returns the name of the class of a box that has one, if the record or the manifest gives it.
func (s *Sample) BoxName(box int) []byte {
	if len(s.BoxNames) > 0 {
		return s.BoxNames[box]
	} else if class := s.BoxClasses[box]; class >= 0 && class < int64(len(s.BoxClassNames)) {
		return []byte(s.BoxClassNames[class])
	}
	return nil
}

func classNames(names *schema.Schema, manifest *shard.Manifest) (ofLabels, ofBoxes []string) {
	if names.HasUsualLabel() {
		ofLabels = names.ShiftNames(manifest.Classes)
	}
	if names.BoxClasses == schema.ImageNet.Schema().BoxClasses { // Those boxes have the classes of their images.
		return ofLabels, ofLabels
	}
	return ofLabels, names.ShiftNames(manifest.FeatureClasses[names.BoxClasses])
}
