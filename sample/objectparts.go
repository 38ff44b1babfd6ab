package sample

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
)

// Part names the feature and the array that hold a part of the field's objects:
// box_classes for the field boxes, and NAME_classes for another.
func (f *Field) Part(part string) string {
	if f.Name == Boxes {
		return usualParts[part]
	}
	return f.Name + "_" + part
}

var usualParts = map[string]string{
	"classes": "box_classes", "slices": "box_slices", "offsets": "box_offsets", "ignored": "box_ignored", "names": "box_names",
	"keypoints": "keypoints", "outlines": "box_outlines", "masks": "instance_masks",
}

// PartFeatures names the features that may hold the parts of the field's objects, beside their boxes and columns.
func (f *Field) PartFeatures() []string {
	features := []string{f.Part("classes"), f.Part("slices")}
	for part, has := range map[string]bool{"ignored": f.Ignorable, "outlines": f.Outlines, "keypoints": len(f.Keypoints) > 0} {
		if has {
			features = append(features, f.Part(part))
		}
	}
	slices.Sort(features)
	return features
}

// ClassFeature names the feature that holds the field's class ids.
func (f *Field) ClassFeature() string {
	if f.Kind == "objects" {
		return f.Part("classes")
	}
	return f.Name
}

func (f *Field) validateColumns(taken map[string]bool) error {
	_, hasObjects := f.New().(*Objects)
	if hasObjects && f.Name != Boxes && f.ArrayName() != f.Name {
		return problem.Optionf("objects cannot be named %q: a batch has an array of that name, or it is no plain file name", f.Name)
	}
	for part := range usualParts {
		// The arrays of the usual objects are reserved, so only their features can clash.
		if hasObjects && taken[f.Part(part)] && (f.Name != Boxes || slices.Contains(f.PartFeatures(), f.Part(part))) {
			return problem.Optionf("the name %q is taken by a part of field %q", f.Part(part), f.Name)
		}
	}
	for _, column := range f.Columns {
		if _, isList := column.New().(rowList); !isList || !hasObjects {
			return problem.Optionf("field %q cannot have the column %q: objects have columns, which are lists", f.Name, column.Name)
		}
	}
	return nil
}

// Store writes x, y, width and height for each box, and a feature for each other part.
func (v *Objects) Store(f *Field, example *proto.Builder) error {
	l, stacked := v.emptyList(), f.Stack
	for _, b := range v.Boxes {
		l.Floats, l.Ints = append(l.Floats, b.X, b.Y, b.Width, b.Height), append(l.Ints, int64(b.Slice))
		stacked = stacked || b.Slice != 0
	}
	example.Floats(f.Name, l.Floats...)
	if stacked && len(v.Boxes) > 0 {
		example.Ints(f.Part("slices"), l.Ints...)
	}
	return v.StoreParts(f, example)
}

func (v *Objects) emptyList() *List {
	v.list = List{Bytes: v.list.Bytes[:0], Floats: v.list.Floats[:0], Ints: v.list.Ints[:0]}
	return &v.list
}

// StoreParts is Store without the boxes, for conventions that lay those out in another way.
func (v *Objects) StoreParts(f *Field, example *proto.Builder) error {
	l := v.emptyList()
	if len(v.Classes.IDs) > 0 || len(f.Classes) > 0 {
		example.Ints(f.Part("classes"), v.Classes.IDs...)
	}
	if f.Ignorable {
		for _, ignored := range v.Ignored {
			if l.Ints = append(l.Ints, 0); ignored {
				l.Ints[len(l.Ints)-1] = 1
			}
		}
		example.Ints(f.Part("ignored"), l.Ints...)
	}
	if len(f.Keypoints) > 0 {
		for _, p := range v.Keypoints {
			l.Floats = append(l.Floats, p.X, p.Y, float32(p.Visibility))
		}
		example.Floats(f.Part("keypoints"), l.Floats...)
	}
	if f.Outlines {
		for i := range v.Outlines {
			text, err := v.RLE(i)
			if l.Bytes = append(l.Bytes, text); err != nil {
				return err
			}
		}
		example.Bytes(f.Part("outlines"), l.Bytes...)
	}
	for i, column := range v.Columns {
		if err := column.Store(&f.Columns[i], example); err != nil {
			return err
		}
	}
	return nil
}

// Load reads what Store wrote.
func (v *Objects) Load(f *Field, example *proto.View) error {
	v.Reset(f)
	numbers, err := f.feature(example, proto.Float)
	if err != nil {
		return err
	}
	l := v.emptyList()
	l.Floats, l.Ints = numbers.AppendFloats(l.Floats), example.Get(f.Part("slices")).AppendInts(l.Ints)
	if len(l.Floats)%4 != 0 {
		return fmt.Errorf("feature %q has %d numbers, and a box needs four", f.Name, len(l.Floats))
	} else if len(l.Ints) > 0 && len(l.Ints) != len(l.Floats)/4 {
		return fmt.Errorf("feature %q has %d values, and needs one for each of the %d boxes", f.Part("slices"), len(l.Ints), len(l.Floats)/4)
	}
	for n := range slices.Chunk(l.Floats, 4) {
		v.Boxes = append(v.Boxes, Box{X: n[0], Y: n[1], Width: n[2], Height: n[3]})
	}
	for i, slice := range l.Ints {
		v.Boxes[i].Slice = int(slice)
	}
	return v.LoadParts(f, example)
}

// LoadParts reads what StoreParts wrote, into objects that have only their boxes.
func (v *Objects) LoadParts(f *Field, example *proto.View) (err error) {
	l := v.emptyList()
	v.Classes.IDs = example.Get(f.Part("classes")).AppendInts(v.Classes.IDs)
	if f.Ignorable {
		l.Ints = example.Get(f.Part("ignored")).AppendInts(l.Ints)
		for _, flag := range l.Ints {
			v.Ignored = append(v.Ignored, flag != 0)
		}
	}
	if len(f.Keypoints) > 0 {
		if l.Floats = example.Get(f.Part("keypoints")).AppendFloats(l.Floats); len(l.Floats)%3 != 0 {
			return fmt.Errorf("feature %q has %d numbers, and a keypoint needs three", f.Part("keypoints"), len(l.Floats))
		}
		for n := range slices.Chunk(l.Floats, 3) {
			v.Keypoints = append(v.Keypoints, Keypoint{X: n[0], Y: n[1], Visibility: int(n[2])})
		}
	}
	if f.Outlines {
		l.Bytes = example.Get(f.Part("outlines")).AppendBytes(l.Bytes)
		for _, text := range l.Bytes {
			v.AddOutline().RLE = text
		}
	}
	for i, column := range v.Columns {
		err = cmp.Or(err, column.Load(&f.Columns[i], example))
	}
	return err
}

// Collate adds an array for each part and column. Boxes become the corners x₀, y₀, x₁, y₁, and they and
// the keypoints are in pixels of the finished image. An object with no class has -1.
func (v *Objects) Collate(f *Field, c *Collator) error {
	n, width, height := len(v.Boxes), float64(c.Size.X), float64(c.Size.Y)
	part := func(name string) Heading { return Heading{Name: f.Part(name), Ragged: true} }
	corners := Rows[float32](c, Heading{Name: f.Name, Ragged: true, Offsets: f.Part("offsets")}, n, 4)
	for i, b := range v.Boxes {
		corners[4*i], corners[4*i+2] = float32(float64(b.X)*width), float32(min(float64(b.X)+float64(b.Width), 1)*width)
		corners[4*i+1], corners[4*i+3] = float32(float64(b.Y)*height), float32(min(float64(b.Y)+float64(b.Height), 1)*height)
	}
	padded(append(Rows[int64](c, part("classes"), n)[:0], v.Classes.IDs...), n, -1)
	c.Strings(part("names"), v.classNames(f), n)
	padded(append(Rows[bool](c, part("ignored"), n)[:0], v.Ignored...), n, false)
	slices := Rows[int64](c, part("slices"), n)
	for i, b := range v.Boxes {
		slices[i] = int64(b.Slice)
	}
	if len(f.Keypoints) > 0 {
		points := Rows[float32](c, part("keypoints"), n, len(f.Keypoints), 3)
		for i, p := range v.Keypoints {
			points[3*i], points[3*i+1], points[3*i+2] = float32(float64(p.X)*width), float32(float64(p.Y)*height), float32(p.Visibility)
		}
	}
	for i, column := range v.Columns {
		shape := append(c.shape[:0], n)
		if count := f.Columns[i].Count; count > 1 {
			shape = append(shape, count)
		}
		column.(rowList).List().addTo(c, Heading{Name: c.heading(&f.Columns[i]).Name, Ragged: true}, shape)
	}
	if f.Outlines {
		return v.collateOutlines(Rows[uint8](c, part("masks"), n, c.Size.Y, c.Size.X), c)
	}
	return nil
}

// classNames returns the name of each object's class, which is empty if it has none.
func (v *Objects) classNames(f *Field) [][]byte {
	l := v.emptyList()
	for i, id := range v.Classes.IDs {
		if l.Bytes = append(l.Bytes, v.Classes.name(i)); id >= 0 && id < int64(len(f.Classes)) {
			l.Bytes[i] = unsafe.Slice(unsafe.StringData(f.Classes[id]), len(f.Classes[id]))
		}
	}
	l.Bytes = padded(l.Bytes, len(v.Boxes), nil)
	return l.Bytes
}

func (v *Objects) collateOutlines(masks []uint8, c *Collator) error {
	clear(masks)
	for i := range v.Outlines {
		o := &v.Outlines[i]
		o.Size = cmp.Or(o.Size, c.Size) // One that was neither checked nor moved has no size yet.
		if err := v.tracer.draw(masks[i*c.Size.X*c.Size.Y:], o, o.moves); err != nil {
			return fmt.Errorf("the outline of box %d: %w", i, err)
		}
	}
	return nil
}
