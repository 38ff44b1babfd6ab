package source

import (
	"context"
	"fmt"
	"regexp"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
)

// This file is the API from before typed samples. It goes when its last caller has moved.

type Type = string

const (
	Text, Int, Float, Class, Ints, Floats, Classes = "text", "int", "float", "class", "ints", "floats", "classes"
	BytesFeature, GroupFeature                     = bytesField, groupField
)

type Former struct {
	LabelKind           schema.LabelKind
	NotImages, HasBoxes bool
}

func (l *Listing) fillFormer() {
	l.Former = Former{schema.NoLabel, l.spec.Index(bytesField) == 0, l.spec.Index(boxesField) >= 0}
	if classField(l.spec) != nil {
		l.LabelKind = schema.Class
	} else if l.spec.Index(sample.Label) >= 0 {
		l.LabelKind = schema.Text
	}
}

func (l *Listing) Classes() []string { return classesByFeature(l.spec)[sample.Label] }

func (l *Listing) FeatureClasses() map[string][]string {
	classes := classesByFeature(l.spec)
	delete(classes, sample.Label)
	return classes
}

func (l *Listing) Characters() []string {
	if l.LabelKind != schema.Text {
		return nil
	}
	return l.spec[l.spec.Index(sample.Label)].Charset
}

func (l *Listing) keepOldIDs(classes []string, others map[string][]string) {
	spec := sample.Spec{{Name: sample.Label, Classes: classes}, {Name: boxesField, Classes: others["box_classes"]}}
	for name, names := range others {
		spec = append(spec, sample.Field{Name: name, Classes: names})
	}
	l.keepIDs(spec)
}

func (l *Listing) Schema() schema.Schema {
	names := schema.Default()
	if l.NotImages {
		names.Image = bytesField
	}
	return names
}

func (l *Listing) Kinds() map[string]proto.Kind {
	kinds := map[string]proto.Kind{"key": proto.Bytes}
	for f := range l.spec.All() {
		if flat, ok := f.New().(sample.Flat); ok {
			kinds[f.Name] = flat.List().Kind
			continue
		}
		if kinds[f.Name] = proto.Float; f.Stack {
			kinds["box_slices"] = proto.Int64
		}
		if len(f.Classes) > 0 {
			kinds["box_classes"] = proto.Int64
		}
	}
	return kinds
}

type Loaded struct {
	schema.Sample
	typed   sample.Sample
	listing *Listing
	item    *Item
}

func (l *Listing) loadOld(ctx context.Context, item *Item, into *Loaded) error {
	into.listing, into.item = l, item
	into.Key = append(into.Key[:0], item.Key...)
	if err := l.load(ctx, item, &into.typed); err != nil {
		return err
	}
	into.LabelKind, into.Class, into.Text = l.LabelKind, max(0, l.ClassID(sample.Label, item.Label)), append(into.Text[:0], item.Label...)
	into.Images, into.Boxes, into.BoxSlices = append(into.Images[:0], into.typed.Values[0].(sample.Flat).List().Bytes...), into.Boxes[:0], into.BoxSlices[:0]
	if objects := sample.First[*sample.Objects](&into.typed); objects != nil {
		for _, b := range objects.Boxes {
			into.Boxes = append(into.Boxes, b.X, b.Y, b.Width, b.Height)
		}
		into.BoxSlices = append(into.BoxSlices, dataOf(item).BoxSlices...)
	}
	return nil
}

func (s *Loaded) InImage(i int, cause error) error {
	if len(s.Images) == 1 {
		return cause
	}
	return problem.InFile(s.listing.files.path(s.item.Files()[i]), fmt.Errorf("slice %d of %s: %w", i, s.item.Key, cause))
}

func (s *Loaded) Write(example *proto.Builder, names schema.Schema) {
	names.Write(example, &s.Sample)
	for i, value := range s.typed.Values[1:] {
		f := &s.listing.spec[i+1]
		if objects, ok := value.(*sample.Objects); ok {
			_ = objects.StoreColumns(f, example)
		} else if f.Name != sample.Label {
			_ = value.Store(f, example)
		}
	}
}

// Load takes a *sample.Sample.
func (l *Listing) Load(ctx context.Context, item *Item, into any) error {
	if old, ok := into.(*Loaded); ok {
		return l.loadOld(ctx, item, old)
	}
	return l.load(ctx, item, into.(*sample.Sample))
}

// KeepIDs takes a sample.Spec.
func (l *Listing) KeepIDs(older any, others ...map[string][]string) {
	if spec, ok := older.(sample.Spec); ok {
		l.keepIDs(spec)
	} else {
		l.keepOldIDs(older.([]string), others[0])
	}
}

func Recognizes(name string) bool {
	return regexp.MustCompile(`(?i)\.(tar|tar\.gz|tgz|tar\.zst|tzst|zip|ya?ml)(\?.*)?$`).MatchString(name)
}
