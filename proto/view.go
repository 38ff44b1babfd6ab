package proto

import (
	"fmt"
	"iter"
	"math"
)

// View gives the features of one payload after another, without copying them.
// The zero View is ready to use, and stops allocating once it has met its
// largest payload. What it returns is valid until the next Parse, and byte
// strings for as long as the payload is.
type View struct {
	features table[Value]
	lists    table[[]Value]
	runs     [][]byte // Backs every Value.
	steps    []Value  // Backs every feature list.
	shape    shape
}

// Parse reads an Example, or a SequenceExample, whose context becomes the
// features. It accepts just what the generated [SequenceExample] does, with the
// same result: unknown fields are skipped, the last of a repeated name counts,
// concatenated messages merge, and packed and unpacked numbers mix.
//
// An error is a [*ParseError], and leaves the view empty.
func (v *View) Parse(payload []byte) error {
	if v.Fits(payload) {
		v.moveTo(payload)
		return nil
	}
	v.reset()
	if len(payload) >= math.MaxInt32 {
		return &ParseError{Reason: "it is larger than the 2 GiB that protocol buffers allow"}
	}
	if err := v.parseExample(payload); err != nil {
		v.reset()
		err.Offset += cap(payload)
		return err
	}
	v.features.index()
	v.lists.index()
	v.learn(payload)
	return nil
}

func (v *View) reset() {
	v.features.entries, v.lists.entries = v.features.entries[:0], v.lists.entries[:0]
	v.runs, v.steps, v.shape.size = v.runs[:0], v.steps[:0], 0
}

// Get returns a feature. If there is none by that name, its kind is [Missing].
func (v *View) Get(name string) Value {
	if i := v.features.find(name); i >= 0 {
		return v.features.entries[i].content
	}
	return Value{}
}

// All yields each feature once with its name, in the order of the payload.
func (v *View) All() iter.Seq2[[]byte, Value] { return v.features.all() }

// List returns a feature list of a SequenceExample, with one Value a step, and
// whether there is one by that name.
func (v *View) List(name string) ([]Value, bool) {
	if i := v.lists.find(name); i >= 0 {
		return v.lists.entries[i].content, true
	}
	return nil, false
}

// Lists yields each feature list once with its name, in the order of the payload.
func (v *View) Lists() iter.Seq2[[]byte, []Value] { return v.lists.all() }

// ParseError says why a payload is no Example or SequenceExample.
type ParseError struct {
	Offset int // In bytes from the start of the payload.
	Reason string
}

func (e *ParseError) Error() string {
	return fmt.Sprintf("not a valid Example: at byte %d of the payload, %s", e.Offset, e.Reason)
}
