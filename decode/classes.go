package decode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// FeatureClasses returns the class names by id of a feature that holds class ids, where the data has them.
func (l *Loader) FeatureClasses(name string) []string { return l.featureClasses[name] }

// prepareFeatures finds the function of each feature that is not read as it is stored.
func (l *Loader) prepareFeatures() error {
	l.options.Features = slices.Clone(l.options.Features)
	for i := range l.options.Features {
		feature := &l.options.Features[i]
		l.derive = append(l.derive, l.options.Derived[feature.Name])
		if !feature.MultiHot {
			continue
		}
		feature.Kind, feature.Count = proto.Float, cmp.Or(feature.Count, len(l.featureClasses[feature.Name]))
		if feature.Count < 1 || feature.Count > maxCount || l.derive[i] != nil {
			return problem.Optionf("feature %q has no stored classes: give their number, as in %[1]s:multi-hot:10", feature.Name)
		}
		l.derive[i] = multiHot
	}
	return nil
}

func multiHot(_ *schema.Sample, example *proto.View, c *Column) error {
	value := example.Get(c.Name)
	if value.Kind() != proto.Int64 {
		return fmt.Errorf("it is %s, and multi-hot needs int64 class ids", value.Kind())
	}
	start := len(c.Floats)
	c.Floats = append(c.Floats, make([]float32, c.Count)...)
	ids := value.AppendInts(c.Ints) // The column's unused slice serves as scratch.
	c.Ints = ids[:0]
	for _, id := range ids {
		if id < 0 || id >= int64(c.Count) {
			return fmt.Errorf("it has the class %d, and its classes run from 0 to %d", id, c.Count-1)
		}
		c.Floats[start+int(id)] = 1
	}
	return nil
}

// Sparse fills a sparse tensor, whose memory it reuses, from a column of class ids.
func (c *Column) Sparse(into *label.Sparse) {
	into.Reset()
	var few [16]int32
	for i := 1; i < len(c.Offsets) && c.Kind == proto.Int64; i++ {
		row := few[:0]
		for _, id := range c.Ints[c.Offsets[i-1]:c.Offsets[i]] {
			row = append(row, int32(id))
		}
		into.AppendRow(row)
	}
}
