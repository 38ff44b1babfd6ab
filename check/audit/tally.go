package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/sample"
)

// The characters of a text label are counted as classes of a field with this name, which no real field can have.
const characters = ""

// tally counts samples, classes and characters by split.
type tally struct {
	splits map[string]*Split
	counts map[class]*count
}

type count struct {
	total   int64
	bySplit map[string]int64
	example *Sample // The first that has the class, if any has.
}

func (t *tally) of(c class) *count {
	found := t.counts[c]
	if found == nil {
		found = &count{bySplit: map[string]int64{}}
		t.counts[c] = found
	}
	return found
}

func (t *tally) add(seen *sighting) {
	n := &seen.note
	if t.splits == nil {
		t.splits, t.counts = map[string]*Split{}, map[class]*count{}
	}
	if t.splits[n.Split] == nil {
		t.splits[n.Split] = &Split{Classes: map[string]map[string]int64{}}
		t.declare(seen.spec)
	}
	t.splits[n.Split].Samples++
	meet := func(c class) {
		found := t.of(c)
		if found.bySplit[n.Split]++; found.total == 0 {
			found.example = new(n.sample())
		}
		found.total++
	}
	for _, c := range seen.classes {
		meet(c)
	}
	if n.HasText {
		for _, character := range n.Label {
			meet(class{characters, string(character)})
		}
	}
}

// declare adds the classes that a spec names, so that one with no sample at all is reported.
func (t *tally) declare(spec sample.Spec) {
	for _, f := range spec {
		_, counted := f.New().(sample.Classified)
		for _, name := range f.Classes {
			if counted && name != "" && f.Name != sample.Group {
				t.of(class{f.Name, name})
			}
		}
	}
}

// summarise gives the report its counts, and the classes and characters that are rare or absent.
func (t *tally) summarise(r *Report) {
	r.Splits = t.splits
	totals := map[string][]int64{} // By field.
	for c, count := range t.counts {
		totals[c.field] = append(totals[c.field], count.total)
		for name, n := range count.bySplit {
			t.splits[name].set(c, n)
		}
	}
	for _, sorted := range totals {
		slices.Sort(sorted)
	}
	names := slices.Sorted(maps.Keys(t.splits))
	for _, c := range slices.SortedFunc(maps.Keys(t.counts), func(a, b class) int { return cmp.Or(cmp.Compare(a.field, b.field), cmp.Compare(a.name, b.name)) }) {
		count, median := t.counts[c], totals[c.field][len(totals[c.field])/2]
		scarce := Scarce{Field: cmp.Or(c.field, sample.Label), Name: c.name, Count: count.total, Example: count.example}
		rare, absent, mostRare := &r.RareClasses, &r.AbsentClasses, median/5
		if c.field == characters { // In any language, some are far rarer than others.
			rare, absent, mostRare = &r.RareCharacters, &r.AbsentCharacters, min(median/5, 4)
		}
		if count.total <= mostRare {
			*rare = append(*rare, scarce)
		}
		for _, name := range names {
			if count.total > 0 && count.bySplit[name] == 0 && t.splits[name].has(c.field) {
				scarce.Splits = append(scarce.Splits, name)
			}
		}
		if len(scarce.Splits) > 0 {
			*absent = append(*absent, scarce)
		}
	}
}

func (s *Split) set(c class, count int64) {
	if c.field == characters {
		if s.Characters == nil {
			s.Characters = map[string]int64{}
		}
		s.Characters[c.name] = count
		return
	}
	if s.Classes[c.field] == nil {
		s.Classes[c.field] = map[string]int64{}
	}
	s.Classes[c.field][c.name] = count
}

// has reports whether any sample of the split is labelled in a field. Those of a test split may not be.
func (s *Split) has(field string) bool {
	return len(s.Classes[field]) > 0 || field == characters && len(s.Characters) > 0
}
