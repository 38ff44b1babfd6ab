package decode

import (
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/sample"
)

// classNumbers gives ids to the classes that a program's own samples name. It is safe for concurrent use.
type classNumbers struct {
	spec    sample.Spec
	ids     map[string]map[string]int64 // By the names of the field and of the class.
	lookups pool.FreeList[classLookup]
}

// classLookup numbers the classes of one value. It is reused, since a new closure would be allocated for each sample.
type classLookup struct {
	ids     map[string]int64
	unknown []byte // A name that has no id.
	visit   func(id *int64, name []byte)
}

func newClassNumbers(spec sample.Spec) *classNumbers {
	c := &classNumbers{spec: spec, ids: map[string]map[string]int64{}}
	for field := range spec.All() {
		c.ids[field.Name] = map[string]int64{}
		for id, name := range slices.Backward(field.Classes) {
			c.ids[field.Name][label.Normalize(name)] = int64(id)
		}
	}
	return c
}

func (c *classNumbers) number(s *sample.Sample) error {
	lookup := c.lookups.Get()
	defer c.lookups.Put(lookup)
	if lookup.visit == nil {
		lookup.visit = lookup.find
	}
	for field, value := range c.spec.With(s) {
		if classified, ok := value.(sample.Classified); ok {
			lookup.ids, lookup.unknown = c.ids[field.Name], nil
			if classified.EachClass(lookup.visit); lookup.unknown != nil {
				return fmt.Errorf("its class %q is not among the Classes of the field %q", lookup.unknown, field.Name)
			}
		}
	}
	return nil
}

func (l *classLookup) find(id *int64, name []byte) {
	if len(name) == 0 {
		return
	}
	found, ok := l.ids[string(name)]
	if !ok {
		found, ok = l.ids[label.Normalize(string(name))]
	}
	if *id = found; !ok {
		l.unknown = name
	}
}
