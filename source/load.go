package source

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// The features that a source adds to those of a schema.
const (
	// BytesFeature holds a file that is no image.
	BytesFeature = "data"
	// GroupFeature holds an Item's Group, so that samples which come later can join it.
	GroupFeature = "group"
)

// DefaultMaxSize is the default of Listing.MaxSize.
const DefaultMaxSize = 1 << 30

// Loaded is a Sample with memory of its own, which the next Load reuses.
type Loaded struct {
	schema.Sample

	listing *Listing
	item    *Item
	content []byte
	ends    []int
	text    []byte
	ints    []int64
	floats  []float32
}

// Schema returns the names under which the samples' parts are written.
func (l *Listing) Schema() schema.Schema {
	names := schema.Default()
	if l.NotImages {
		names.Image = BytesFeature
	}
	return names
}

// Kinds returns the kind of each feature that Loaded.Write may set.
func (l *Listing) Kinds() map[string]proto.Kind {
	names := l.Schema()
	kinds := map[string]proto.Kind{names.Image: proto.Bytes, names.Key: proto.Bytes}
	add := func(name string, kind proto.Kind, present bool) {
		if present {
			kinds[name] = kind
		}
	}
	add(names.Label, proto.Bytes, l.LabelKind == schema.Text)
	add(names.Label, proto.Int64, l.LabelKind == schema.Class)
	add(names.Boxes, proto.Float, l.HasBoxes)
	add(names.BoxSlices, proto.Int64, l.HasBoxes && l.HasSlices)
	add(GroupFeature, proto.Bytes, l.HasGroups)
	for _, feature := range l.Features {
		kinds[feature.Name] = feature.Type.kind()
	}
	return kinds
}

// Load reads one item. It is safe for concurrent use.
func (l *Listing) Load(ctx context.Context, item *Item, into *Loaded) (err error) {
	if limit := cmp.Or(l.MaxSize, DefaultMaxSize); item.Size > limit {
		return fmt.Errorf("it has %s, and a record may have %s", human.Count(item.Size, "byte"), human.Number(limit))
	}
	into.listing, into.item = l, item
	into.Key = append(into.Key[:0], item.Key...)
	into.LabelKind, into.Class, into.Text = l.LabelKind, l.classes.ids[item.Label], append(into.Text[:0], item.Label...)
	into.Images, into.Boxes, into.BoxSlices = into.Images[:0], into.Boxes[:0], into.BoxSlices[:0]
	if item.details == nil || len(item.details.files) == 0 {
		into.content, err = l.files.Append(ctx, into.content[:0], item.Key)
		into.Images = append(into.Images, into.content)
	} else {
		err = into.readFiles(ctx, item.details.files)
	}
	if err != nil || item.details == nil {
		return err
	}
	into.Boxes, into.BoxSlices = append(into.Boxes, item.details.boxes...), append(into.BoxSlices, item.details.boxSlices...)
	if l.boxPixels {
		return scaleBoxes(&into.Sample)
	}
	return nil
}

func (s *Loaded) readFiles(ctx context.Context, names []string) (err error) {
	s.content, s.ends = s.content[:0], s.ends[:0]
	for _, name := range names {
		if s.content, err = s.listing.files.Append(ctx, s.content, name); err != nil {
			return problem.InFile(s.listing.files.Path(name), err)
		}
		s.ends = append(s.ends, len(s.content))
	}
	start := 0
	for _, end := range s.ends {
		s.Images, start = append(s.Images, s.content[start:end:end]), end
	}
	return nil
}

// InImage places a cause in one of the sample's files.
func (s *Loaded) InImage(i int, cause error) error {
	if len(s.Images) == 1 {
		return cause
	}
	return problem.InFile(s.listing.files.Path(s.item.details.files[i]), fmt.Errorf("slice %d of %s: %w", i, s.item.Key, cause))
}

// Write sets all of the sample's features in an Example, which borrows from it.
func (s *Loaded) Write(example *proto.Builder, names schema.Schema) {
	names.Write(example, &s.Sample)
	if s.text = s.text[:0]; s.listing.HasGroups {
		example.Bytes(GroupFeature, s.borrow(s.item.Group))
	}
	for i, feature := range s.listing.Features {
		if cell := s.item.details.cells[i]; cell != "" || feature.Type.isList() {
			s.writeCell(example, feature, cell, s.listing.valueClasses[i])
		}
	}
}

func (s *Loaded) borrow(text string) []byte {
	s.text = append(s.text, text...)
	return s.text[len(s.text)-len(text):]
}

// writeCell parses numbers that were checked when they were listed.
func (s *Loaded) writeCell(example *proto.Builder, feature Column, cell string, classes numbering) {
	s.ints, s.floats = s.ints[:0], s.floats[:0]
	for value := range values(cell) {
		switch feature.Type.single() {
		case Text:
			example.Bytes(feature.Name, s.borrow(value))
		case Class:
			s.ints = append(s.ints, classes.ids[value])
		case Int:
			number, _ := strconv.ParseInt(value, 10, 64)
			s.ints = append(s.ints, number)
		default:
			number, _ := strconv.ParseFloat(value, 32)
			s.floats = append(s.floats, float32(number))
		}
	}
	switch feature.Type.kind() {
	case proto.Int64:
		example.Ints(feature.Name, s.ints...)
	case proto.Float:
		example.Floats(feature.Name, s.floats...)
	}
}
