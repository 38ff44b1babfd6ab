package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/text/human"
)

// Totals gives the exact counts in a line.
func (s *Summary) Totals() string {
	return fmt.Sprintf("%s in %s, %s", human.Count(s.Records, "record"), human.Count(s.Shards, "shard"), human.Size(s.Bytes))
}

// Compressions names the ways in which the split's shards are stored.
func (s Split) Compressions() string {
	var names []string
	for _, compression := range s.Compression {
		names = append(names, compression.String())
	}
	return strings.Replace(strings.Join(names, ", "), "none", "uncompressed", 1)
}

// Facts gives a line each on the sample, the payloads, the images and the labels, as far as there are any.
func (s *Summary) Facts() (facts []string) {
	add := func(present bool, format string, args ...any) {
		if present {
			facts = append(facts, fmt.Sprintf(format, args...))
		}
	}
	add(s.Sampled, "What follows is from a sample of %s.", human.Count(s.Examined, "record"))
	add(len(s.Payloads) > 0, "Payloads: %s", spellCounts(s.Payloads))
	if m := s.Images; m != nil {
		add(true, "Images in %q: %s", m.Feature, spellCounts(m.Formats))
		add(len(m.Widths) > 0, "Image sizes: %s wide, %s high", m.Widths.Range(), m.Heights.Range())
		add(m.Rotated > 0, "Images with an EXIF rotation: %s", human.Number(m.Rotated))
		add(m.Boxes > 0, "Boxes: %s", human.Number(m.Boxes))
		add(m.Ignored > 0, "Boxes that are ignored: %s", human.Number(m.Ignored))
		add(m.Outlines > 0, "Boxes with an outline: %s", human.Number(m.Outlines))
		add(m.Keypoints > 0, "Keypoints: %s", human.Number(m.Keypoints))
	}
	add(s.Transform != "", "Stored after the transform %s", s.Transform)
	const shown = 100
	characters := strings.Join(s.Characters[:min(len(s.Characters), shown)], "")
	add(len(s.Characters) > shown, "Labels use %s, starting with %s", human.Count(len(s.Characters), "character"), characters)
	add(len(s.Characters) <= shown && characters != "", "Labels use %s: %s", human.Count(len(s.Characters), "character"), characters)
	return facts
}

func spellCounts(counts map[string]int64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, human.Number(counts[name])+" "+name)
	}
	return strings.Join(parts, ", ")
}

// FeatureTable gives a header, and then a row for each feature.
func (s *Summary) FeatureTable() [][]string {
	rows := [][]string{{"Feature", "Type", "Length", "Present", "Values"}}
	for _, f := range s.Features {
		length, values, present := f.Length.String(), cmp.Or(f.Ints.String(), f.Floats.String()), "100%"
		if !f.Steps.IsZero() {
			length = fmt.Sprintf("%s (steps: %s)", cmp.Or(length, "0"), f.Steps)
		}
		if !f.Sizes.IsZero() {
			values = f.Sizes.String() + " B"
		}
		if f.Present < s.Examined { // Never rounded to none or all.
			present = fmt.Sprintf("%.1f%%", min(max(100*float64(f.Present)/float64(s.Examined), 0.1), 99.9))
		}
		rows = append(rows, []string{f.Name, f.Type, length, present, values})
	}
	return rows
}

// String gives "3" or "1 to 5", and nothing if there were no numbers.
func (r Range[N]) String() string {
	show := func(n N) string {
		if whole, ok := any(n).(int64); ok {
			return human.Number(whole)
		}
		return fmt.Sprintf("%.4g", any(n))
	}
	switch {
	case !r.seen:
		return ""
	case r.Min == r.Max:
		return show(r.Min)
	}
	return show(r.Min) + " to " + show(r.Max)
}
