package check

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// sideNames name an image's sides, in rules and in messages.
var sideNames = [...]string{"width", "height"}

// census is what rules need to know of some samples. It is taken without decoding an image.
type census struct {
	Classes map[int64]int64 // How many samples have each class of the counted field.
	Sides   [len(sideNames)]struct{ Least, Most extreme }
	Unsized int64 // Records that should have an image, and whose size cannot be read.
}

// extreme is the first image with the least or the most pixels on a side. Its place is nil where there is no image.
type extreme struct {
	Pixels int
	Place  *problem.Error
}

var errExtreme = errors.New("its image is the smallest or the largest")

// yieldsTo reports whether pixels is a new extreme: less if direction is -1, and greater if it is 1.
func (e *extreme) yieldsTo(pixels, direction int) bool {
	return e.Place == nil || cmp.Compare(pixels, e.Pixels) == direction
}

func (e *extreme) merge(later extreme, direction int) {
	if later.Place != nil && e.yieldsTo(later.Pixels, direction) {
		*e = later
	}
}

// countedField returns the position of the field whose classes are counted: the label, or else the first that has any. It may be -1.
func countedField(spec sample.Spec) int {
	classified := func(f sample.Field) bool {
		_, ok := f.New().(sample.Classified)
		return ok
	}
	if label := spec.Index(sample.Label); label >= 0 && classified(spec[label]) {
		return label
	}
	return slices.IndexFunc(spec, classified)
}

// count adds the examiner's sample to the census.
func (e *examiner) count() {
	c, reading := &e.found.Census, &e.shard.split.reading
	if i := e.spec.Index(reading.counted.Name); i >= 0 {
		e.classes = e.classes[:0]
		e.sample.Values[i].(sample.Classified).EachClass(e.noteClass)
		slices.Sort(e.classes)
		for _, id := range slices.Compact(e.classes) {
			c.Classes[id]++
		}
	}
	image := sample.First[*sample.Image](&e.sample)
	if image == nil || reading.mapping == nil || reading.mapping.NeedImage() != nil {
		return
	}
	size, err := image.Size()
	if err != nil || e.spec == nil {
		c.Unsized++
		return
	}
	for side, pixels := range [...]int{size.X, size.Y} {
		if least := &c.Sides[side].Least; least.yieldsTo(pixels, -1) {
			*least = extreme{pixels, e.problem(errExtreme)}
		}
		if most := &c.Sides[side].Most; most.yieldsTo(pixels, 1) {
			*most = extreme{pixels, e.problem(errExtreme)}
		}
	}
}

// mergeSizes adds the sizes of later samples.
func (c *census) mergeSizes(later *census) {
	c.Unsized += later.Unsized
	for side := range c.Sides {
		c.Sides[side].Least.merge(later.Sides[side].Least, -1)
		c.Sides[side].Most.merge(later.Sides[side].Most, 1)
	}
}

// facts is all that rules are judged by, and drafted from.
type facts struct {
	splits map[string]*splitFacts // Splits of one name in several data sets count as one.
	sizes  census
	// copies are the faults of the images and groups that are in two splits.
	copies [parts]problem.List
	// nearCopies returns the groups of near copies that span splits, each in words. It reads and decodes all images.
	nearCopies func() ([]string, error)
}

type splitFacts struct {
	samples  int64
	features featureCounts
	classes  map[string]int64    // By name, or by id where there is none. It has every class of the data set.
	ids      map[string][]string // The class names or the charset of each field that has them.
}

// gatherFacts sums up the first pass.
func (v *verifier) gatherFacts() {
	v.facts.splits = map[string]*splitFacts{}
	classes := map[string]int64{}
	for _, s := range v.splits {
		own := v.facts.splits[s.Name]
		if own == nil {
			own = &splitFacts{samples: v.report.Splits[s.Name], classes: map[string]int64{}, ids: map[string][]string{}}
			v.facts.splits[s.Name] = own
		}
		own.features.merge(s.features, nil)
		names := s.reading.counted.Classes
		for _, name := range names {
			classes[name] = 0
		}
		for id, count := range s.classes {
			name := strconv.FormatInt(id, 10)
			if id >= 0 && id < int64(len(names)) {
				name = cmp.Or(names[id], name)
			}
			own.classes[name] += count
			classes[name] = 0
		}
		if s.reading.mapping != nil {
			for f := range s.reading.mapping.Spec.All() {
				if names := slices.Concat(f.Classes, f.Charset); len(names) > 0 {
					own.ids[f.Name] = names
				}
			}
		}
	}
	delete(classes, "") // It marks an id that is not in use.
	for _, own := range v.facts.splits {
		all := maps.Clone(classes)
		maps.Copy(all, own.classes)
		own.classes = all
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
