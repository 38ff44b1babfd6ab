package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// IDChange is a class or a character whose id differs. An id is -1 in a set that lacks the name.
type IDChange struct {
	Feature string `json:"feature"`
	Name    string `json:"name"`
	Old     int    `json:"old"`
	New     int    `json:"new"`
}

// identity tells classes apart by name. Where several have one name, it counts them in the order of their ids.
type identity struct {
	text   string
	repeat int
}

func identities(names []string) []identity {
	all, seen := make([]identity, len(names)), map[string]int{}
	for id, name := range names {
		all[id] = identity{name, seen[name]}
		if seen[name]++; name == "" { // Such an id has only its number.
			all[id].repeat = id
		}
	}
	return all
}

// compareIDs compares the lists of names that both sets have. It drops the others, so that samples are compared by those ids.
func (r *Result) compareIDs(before, after *side) {
	a, b := &before.description, &after.description
	r.IDs = r.compareNames("class names", sample.Label, &a.Classes, &b.Classes)
	r.Charset = r.compareNames("a charset", sample.Label, &a.Charset, &b.Charset)
	was, is := a.FeatureClasses, b.FeatureClasses
	a.FeatureClasses, b.FeatureClasses = map[string][]string{}, map[string][]string{}
	for _, feature := range keysOfBoth(was, is) {
		oldNames, newNames := was[feature], is[feature]
		r.IDs = append(r.IDs, r.compareNames("class names", feature, &oldNames, &newNames)...)
		a.FeatureClasses[feature], b.FeatureClasses[feature] = oldNames, newNames
	}
}

func (r *Result) compareNames(what, feature string, before, after *[]string) (changes []IDChange) {
	if (len(*before) == 0) != (len(*after) == 0) {
		r.Unchecked = append(r.Unchecked, fmt.Sprintf("only one set records %s for %q, so a change of its ids went unchecked", what, feature))
		*before, *after = nil, nil
	}
	added := map[identity]int{}
	for id, name := range identities(*after) {
		added[name] = id
	}
	for id, name := range identities(*before) {
		newID, kept := added[name]
		if delete(added, name); !kept {
			newID = -1
		}
		changes = append(changes, IDChange{feature, name.text, id, newID})
	}
	for _, id := range slices.Sorted(maps.Values(added)) {
		changes = append(changes, IDChange{feature, (*after)[id], -1, id})
	}
	return slices.DeleteFunc(changes, func(c IDChange) bool { return c.Old == c.New || c.Name == "" })
}

// featureKinds has, for each feature, a bit for each type that it was seen with.
type featureKinds map[string]uint8

// sequence stands for the type of a SequenceExample's feature lists.
const sequence = proto.Int64 + 1

func (f featureKinds) add(name []byte, kind proto.Kind) {
	if kind != proto.Missing && f[string(name)]&(1<<kind) == 0 {
		f[string(name)] |= 1 << kind
	}
}

func (f featureKinds) describe() map[string]string {
	described := map[string]string{}
	for name, kinds := range f {
		var words []string
		for kind, word := range [...]string{proto.Bytes: "bytes", proto.Float: "float", proto.Int64: "int64", sequence: "feature list"} {
			if kinds&(1<<kind) != 0 {
				words = append(words, word)
			}
		}
		described[name] = strings.Join(words, " or ")
	}
	return described
}

func describeFields(spec sample.Spec) map[string]string {
	described := map[string]string{}
	for _, f := range spec {
		text, _ := json.Marshal(f) // A field is plain data.
		described[f.Name] = string(text)
	}
	return described
}

// compareFields compares the features that the records have. A field whose
// features agree may still differ in its manifests, as in the names of its keypoints.
func (r *Result) compareFields(before, after *side) {
	was, is := before.features.describe(), after.features.describe()
	oldFields, newFields := describeFields(before.description.Fields), describeFields(after.description.Fields)
	for name, oldField := range oldFields {
		if newField := newFields[name]; newField != "" && was[name] == is[name] {
			was[name], is[name] = oldField, newField
		}
	}
	for _, name := range keysOfBoth(was, is) {
		if was[name] != is[name] {
			r.Fields = append(r.Fields, Change{name, was[name], is[name]})
		}
	}
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
