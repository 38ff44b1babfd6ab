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
	for _, name := range sortedKeys(kinds) {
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
	Records int64
	ByName  map[string]*featureCount
}

type featureCount struct {
	Records int64
	Kinds   [proto.Int64 + 1]int64
	// Where it was first seen, and as what.
	Place record.Position
	Kind  proto.Kind
	shard *account

	// Scattered counts the records in which TensorFlow would misread it.
	Scattered      int64
	FirstScattered record.Position
	scatteredIn    *account
}

func (f *featureCounts) add(example *proto.View, place record.Position) {
	f.Records++
	if f.ByName == nil {
		f.ByName = map[string]*featureCount{}
	}
	for name, kind := range features(example) {
		count := f.ByName[string(name)]
		if count == nil {
			count = &featureCount{Place: place, Kind: kind}
			f.ByName[string(name)] = count
		}
		count.Records++
		count.Kinds[kind]++
	}
	for name, value := range example.All() {
		if value.Scattered() {
			f.ByName[string(name)].addScattered(1, place, nil)
		}
	}
	for name, steps := range example.Lists() {
		if slices.ContainsFunc(steps, proto.Value.Scattered) {
			f.ByName[string(name)].addScattered(1, place, nil)
		}
	}
}

func (c *featureCount) addScattered(records int64, first record.Position, in *account) {
	if c.Scattered == 0 {
		c.FirstScattered, c.scatteredIn = first, in
	}
	c.Scattered += records
}

// lacking counts the records that do not have a feature with the given type, or with any if that is Missing.
func (f *featureCounts) lacking(name string, kind proto.Kind) int64 {
	switch count := f.ByName[name]; {
	case count == nil:
		return f.Records
	case kind == proto.Missing:
		return f.Records - count.Records
	default:
		return f.Records - count.Kinds[kind] - count.Kinds[proto.Missing]
	}
}

// merge adds the counts of later records. A new feature was first seen in the shard in, unless its count names one.
func (f *featureCounts) merge(later featureCounts, in *account) {
	f.Records += later.Records
	if f.ByName == nil {
		f.ByName = map[string]*featureCount{}
	}
	for name, more := range later.ByName {
		count := f.ByName[name]
		if count == nil {
			count = &featureCount{Place: more.Place, Kind: more.Kind, shard: cmp.Or(more.shard, in)}
			f.ByName[name] = count
		}
		count.addScattered(more.Scattered, more.FirstScattered, in)
		count.Records += more.Records
		for kind, n := range more.Kinds {
			count.Kinds[kind] += n
		}
	}
}

// usualKind returns the type that most records give a feature, or at a tie the first.
func (c *featureCount) usualKind() proto.Kind {
	usual := cmp.Or(c.Kind, proto.Bytes)
	for kind := proto.Bytes; kind <= proto.Int64; kind++ {
		if c.Kinds[kind] > c.Kinds[usual] {
			usual = kind
		}
	}
	return usual
}
