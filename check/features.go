package check

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
)

// features yields the name and type of each feature that a record has, and of each
// feature list whose name no feature has. A list's type is Missing if it has no values.
func features(example *proto.View) iter.Seq2[[]byte, proto.Kind] {
	return func(yield func([]byte, proto.Kind) bool) {
		for name, value := range example.All() {
			if value.Kind() != proto.Missing && !yield(name, value.Kind()) {
				return
			}
		}
		for name, steps := range example.Lists() {
			if example.Get(string(name)).Kind() == proto.Missing && !yield(name, kindOfSteps(steps)) {
				return
			}
		}
	}
}

func kindOfSteps(steps []proto.Value) proto.Kind {
	for _, step := range steps {
		if step.Kind() != proto.Missing {
			return step.Kind()
		}
	}
	return proto.Missing
}

func lookUp(example *proto.View, name string) (kind proto.Kind, found bool) {
	if kind := example.Get(name).Kind(); kind != proto.Missing {
		return kind, true
	}
	steps, found := example.List(name)
	return kindOfSteps(steps), found
}

// requirement is a feature that every record must have, of one type unless that is Missing.
type requirement struct {
	name string
	kind proto.Kind
}

func requirements(options Options) (required []requirement) {
	kinds := map[string]proto.Kind{options.Schema.Image: 0, options.Schema.Label: 0, options.Schema.Key: 0}
	maps.Copy(kinds, options.Require)
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if name != "" && name != schema.None {
			required = append(required, requirement{name, kinds[name]})
		}
	}
	return required
}

func (r requirement) check(example *proto.View) error {
	switch kind, found := lookUp(example, r.name); {
	case !found:
		return fmt.Errorf("the required feature %q is missing", r.name)
	case kind != r.kind && kind != proto.Missing && r.kind != proto.Missing:
		return fmt.Errorf("feature %q is %s, and is required to be %s", r.name, kind, r.kind)
	default:
		return nil
	}
}

// featureCounts tells how many records have each feature.
type featureCounts struct {
	records int64
	byName  map[string]*featureCount
}

type featureCount struct {
	records int64
	kinds   [proto.Int64 + 1]int64
	// Where it was first seen, and as what.
	shard int
	place record.Position
	kind  proto.Kind
}

func (f *featureCounts) add(example *proto.View, shard int, place record.Position) {
	if f.records++; f.byName == nil {
		f.byName = map[string]*featureCount{}
	}
	for name, kind := range features(example) {
		count := f.byName[string(name)]
		if count == nil {
			count = &featureCount{shard: shard, place: place, kind: kind}
			f.byName[string(name)] = count
		}
		count.records++
		count.kinds[kind]++
	}
}

// merge adds the counts of later records.
func (f *featureCounts) merge(later featureCounts) {
	if f.records += later.records; f.byName == nil {
		f.byName = map[string]*featureCount{}
	}
	for name, more := range later.byName {
		count := f.byName[name]
		if count == nil {
			f.byName[name] = new(*more)
			continue
		}
		count.records += more.records
		for kind, n := range more.kinds {
			count.kinds[kind] += n
		}
	}
}

// usualKind returns the type that most records give a feature, or at a tie the first.
func (c *featureCount) usualKind() proto.Kind {
	usual := cmp.Or(c.kind, proto.Bytes)
	for kind := proto.Bytes; kind <= proto.Int64; kind++ {
		if c.kinds[kind] > c.kinds[usual] {
			usual = kind
		}
	}
	return usual
}
