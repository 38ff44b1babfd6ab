// Package sample is the one type that runs through tfshard. Sources yield
// samples, the writer stores them, and the loader turns them into batches.
//
// A [Spec] lists named fields, and a [Sample] has a [Value] for each. Each kind
// of value is one type here, whose methods say how it is checked, stored, moved by
// geometry, collated into arrays and drawn. [Register] adds a kind of your own.
package sample

import (
	"fmt"

	"github.com/tfshard/tfshard/proto"
)

// Sample is one example to learn from. A sample that was read borrows its byte
// strings from the record or file, and the next read reuses all of its memory.
type Sample struct {
	Key    []byte
	Values []Value // One for each field of the Spec, in its order.
}

// New returns a sample with the given values, in the order of their fields.
func New(key string, values ...Value) *Sample { return &Sample{Key: []byte(key), Values: values} }

// Value is the content of one field of one sample. It may also implement
// [Mover], [Merger], [Drawer], [Classified] and [Flat].
type Value interface {
	// Kind returns the name under which the type is registered.
	Kind() string
	// Check returns an error if the value is unfit to be stored or trained on.
	Check(f *Field, c *Checker) error
	// Store sets the value's features, which may borrow from it.
	Store(f *Field, example *proto.Builder) error
	// Load replaces the value with the one that Store wrote.
	Load(f *Field, example *proto.View) error
	// Collate adds the value to a batch. It adds to the same arrays for every
	// value of a field, the zero value included.
	Collate(f *Field, c *Collator) error
}

// kinds makes an empty value of each kind.
var kinds = map[string]func() Value{}

func init() {
	Register[Image]()
	Register[Mask]()
	Register[Target]()
	Register[Objects]()
	Register[Class]()
	Register[Classes]()
	Register[Text]()
	Register[Texts]()
	Register[Ints]()
	Register[Floats]()
	Register[Bytes]()
}

// Register adds a kind of field, whose values have the type *T. Call it from an
// init function. It panics if the kind's name is taken.
func Register[T any, V interface {
	*T
	Value
}]() {
	name := V(new(T)).Kind()
	if kinds[name] != nil {
		panic(fmt.Sprintf("sample: the kind %q is registered twice", name))
	}
	kinds[name] = func() Value { return V(new(T)) }
}

// Classified is a value that holds class ids.
type Classified interface {
	// EachClass visits every id, which visit may change, with the name that the value gives it, if any.
	EachClass(visit func(id *int64, name []byte))
}

// Flat is a value that is stored as one list.
type Flat interface {
	// List returns the stored values, in the value's own memory.
	List() List
}

// First returns the sample's first value of type V, such as *Image, or nil.
func First[V any](s *Sample) (first V) {
	for _, value := range s.Values {
		if found, ok := value.(V); ok {
			return found
		}
	}
	return first
}
