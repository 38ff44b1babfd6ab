package decode

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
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

// Column is one feature of every sample in a batch, end to end in the slice of its kind.
type Column struct {
	Feature
	Bytes  [][]byte
	Floats []float32
	Ints   []int64
	// Offsets has a start for each sample and then the end: sample i has the values from Offsets[i] up to Offsets[i+1].
	Offsets []int
}

// DeriveFunc appends a sample's values to the slice of the column's kind. It is
// called from several goroutines, and must not keep its arguments. The sample is
// empty under FeaturesOnly. An error makes the sample bad.
type DeriveFunc func(sample *schema.Sample, example *proto.View, column *Column) error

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

func checkFeatures(features []Feature) error {
	for i, feature := range features {
		if feature.Kind == proto.Missing && !feature.MultiHot || feature.Kind > proto.Int64 || feature.Count < AnyCount {
			return problem.Optionf("feature %q needs a kind, and a count from 1 or AnyCount", feature.Name)
		}
		if slices.ContainsFunc(features[:i], func(other Feature) bool { return other.Name == feature.Name }) {
			return problem.Optionf("feature %q is asked for twice", feature.Name)
		}
	}
	return nil
}

// resetColumns returns an empty column for each feature, in the memory of old.
func resetColumns(old []Column, features []Feature) []Column {
	columns := slices.Grow(old[:0], len(features))[:len(features)]
	for i, feature := range features {
		c := &columns[i]
		c.Feature, c.Offsets = feature, append(c.Offsets[:0], 0)
		if c.Count == 0 {
			c.Count = 1
		}
		c.truncate(0)
	}
	return columns
}

func (c *Column) values() int { return len(c.Bytes) + len(c.Floats) + len(c.Ints) }

// truncate keeps the first rows, and nothing of one that was begun.
func (c *Column) truncate(rows int) {
	end := c.Offsets[rows]
	c.Offsets = c.Offsets[:rows+1]
	c.Bytes, c.Floats, c.Ints = c.Bytes[:c.endOf(proto.Bytes, end)], c.Floats[:c.endOf(proto.Float, end)], c.Ints[:c.endOf(proto.Int64, end)]
}

func (c *Column) endOf(kind proto.Kind, end int) int {
	if kind == c.Kind {
		return end
	}
	return 0
}

func (c *Column) read(example *proto.View) error {
	switch value := example.Get(c.Name); value.Kind() {
	case proto.Missing:
		if c.Count != AnyCount {
			return fmt.Errorf("feature %q is missing: if it may be, ask for %s:%s:*", c.Name, c.Name, c.Kind)
		}
	case c.Kind:
		switch c.Kind {
		case proto.Bytes:
			c.Bytes = value.AppendBytes(c.Bytes)
		case proto.Float:
			c.Floats = value.AppendFloats(c.Floats)
		default:
			c.Ints = value.AppendInts(c.Ints)
		}
	default:
		return fmt.Errorf("feature %q is %s, and was asked for as %s", c.Name, value.Kind(), c.Kind)
	}
	return nil
}

// endRow checks the values added since the last row. It copies byte strings to
// the arena, which it returns, since their record will be overwritten.
func (c *Column) endRow(arena []byte) ([]byte, error) {
	start, end := c.Offsets[len(c.Offsets)-1], c.values()
	if len(c.Bytes) != c.endOf(proto.Bytes, end) || len(c.Floats) != c.endOf(proto.Float, end) {
		return arena, fmt.Errorf("feature %q was given values that are not %s", c.Name, c.Kind)
	}
	if c.Count != AnyCount && end-start != c.Count {
		return arena, fmt.Errorf("feature %q has %s, not %d: if that may vary, ask for %s:%s:*",
			c.Name, human.Count(end-start, "value"), c.Count, c.Name, c.Kind)
	}
	for i := start; i < len(c.Bytes); i++ {
		arena = append(arena, c.Bytes[i]...)
		c.Bytes[i] = arena[len(arena)-len(c.Bytes[i]) : len(arena) : len(arena)]
	}
	c.Offsets = append(c.Offsets, end)
	return arena, nil
}

func (c *Column) appendRows(rows *Column) {
	start := c.values()
	for _, end := range rows.Offsets[1:] {
		c.Offsets = append(c.Offsets, start+end)
	}
	c.Bytes, c.Floats, c.Ints = append(c.Bytes, rows.Bytes...), append(c.Floats, rows.Floats...), append(c.Ints, rows.Ints...)
}
