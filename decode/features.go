package decode

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// AnyCount lets a feature have any number of values. A missing one has none.
const AnyCount = -1

// Feature asks for a column.
type Feature struct {
	Name  string
	Kind  proto.Kind
	Count int // Values a sample, or AnyCount. Zero means one.
	// MultiHot turns a list of class ids into a Float for each class, which is 1
	// where the sample has it. Count is then the number of classes, and defaults to the data set's.
	MultiHot bool
}

// ArrayName returns the name of the feature's array in a batch.
func (f Feature) ArrayName() string { return (&sample.Field{Name: f.Name}).ArrayName() }

// feature is a Feature that has been checked.
type feature struct {
	Feature
	derive     func(*sample.Sample, *proto.View, *Column) error // Nil where the feature is stored.
	renumbered bool                                             // It is taken from the sample, since the record may have other class ids.
}

// prepareFeatures checks the options' features, and completes those that are multi-hot.
func prepareFeatures(options *Options, known *fields) (features []feature, err error) {
	seen := map[string]bool{}
	for i := range options.Features {
		f := &options.Features[i]
		if f.MultiHot {
			f.Kind, f.Count = proto.Float, cmp.Or(f.Count, len(known.classes[f.Name]))
		}
		switch derive := options.Derived[f.Name]; {
		case f.MultiHot && (f.Count < 1 || f.Count > maxCount || derive != nil):
			return nil, problem.Optionf("feature %q has no stored classes: give their number, as in %[1]s:multi-hot:10", f.Name)
		case f.Kind == proto.Missing || f.Kind > proto.Int64 || f.Count < AnyCount:
			return nil, problem.Optionf("feature %q needs a kind, and a count from 1 or AnyCount", f.Name)
		case seen[f.Name]:
			return nil, problem.Optionf("feature %q is asked for twice", f.Name)
		default:
			checked := feature{*f, derive, known.renumbered[f.Name]}
			checked.Count = cmp.Or(f.Count, 1)
			features = append(features, checked)
			seen[f.Name] = true
		}
	}
	return features, nil
}

// addFeatures adds a sample's row to every column. After an error the caller must truncate them.
func (r *rows) addFeatures(features []feature, spec sample.Spec, s *sample.Sample, example *proto.View) (err error) {
	for i := 0; i < len(features) && err == nil; i++ {
		c := &r.columns[i]
		if derive := features[i].derive; derive == nil && features[i].renumbered {
			err = c.read(spec, s, nil)
		} else if derive == nil {
			err = c.read(spec, s, example)
		} else if err = derive(s, example, &c.Column); err != nil {
			err = fmt.Errorf("deriving %q: %w", c.Name, err)
		}
		if err == nil {
			err = c.endRow()
		}
	}
	return err
}

// read appends the values that are stored under the column's name: in the Example if there is one, and otherwise in the sample.
func (c *Column) read(spec sample.Spec, s *sample.Sample, example *proto.View) error {
	found := proto.Missing
	if example != nil {
		value := example.Get(c.Name)
		switch found = value.Kind(); found {
		case proto.Bytes:
			c.Bytes = value.AppendBytes(c.Bytes)
		case proto.Float:
			c.Floats = value.AppendFloats(c.Floats)
		case proto.Int64:
			c.Ints = value.AppendInts(c.Ints)
		}
	} else if value, ok := storedAs(c.Name, spec, s).(sample.Flat); ok {
		list := value.List()
		found = list.Kind
		c.Bytes = append(c.Bytes, list.Bytes...)
		c.Floats = append(c.Floats, list.Floats...)
		c.Ints = append(c.Ints, list.Ints...)
	} else if c.Name == "key" {
		found, c.Bytes = proto.Bytes, append(c.Bytes, s.Key)
	}
	switch {
	case found == c.Kind && !c.MultiHot:
		return nil
	case c.MultiHot && found != proto.Int64:
		return fmt.Errorf("feature %q is %s, and multi-hot needs int64 class ids", c.Name, found)
	case c.MultiHot:
		return c.spreadClasses()
	case found != proto.Missing:
		return fmt.Errorf("feature %q is %s, and was asked for as %s", c.Name, found, c.Kind)
	case c.Count != AnyCount:
		return fmt.Errorf("feature %q is missing: if it may be, ask for %s:%s:*", c.Name, c.Name, c.Kind)
	}
	return nil
}

// storedAs returns the value of a sample that a record has under a feature's name, or nil.
func storedAs(name string, spec sample.Spec, s *sample.Sample) sample.Value {
	for i, value := range s.Values {
		if objects, ok := value.(*sample.Objects); ok && spec[i].ClassFeature() == name {
			return &objects.Classes
		}
	}
	return spec.Get(s, name)
}

// spreadClasses replaces the class ids in Ints with a row of zeros and ones in Floats.
func (c *Column) spreadClasses() error {
	start, ids := len(c.Floats), c.Ints
	c.Floats, c.Ints = append(c.Floats, make([]float32, c.Count)...), ids[:0]
	for _, id := range ids {
		if id < 0 || id >= int64(c.Count) {
			return fmt.Errorf("feature %q has the class %d, and its classes run from 0 to %d", c.Name, id, c.Count-1)
		}
		c.Floats[start+int(id)] = 1
	}
	return nil
}

// ParseFeatures reads a list like "id:bytes,label:int64,x:float:16,ids:int64:*,tags:multi-hot".
func ParseFeatures(list string) (features []Feature, err error) {
	kinds := map[string]proto.Kind{
		"bytes": proto.Bytes, "string": proto.Bytes, "float": proto.Float, "float32": proto.Float, "int64": proto.Int64, "int": proto.Int64,
	}
	for text := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(text) == "" {
			continue
		}
		var feature Feature
		rest, last := cutLastField(text) // From the right, since a name may hold colons.
		if count, err := strconv.ParseUint(last, 10, 31); last == "*" {
			feature.Count = AnyCount
			rest, last = cutLastField(rest)
		} else if err == nil && count > 0 {
			feature.Count = int(count)
			rest, last = cutLastField(rest)
		}
		feature.Name, feature.Kind = strings.TrimSpace(rest), kinds[strings.ToLower(last)]
		if feature.MultiHot = strings.EqualFold(last, "multi-hot"); feature.MultiHot {
			feature.Kind = proto.Float
		} else {
			feature.Count = cmp.Or(feature.Count, 1)
		}
		if feature.Name == "" || feature.Kind == proto.Missing {
			return nil, problem.Optionf("feature %q: write NAME:TYPE or NAME:TYPE:COUNT, with the type bytes, float, int64 or multi-hot, and a count from 1 or *", text)
		}
		features = append(features, feature)
	}
	return features, nil
}

func cutLastField(text string) (rest, last string) {
	i := strings.LastIndexByte(text, ':')
	return text[:max(i, 0)], strings.TrimSpace(text[i+1:])
}
