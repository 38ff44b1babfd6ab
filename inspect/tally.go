package inspect

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// tally is what one worker has seen. Tallies add up to the same in any order.
type tally struct {
	examples, sequences, others int64
	features                    [2][proto.Int64 + 1]map[string]*Feature // Plain ones and then lists, by kind and name.
	images                      Images
	classes, boxClasses         classCounts
	labelLengths                Histogram
	characters                  map[rune]bool
	someSchema                  *schema.Schema

	options  schema.Options
	detected bool // In the current file.
	schema   schema.Schema
	view     proto.View
	sample   schema.Sample
	strings  [][]byte
	ints     []int64
	floats   []float32
}

// start turns to another file, which may follow another convention.
func (t *tally) start(options schema.Options) {
	if t.options, t.detected = options, false; t.characters != nil {
		return
	}
	t.images = Images{Formats: map[string]int64{}, Widths: Histogram{}, Heights: Histogram{}}
	t.classes, t.boxClasses, t.labelLengths, t.characters = classCounts{}, classCounts{}, Histogram{}, map[rune]bool{}
	for i := range t.features {
		for kind := range t.features[i] {
			t.features[i][kind] = map[string]*Feature{}
		}
	}
}

func (t *tally) add(r Record) error {
	if !r.Parse(&t.view) {
		t.others++
		return nil
	}
	for name, value := range t.view.All() {
		t.addValue(t.feature(0, name, value.Kind()), value)
	}
	counter := &t.examples
	for name, steps := range t.view.Lists() {
		counter = &t.sequences
		t.addList(name, steps)
	}
	*counter++
	if !t.detected {
		if err := t.detect(); err != nil {
			return r.Problem("", err)
		}
	}
	t.addSample()
	return nil
}

// feature counts one more record with a feature, and returns it.
func (t *tally) feature(list int, name []byte, kind proto.Kind) *Feature {
	f := t.features[list][kind][string(name)]
	if f == nil {
		f = &Feature{Name: string(name), Type: kind.String()}
		t.features[list][kind][f.Name] = f
	}
	f.Present++
	return f
}

func (t *tally) addList(name []byte, steps []proto.Value) {
	var kind proto.Kind
	for _, step := range steps {
		kind = cmp.Or(kind, step.Kind())
	}
	f := t.feature(1, name, kind)
	f.Steps.add(int64(len(steps)))
	for _, step := range steps {
		t.addValue(f, step)
	}
}

func (t *tally) addValue(f *Feature, value proto.Value) {
	switch f.Length.add(int64(value.Len())); value.Kind() {
	case proto.Bytes:
		t.strings = value.AppendBytes(t.strings[:0])
		for _, text := range t.strings {
			f.Sizes.add(int64(len(text)))
		}
	case proto.Int64:
		t.ints = value.AppendInts(t.ints[:0])
		for _, n := range t.ints {
			f.Ints.add(n)
		}
	case proto.Float:
		t.floats = value.AppendFloats(t.floats[:0])
		for _, x := range t.floats {
			if math.Abs(float64(x)) <= math.MaxFloat32 {
				f.Floats.add(x)
			}
		}
	}
}

// detect finds the file's schema. Records with no image may still have a label.
func (t *tally) detect() (err error) {
	t.detected = true
	if t.schema, err = t.options.Detect(&t.view); errors.Is(err, schema.ErrNoImage) {
		t.schema, err = schema.Schema{Label: cmp.Or(t.options.Label, schema.Default().Label), ClassOffset: t.options.ClassOffset}, nil
	}
	if t.schema.Image != "" && (t.images.Feature == "" || t.schema.Image < t.images.Feature) {
		t.images.Feature, t.images.Convention = t.schema.Image, t.schema.Convention.String()
	}
	t.someSchema = new(t.schema)
	return err
}

func (t *tally) addSample() {
	s := &t.sample
	if t.schema.Image != "" {
		// What Read got to before a fault is still worth counting.
		boxesSound := t.schema.Read(&t.view, s) == nil
		t.addImages()
		if boxesSound {
			t.addBoxes()
		}
	}
	label := t.view.Get(t.schema.Label)
	if class, ok := label.Int(); ok {
		t.classes.add(class+t.schema.ClassOffset, s.ClassName, 1)
	} else if text, ok := label.Bytes(); ok {
		length := int64(0)
		for _, char := range string(norm.NFC.Bytes(text)) {
			t.characters[char], length = true, length+1
		}
		t.labelLengths[length]++
	}
	s.ClassName = nil
}

func (t *tally) addImages() {
	if len(t.sample.Images) == 0 {
		t.images.Formats["unreadable"]++
	}
	for _, file := range t.sample.Images {
		header, err := codec.ReadHeader(file)
		switch {
		case len(file) == 0 && len(t.sample.Images) > 1: // A volume's blank slice.
			continue
		case err != nil:
			t.images.Formats["unreadable"]++
			continue
		case t.schema.Raw != schema.Raw{}:
			t.images.Formats["raw"]++
		default:
			t.images.Formats[header.Format.String()]++
		}
		t.images.Widths[int64(header.Width)]++
		t.images.Heights[int64(header.Height)]++
		if header.Orientation > 1 {
			t.images.Rotated++
		}
	}
}

func (t *tally) addBoxes() {
	t.images.Boxes += int64(len(t.sample.Boxes) / 4)
	for i, class := range t.sample.BoxClasses {
		var name []byte
		if len(t.sample.BoxNames) > 0 {
			name = t.sample.BoxNames[i]
		}
		t.boxClasses.add(class, name, 1)
	}
}

type classCounts map[int64]*Class

// add keeps the least of the names that records give a class.
func (c classCounts) add(id int64, name []byte, count int64) {
	class := c[id]
	if class == nil {
		class = &Class{ID: id}
		c[id] = class
	}
	if class.Count += count; len(name) > 0 && (class.Name == "" || string(name) < class.Name) {
		class.Name = string(name)
	}
}

// name takes the manifest's names, and adds its classes that no record had.
func (c classCounts) name(names []string) {
	for id, name := range names {
		if name != "" && len(c) > 0 {
			c.add(int64(id), nil, 0)
			c[int64(id)].Name = name
		}
	}
}

func (c classCounts) merge(other classCounts) {
	for id, class := range other {
		c.add(id, []byte(class.Name), class.Count)
	}
}

func (c classCounts) sorted() (classes []Class) {
	for _, id := range slices.Sorted(maps.Keys(c)) {
		classes = append(classes, *c[id])
	}
	return classes
}
