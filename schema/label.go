package schema

import (
	"fmt"

	"github.com/tfshard/tfshard/sample"
)

// LabelKind says what a label is.
type LabelKind uint8

// The kinds of label.
const (
	NoLabel LabelKind = iota
	Text
	Class
)

func (k LabelKind) String() string { return [...]string{"none", "text", "class"}[min(k, Class)] }

// Set reads "text" or "class", which makes a LabelKind a flag.Value.
func (k *LabelKind) Set(name string) error {
	if *k = labelKinds[name]; *k == NoLabel {
		return fmt.Errorf("unknown kind of label %q: choose text or class", name)
	}
	return nil
}

var labelKinds = map[string]LabelKind{"text": Text, "class": Class}

// KindOfLabel says what the spec's label is.
func KindOfLabel(spec sample.Spec) LabelKind {
	if i := spec.Index(sample.Label); i >= 0 {
		return labelKinds[spec[i].Kind]
	}
	return NoLabel
}
