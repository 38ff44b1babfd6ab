package audit

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// Report is what an audit found. It does not depend on the number of workers.
type Report struct {
	Path string
	// Samples counts those that could be read, and Problems lists the others.
	Samples  int64
	Problems problem.List
	Splits   map[string]*Split
	// Mean and Deviation are over all pixels, from 0 to 1. They have a value a channel: one if every image is gray.
	Mean, Deviation []float64

	NearCopies []Group
	Flawed     map[Flaw][]Sample
	// A rare class or character has few samples in the whole set, and an absent one has none in some split.
	RareClasses, RareCharacters, AbsentClasses, AbsentCharacters []Scarce

	sharedKeys map[string]bool // The keys of discards that another split uses too.
	pictures   map[place]*picture
}

// Split holds the counts of one split.
type Split struct {
	Samples int64 `json:"records"`
	// Classes counts by field, such as label or boxes, and then by the class's name.
	Classes map[string]map[string]int64 `json:"classes"`
	// Characters counts those of text labels.
	Characters map[string]int64 `json:"characters,omitempty"`
}

// Sample names a sample. A record with no key is named by its file and number.
type Sample struct {
	Key, Split    string
	Label         string // Its text, or its class's name.
	Width, Height int

	place place
}

// MarshalText gives the key, which stands for the sample in JSON.
func (s Sample) MarshalText() ([]byte, error) { return []byte(s.Key), nil }

// Scarce is a class or a character that is rare or absent.
type Scarce struct {
	Field string `json:"field"`
	Name  string `json:"name"`
	Count int64  `json:"count"` // In the whole set.
	// Splits are those from which it is absent.
	Splits []string `json:"splits,omitempty"`
	// Example is a sample that has it, or nil.
	Example *Sample `json:"example,omitempty"`
}

// Group is samples that are near copies. The one to keep comes first: that
// in test before others and in train last, and within a split the largest.
type Group []Sample

// Leaks reports whether the group lies in several splits.
func (g Group) Leaks() bool {
	return slices.ContainsFunc(g, func(s Sample) bool { return s.Split != g[0].Split })
}

// Conflicts reports whether the group has several labels.
func (g Group) Conflicts() bool {
	return slices.ContainsFunc(g, func(s Sample) bool { return s.Label != g[0].Label })
}

func byKey(a, b Sample) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Split, b.Split)) }

// sort makes the order of the findings independent of that of the samples.
func (r *Report) sort() {
	for _, group := range r.NearCopies {
		slices.SortFunc(group, func(a, b Sample) int {
			return cmp.Or(splits.ByPrecedence(a.Split, b.Split), b.Width*b.Height-a.Width*a.Height, byKey(a, b))
		})
	}
	slices.SortFunc(r.NearCopies, func(a, b Group) int { return byKey(a[0], b[0]) })
	for _, samples := range r.Flawed {
		slices.SortFunc(samples, byKey)
	}
}

// Normalize returns the step that gives the set's pixels a mean of 0 and a deviation of 1.
func (r *Report) Normalize() string {
	spell := func(values []float64, least float64) string {
		parts := make([]string, len(values))
		for i, value := range values {
			parts[i] = strconv.FormatFloat(max(value, least), 'f', -1, 64)
		}
		return strings.Join(parts, "/")
	}
	return "normalize=" + spell(r.Mean, 0) + ":" + spell(r.Deviation, 1e-4)
}

// Discards returns the samples that a set is better without: all but the first of each group of
// near copies, and blank pictures. The other findings take a person's judgement.
func (r *Report) Discards() []Sample {
	discards := slices.Clone(r.Flawed[Blank])
	for _, group := range r.NearCopies {
		discards = append(discards, group[1:]...)
	}
	slices.SortFunc(discards, byKey)
	return discards
}

// WriteDiscards writes the keys of the Discards, as [sample.ReadKeyList] reads them.
func (r *Report) WriteDiscards(to io.Writer) error {
	var lines []byte
	for _, s := range r.Discards() {
		if !r.sharedKeys[s.Key] {
			s.Split = ""
		}
		lines = sample.AppendKeyLine(lines, s.Key, s.Split)
	}
	_, err := to.Write(lines)
	return err
}

// Finding is one kind of thing that an audit looks for, with all its cases. Only one of its lists is used.
type Finding struct {
	Name   string // Its member in JSON.
	Title  string
	Advice string

	Groups  []Group
	Samples []Sample
	Scarce  []Scarce
}

// Len returns the number of cases.
func (f Finding) Len() int { return len(f.Groups) + len(f.Samples) + len(f.Scarce) }

// Findings lists every kind, the gravest first. Leaks and conflicts are among the near copies too.
func (r *Report) Findings() []Finding {
	groups := func(keep func(Group) bool) []Group {
		return slices.DeleteFunc(slices.Clone(r.NearCopies), func(g Group) bool { return !keep(g) })
	}
	flawed := func(flaw Flaw, title, advice string) Finding {
		return Finding{Name: string(flaw), Title: title, Advice: advice, Samples: r.Flawed[flaw]}
	}
	return []Finding{
		{Name: "leaks", Title: "Near copies across splits", Advice: "A model is scored on pictures that it was trained on.", Groups: groups(Group.Leaks)},
		{Name: "conflicts", Title: "Near copies under different labels", Advice: "One of the labels may be wrong.", Groups: groups(Group.Conflicts)},
		{Name: "near_copies", Title: "Groups of near copies", Advice: "The first of each is the one to keep.", Groups: r.NearCopies},
		flawed(Blank, "Blank images", "Each has one shade all over."),
		flawed(Dark, "Dark images", "Even their brightest parts are dark."),
		flawed(Blurred, "Blurred images", "Even their strongest edges are soft."),
		flawed(Tiny, "Tiny images", "They are far smaller than the others."),
		flawed(OddShape, "Oddly shaped images", "Their proportions are far from those of the others."),
		flawed(LabelLength, "Labels of odd length", "They are far longer or shorter than the others."),
		flawed(BoxSize, "Images with boxes of odd size", "A box is far smaller or larger than the others."),
		{Name: "rare_classes", Title: "Rare classes", Advice: "A model may not learn them.", Scarce: r.RareClasses},
		{Name: "absent_classes", Title: "Classes absent from a split", Advice: "They are not trained, or not scored.", Scarce: r.AbsentClasses},
		{Name: "rare_characters", Title: "Rare characters", Advice: "They may be typing errors.", Scarce: r.RareCharacters},
		{Name: "absent_characters", Title: "Characters absent from a split", Advice: "They are not trained, or not scored.", Scarce: r.AbsentCharacters},
	}
}
