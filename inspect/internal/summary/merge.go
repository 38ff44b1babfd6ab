package summary

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
)

// File is what a walk of one shard or stream found.
type File struct {
	Split          string
	Records, Bytes int64
	Compression    record.Compression
	Err            error
}

// Of adds up the files, which are sorted by split, and the workers' tallies.
func Of(files []File, tallies []*Tally) *Summary {
	total := tallies[0]
	for _, other := range tallies[1:] {
		total.merge(other)
	}
	s := &Summary{Shards: len(files), Payloads: total.payloads, Features: []*Feature{}}
	for i, file := range files {
		if i == 0 || file.Split != files[i-1].Split {
			s.Splits = append(s.Splits, Split{Name: file.Split})
		}
		split := &s.Splits[len(s.Splits)-1]
		split.Shards, split.Records, split.Bytes = split.Shards+1, split.Records+file.Records, split.Bytes+file.Bytes
		if at, met := slices.BinarySearch(split.Compression, file.Compression); !met {
			split.Compression = slices.Insert(split.Compression, at, file.Compression)
		}
		s.Records, s.Bytes, s.Problems = s.Records+file.Records, s.Bytes+file.Bytes, append(s.Problems, problem.Of(file.Err)...)
	}
	for _, count := range total.payloads {
		s.Examined += count
	}
	s.Sampled = s.Examined < s.Records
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
	s.Classes, s.BoxClasses, s.LabelLengths = total.classes.sorted(), total.boxClasses.sorted(), total.labelLengths
	s.MaskClasses = total.maskClasses.sorted()
	for _, char := range slices.Sorted(maps.Keys(total.characters)) {
		s.Characters = append(s.Characters, string(char))
	}
	return s
}

func (t *Tally) merge(other *Tally) {
	addCounts(t.payloads, other.payloads)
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
	t.classes.merge(&other.classes)
	t.boxClasses.merge(&other.boxClasses)
	t.maskClasses.merge(&other.maskClasses)
	addCounts(t.labelLengths, other.labelLengths)
	maps.Copy(t.characters, other.characters)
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
	m.Ignored, m.Outlines, m.Keypoints = m.Ignored+other.Ignored, m.Outlines+other.Outlines, m.Keypoints+other.Keypoints
	addCounts(m.Formats, other.Formats)
	addCounts(m.Widths, other.Widths)
	addCounts(m.Heights, other.Heights)
}

func addCounts[K comparable](to, from map[K]int64) {
	for key, count := range from {
		to[key] += count
	}
}
