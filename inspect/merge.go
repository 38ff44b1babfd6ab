package inspect

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// summarize adds up the workers' tallies.
func summarize(s *Summary, tallies []tally, manifest *shard.Manifest) {
	var total tally
	total.start(schema.Options{})
	for i := range tallies {
		total.merge(&tallies[i])
	}
	s.Examined = total.examples + total.sequences + total.others
	s.Sampled = s.Examined < s.Records
	s.Payloads = map[string]int64{"Example": total.examples, "SequenceExample": total.sequences, "other": total.others}
	maps.DeleteFunc(s.Payloads, func(_ string, count int64) bool { return count == 0 })

	s.Features = []*Feature{}
	for _, byKind := range total.features {
		start := len(s.Features)
		for _, byName := range byKind {
			s.Features = slices.AppendSeq(s.Features, maps.Values(byName))
		}
		slices.SortFunc(s.Features[start:], func(a, b *Feature) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type)) })
	}
	if total.images.Feature != "" {
		s.Images = &total.images
	}
	if total.someSchema != nil {
		ofLabels, ofBoxes := classNames(total.someSchema, manifest)
		total.classes.name(ofLabels)
		total.boxClasses.name(ofBoxes)
	}
	s.Classes, s.BoxClasses, s.LabelLengths = total.classes.sorted(), total.boxClasses.sorted(), total.labelLengths
	for _, char := range slices.Sorted(maps.Keys(total.characters)) {
		s.Characters = append(s.Characters, string(char))
	}
}

func (t *tally) merge(other *tally) {
	t.examples, t.sequences, t.others = t.examples+other.examples, t.sequences+other.sequences, t.others+other.others
	for list := range t.features {
		for kind, known := range t.features[list] {
			for name, feature := range other.features[list][kind] {
				if known[name] == nil {
					known[name] = feature
				} else {
					known[name].merge(feature)
				}
			}
		}
	}
	t.images.merge(&other.images)
	t.classes.merge(other.classes)
	t.boxClasses.merge(other.boxClasses)
	addCounts(t.labelLengths, other.labelLengths)
	maps.Copy(t.characters, other.characters)
	t.someSchema = cmp.Or(t.someSchema, other.someSchema)
}

func (f *Feature) merge(other *Feature) {
	f.Present += other.Present
	f.Length.merge(other.Length)
	f.Steps.merge(other.Steps)
	f.Sizes.merge(other.Sizes)
	f.Ints.merge(other.Ints)
	f.Floats.merge(other.Floats)
}

func (m *Images) merge(other *Images) {
	if other.Feature != "" && (m.Feature == "" || other.Feature < m.Feature) {
		m.Feature, m.Convention = other.Feature, other.Convention
	}
	m.Rotated, m.Boxes = m.Rotated+other.Rotated, m.Boxes+other.Boxes
	addCounts(m.Formats, other.Formats)
	addCounts(m.Widths, other.Widths)
	addCounts(m.Heights, other.Heights)
}

func addCounts[K comparable](to, from map[K]int64) {
	for key, count := range from {
		to[key] += count
	}
}
