package schema

import (
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/sample"
)

// isShifted reports whether Options.ClassOffset applies to a field.
func isShifted(f *sample.Field) bool { return f.Name == sample.Label || f.Name == sample.Boxes }

// setClassOffset also moves the class names to the ids that Read gives.
func (m *Mapping) setClassOffset(offset int64) {
	const maxNameless = 1 << 20
	m.classOffset = offset
	for i := range m.Spec {
		switch f := &m.Spec[i]; {
		case !isShifted(f):
		case len(f.Classes) == 0 || offset > maxNameless || offset <= -int64(len(f.Classes)):
			f.Classes = nil
		case offset > 0:
			f.Classes = slices.Concat(make([]string, offset), f.Classes)
		default:
			f.Classes = f.Classes[-offset:]
		}
	}
}

func (m *Mapping) shiftClasses(s *sample.Sample) (err error) {
	for i, value := range s.Values {
		if classified, ok := value.(sample.Classified); ok && isShifted(&m.Spec[i]) {
			classified.EachClass(func(id *int64, _ []byte) {
				if *id += m.classOffset; *id < 0 {
					err = fmt.Errorf("it has the class %d, which an offset of %d makes negative", *id-m.classOffset, m.classOffset)
				}
			})
		}
	}
	return err
}
