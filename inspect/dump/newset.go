package dump

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// newSet works out the manifest of a restored set. It starts from the one
// that the lines carry, and adds the classes and characters that edits brought in.
type newSet struct {
	schema.Description
	stamps     map[stamp]bool // The digests that were met.
	names      map[int64]string
	unnamed    bool           // Some class has no name, so the classes cannot be listed.
	known      *label.Charset // The carried charset, if any.
	characters map[rune]bool

	view    proto.View
	opened  bool
	ours    bool            // The records are named as tfshard names them.
	mapping *schema.Mapping // Nil where the records are not to be checked.
	label   string          // The label's feature.
}

// add records a line's manifest, class and characters, and returns the mapping under which to check it.
func (s *newSet) add(ctx context.Context, l *line, payload []byte, from shard.Options) (*schema.Mapping, error) {
	if !s.stamps[l.Manifest.digest()] {
		switch described, err := l.Manifest.description(ctx, l.File, from); {
		case err != nil:
			return nil, err
		case len(s.stamps) == 1:
			if s.Description, s.opened = described, false; len(s.Charset) > 0 {
				if s.known, err = label.NewCharsetOf(s.Charset, label.Options{}); err != nil {
					return nil, err
				}
			}
		case described.Transform != s.Transform || !maps.EqualFunc(described.FeatureClasses, s.FeatureClasses, slices.Equal):
			return nil, errors.New("its set has another transform or other classes in its features than that of an earlier record")
		}
		s.stamps[l.Manifest.digest()] = true
	}
	_ = s.view.Parse(payload) // A payload that is no Example leaves the view empty.
	if !s.opened {
		if err := s.open(); err != nil {
			return nil, err
		}
	}
	return s.mapping, s.addLabel(l.Class)
}

// open finds the fields in the first record. Another writer's records are
// checked only if they start with a picture, since they may be anything.
func (s *newSet) open() error {
	s.opened = true
	s.ours = len(s.Features) > 0 || s.view.Get("key").Kind() == proto.Bytes && s.view.Get("image").Kind() == proto.Bytes
	unnumbered := s.Description
	unnumbered.Classes, unnumbered.Charset = nil, nil // Edits may add to these.
	m, err := schema.Options{}.OpenWithAnyLabel(&unnumbered, &s.view)
	if err == nil && len(s.Features) > 0 && s.hasOtherFeatures(m) {
		s.Features, s.Fields, unnumbered.Features, unnumbered.Fields = nil, nil, nil, nil
		m, err = schema.Options{}.OpenWithAnyLabel(&unnumbered, &s.view)
	}
	if err != nil && s.ours {
		return err
	} else if err != nil || m.NeedImage() != nil && len(s.Features) == 0 {
		return nil
	}
	if at := m.Spec.Index(sample.Label); at >= 0 {
		s.label = m.Features(at)[0]
	}
	if s.mapping = m; !s.ours {
		if file, _ := s.view.Get(m.Features(0)[0]).Bytes(); codec.Sniff(file) == codec.Unknown {
			s.mapping = nil
		}
	}
	return nil
}

// hasOtherFeatures reports whether a filter has added, removed or retyped a feature.
func (s *newSet) hasOtherFeatures(m *schema.Mapping) bool {
	for name, value := range s.view.All() {
		if s.Features[string(name)] != value.Kind().String() {
			return true
		}
	}
	for i, field := range m.Spec {
		if !field.Optional && s.view.Get(m.Features(i)[0]).Kind() == proto.Missing {
			return true
		}
	}
	return false
}

func (s *newSet) addLabel(className *string) error {
	if s.label == "" {
		return nil
	}
	text, _ := s.view.Get(s.label).Bytes()
	if normal := label.Normalize(string(text)); !s.encodes(normal) { // One id may stand for several characters.
		for _, char := range normal {
			s.characters[char] = true
		}
	}
	id, isClass := s.view.Get(s.label).Int()
	switch known, met := s.names[id]; {
	case !isClass || id < 0:
	case className != nil && met && known != *className:
		return fmt.Errorf("it names class %d %q, and an earlier record %q", id, *className, known)
	case className != nil && id < max(classes.MaxNumbered, int64(len(s.Classes))):
		s.names[id] = *className
	case len(s.Classes) == 0:
		s.unnamed = true
	case id >= int64(len(s.Classes)) && !met:
		return fmt.Errorf("its class is %d, and the data set's classes run from 0 to %d", id, len(s.Classes)-1)
	}
	return nil
}

func (s *newSet) describe() (_ schema.Description, err error) {
	if len(s.names) > 0 && !s.unnamed {
		err = s.nameClasses()
	}
	for _, char := range slices.Sorted(maps.Keys(s.characters)) {
		if !s.encodes(string(char)) {
			s.Charset = append(s.Charset, string(char))
		}
	}
	return s.Description, err
}

// encodes reports whether the charset that the lines carry has ids for a text.
func (s *newSet) encodes(text string) bool {
	if s.known == nil {
		return false
	}
	_, err := s.known.Append(nil, []byte(text))
	return err == nil
}

// nameClasses lets the names on the lines replace the manifest's. A class with no name left gets its number.
func (s *newSet) nameClasses() error {
	ids, renamed := slices.Sorted(maps.Keys(s.names)), map[string]int64{}
	s.Classes = append(s.Classes, make([]string, max(ids[len(ids)-1]+1-int64(len(s.Classes)), 0))...)
	for _, id := range ids {
		if name := s.names[id]; s.Classes[id] != name {
			s.Classes[id], renamed[name] = name, id
		}
	}
	for id, name := range s.Classes {
		other, moved := renamed[name]
		if _, met := s.names[int64(id)]; met && moved && other != int64(id) {
			return fmt.Errorf("the lines give the class %q the ids %d and %d", name, id, other)
		} else if !met && (moved || name == "") {
			s.Classes[id] = strconv.Itoa(id)
		}
	}
	return nil
}
