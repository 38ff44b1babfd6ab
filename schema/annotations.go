package schema

import "github.com/tfshard/tfshard/sample"

var annotationFields = map[string]bool{sample.Label: true, sample.Boxes: true, sample.Segmentation: true, sample.TargetImage: true, sample.Captions: true}

// Annotations returns the features that hold what a model learns: the label, objects, masks, captions and
// further classes. Each has the names of the class ids in it, or nil if it holds none or they have no names.
func (m *Mapping) Annotations() map[string][]string {
	names, found := m.convention.names(), map[string][]string{}
	for i, f := range m.Spec {
		if _, classified := f.New().(sample.Classified); classified || annotationFields[f.Name] {
			for _, feature := range m.Features(i) {
				found[feature] = nil
			}
		}
	}
	for f := range m.Spec.All() {
		feature := f.ClassFeature()
		if f.Name == sample.Label {
			feature = m.feature(f.Name)
		} else if f.Name == sample.Boxes && names.corners != nil {
			feature = names.boxClasses
		}
		if _, classified := f.New().(sample.Classified); classified {
			found[feature] = f.Classes
		}
	}
	if _, known := found[names.label]; !known { // It may be a number to regress on, which is no field.
		found[names.label] = nil
	}
	if m.convention == ImageNet { // These repeat the label.
		found[synsetFeature] = nil
		if found[imageNetBoxClasses] == nil {
			found[imageNetBoxClasses] = found[names.label]
		}
	}
	delete(found, "")
	return found
}
