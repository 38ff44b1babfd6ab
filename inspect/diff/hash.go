package diff

import (
	"cmp"
	"math"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// roles says what the features of a record are for.
type roles struct {
	key, image, label string
	classes           []string // The names of the label's ids.
	// annotations has, for a feature whose class ids have names, a hash of each id's name.
	annotations map[string][]uint64
}

// hasher turns records into entries, on one goroutine at a time.
type hasher struct {
	side    *side
	options schema.Options
	// byShape has the roles for each set of feature names and types. To take them from a set's first record would make its order matter.
	byShape map[uint64]*roles

	view    proto.View
	entry   entry
	strings [][]byte
	ints    []int64
	floats  []float32
}

func (h *hasher) digest(from *shard.Shard, records []fetch.Record) digests {
	const usualSize = 96
	found := digests{entries: make([][]byte, 0, len(records)), features: featureKinds{}}
	encoded, file := make([]byte, 0, usualSize*len(records)), &input.File{Path: from.Path}
	e, base := &h.entry, address.Base(from.Path)
	e.isNew, e.split = h.side.isNew, []byte(from.Split)
	for _, fetched := range records {
		r := input.Record{File: file, Place: fetched.Place, Payload: fetched.Payload}
		e.name, e.label, e.annotations, e.content, e.image = e.name[:0], e.label[:0], 0, 0, 0
		if !r.Parse(&h.view) {
			e.content = xxh3.Hash(r.Payload)
		} else if err := h.hashExample(found.features); err != nil {
			found.err = r.Problem("", err)
			break
		}
		e.image = cmp.Or(e.image, e.content)
		if e.hasKey = len(e.name) > 0; !e.hasKey {
			e.name = strconv.AppendInt(append(append(e.name, base...), ':'), r.Place.Record, 10)
		}
		start := len(encoded)
		encoded = e.append(encoded)
		found.entries = append(found.entries, encoded[start:])
	}
	return found
}

// hashExample fills the entry from the view, and notes the types of its features.
func (h *hasher) hashExample(seen featureKinds) error {
	roles, err := h.findRoles(seen)
	if err != nil {
		return err
	}
	e := &h.entry
	for name, value := range h.view.All() {
		if key, single := value.Bytes(); string(name) == roles.key && single {
			e.name = append(e.name, key...)
		} else if value.Kind() != proto.Missing {
			h.addFeature(roles, name, value)
		}
	}
	for name, steps := range h.view.Lists() {
		seen.add(name, sequence)
		h.addFeature(roles, name, steps...)
	}
	const maxLabel = 200 // In bytes.
	label := h.view.Get(roles.label)
	if text, ok := label.Bytes(); ok && len(text) <= maxLabel {
		e.label = append(e.label, text...)
	} else if id, ok := label.Int(); ok && id >= 0 && id < int64(len(roles.classes)) {
		e.label = append(e.label, roles.classes[id]...)
	} else if ok {
		e.label = strconv.AppendInt(e.label, id, 10)
	}
	return nil
}

func (h *hasher) addFeature(roles *roles, name []byte, steps ...proto.Value) {
	classes, isAnnotation := roles.annotations[string(name)]
	var values uint64
	for _, step := range steps {
		values = h.extend(values, step, classes)
	}
	if string(name) == roles.image {
		h.entry.image = values
	}
	if hash := mix.Pair(xxh3.Hash(name), values); isAnnotation {
		h.entry.annotations += hash
	} else {
		h.entry.content += hash
	}
}

// extend mixes values into a hash. A class id counts by its name, if classes has one for it.
func (h *hasher) extend(hash uint64, value proto.Value, classes []uint64) uint64 {
	hash = mix.Pair(hash, uint64(value.Kind()))
	h.strings, h.ints, h.floats = value.AppendBytes(h.strings[:0]), value.AppendInts(h.ints[:0]), value.AppendFloats(h.floats[:0])
	for _, data := range h.strings {
		hash = mix.Pair(hash, xxh3.Hash(data))
	}
	for _, n := range h.ints {
		number := uint64(n)
		if number < uint64(len(classes)) {
			number = classes[number]
		}
		hash = mix.Pair(hash, number)
	}
	for _, x := range h.floats {
		hash = mix.Pair(hash, uint64(math.Float32bits(x)))
	}
	return hash
}

func (h *hasher) findRoles(seen featureKinds) (*roles, error) {
	const maxShapes = 256
	var shape uint64
	for name, value := range h.view.All() {
		seen.add(name, value.Kind())
		shape += mix.Pair(xxh3.Hash(name), uint64(value.Kind()))
	}
	if known := h.byShape[shape]; known != nil {
		return known, nil
	} else if h.byShape == nil || len(h.byShape) == maxShapes {
		h.byShape = map[uint64]*roles{}
	}
	mapping, err := h.options.OpenWithAnyLabel(&h.side.description, &h.view)
	if err != nil {
		return nil, err
	}
	h.byShape[shape] = rolesIn(mapping)
	return h.byShape[shape], nil
}

func rolesIn(mapping *schema.Mapping) *roles {
	r := &roles{key: mapping.KeyFeature(), annotations: map[string][]uint64{}}
	for i, f := range mapping.Spec {
		if f.Name == sample.Label {
			r.label, r.classes = mapping.Features(i)[0], f.Classes
		} else if f.Kind == "image" && r.image == "" {
			r.image = mapping.Features(i)[0]
		}
	}
	for feature, classes := range mapping.Annotations() {
		hashes := make([]uint64, len(classes))
		for id, name := range identities(classes) {
			hashes[id] = mix.Pair(xxh3.HashString(name.text), uint64(name.repeat))
		}
		r.annotations[feature] = hashes
	}
	return r
}
