package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
)

// Rule is one rule of a file, and whether the data kept it.
type Rule struct {
	Name string `json:"name"` // Such as splits.train.samples.
	Line int    `json:"line"`
	OK   bool   `json:"ok"`
}

// RuleError is the cause of a problem that breaks a rule.
type RuleError struct {
	Rule   string
	Line   int // That of the rule, or of the class or feature in it.
	Reason string
}

func (e *RuleError) Error() string {
	return fmt.Sprintf("line %d: rule %s is broken: %s", e.Line, e.Rule, e.Reason)
}

// rulebook is the rules of one file.
type rulebook struct {
	rules        []rule
	splits       []string // Those that it names.
	forbidsLeaks bool     // Of images or groups, for which hashes are compared.
}

type rule struct {
	setting
	split string // Empty for a rule about all splits.
	judge func(*facts, breach)
}

// breach reports that the data does not agree with a setting.
type breach func(at setting, format string, args ...any)

// judge adds the rules and their breaches to the report.
func (v *verifier) judge() {
	for _, r := range v.book.rules {
		if r.split != "" && v.Shards.Split != "" && r.split != v.Shards.Split {
			continue
		} else if v.Shards.Split != "" && strings.HasPrefix(r.path, "no_leaks.") {
			v.report.Unchecked = append(v.report.Unchecked, fmt.Sprintf("only the split %s was read, so rule %s went unchecked", v.Shards.Split, r.path))
			continue
		}
		before := len(v.report.Problems)
		fail := func(at setting, format string, args ...any) {
			v.report.Problems = append(v.report.Problems, problem.InFile(v.Rules, &RuleError{r.path, at.line, fmt.Sprintf(format, args...)}))
		}
		if r.split != "" && v.facts.splits[r.split] == nil {
			fail(r.setting, "there is no split %q, only %s", r.split, human.List(sortedKeys(v.facts.splits)))
		} else {
			r.judge(&v.facts, fail)
		}
		v.report.Rules = append(v.report.Rules, Rule{r.path, r.line, len(v.report.Problems) == before})
	}
	for _, name := range sortedKeys(v.facts.splits) {
		if len(v.book.splits) > 0 && !slices.Contains(v.book.splits, name) {
			v.report.Warnings = append(v.report.Warnings, problem.InFilef(v.Rules, "it has no rules for the split %s", name))
		}
	}
}

func (p *rulesParser) add(s setting, split string, judge func(*facts, breach)) {
	p.book.rules = append(p.book.rules, rule{s, split, judge})
}

func (p *rulesParser) parse(root setting) {
	settings := p.within(root, "drift", "splits", "class_floor", "require", "sizes", "no_leaks", "ids")
	allowed := p.driftAmong(settings, drift{})
	for _, s := range settings {
		switch s.name {
		case "splits":
			for _, split := range p.within(s) {
				p.parseSplit(split, allowed)
			}
		case "class_floor":
			p.classFloor(s, "")
		case "require":
			p.require(s, "")
		case "sizes":
			for _, side := range p.within(s, sideNames[:]...) {
				p.size(side)
			}
		case "no_leaks":
			for _, kind := range p.within(s, "images", "near_copies", "groups") {
				p.noLeaks(kind)
			}
		case "ids":
			for _, field := range p.within(s) {
				p.stableIDs(field)
			}
		}
	}
}

func (p *rulesParser) driftAmong(settings []setting, otherwise drift) drift {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.name == "drift" }); i >= 0 {
		return p.drift(settings[i])
	}
	return otherwise
}

func (p *rulesParser) parseSplit(split setting, allowed drift) {
	p.book.splits = append(p.book.splits, split.name)
	settings := p.within(split, "samples", "drift", "classes", "class_floor", "require")
	allowed = p.driftAmong(settings, allowed)
	for _, s := range settings {
		switch s.name {
		case "samples":
			want := p.number(s)
			p.add(s, split.name, func(f *facts, fail breach) {
				allowed.judge(s, "split "+split.name, f.splits[split.name].samples, want, fail)
			})
		case "classes":
			p.classCounts(s, split.name, allowed)
		case "class_floor":
			p.classFloor(s, split.name)
		case "require":
			p.require(s, split.name)
		}
	}
}

func (d drift) judge(s setting, what string, found, want int64, fail breach) {
	if least, most := d.around(want); least == most && found != want {
		fail(s, "%s has %s, and should have %s", what, human.Count(found, "sample"), human.Number(want))
	} else if found < least || found > most {
		fail(s, "%s has %s, and should have %s to %s", what, human.Count(found, "sample"), human.Number(least), human.Number(most))
	}
}

// splitsFor returns the splits that a rule is about: the named one, or else all.
func (f *facts) splitsFor(split string) []string {
	if split != "" {
		return []string{split}
	}
	return sortedKeys(f.splits)
}

func (p *rulesParser) classCounts(s setting, split string, allowed drift) {
	classes, want := p.within(s), map[string]int64{}
	for _, class := range classes {
		want[class.name] = p.number(class)
	}
	p.add(s, split, func(f *facts, fail breach) {
		for _, class := range classes {
			allowed.judge(class, fmt.Sprintf("class %q", class.name), f.splits[split].classes[class.name], want[class.name], fail)
		}
	})
}

func (p *rulesParser) classFloor(s setting, split string) {
	floor := p.number(s)
	p.add(s, split, func(f *facts, fail breach) {
		for _, name := range f.splitsFor(split) {
			classes := f.splits[name].classes
			var rare []string
			for _, class := range sortedKeys(classes) {
				if classes[class] < floor {
					rare = append(rare, fmt.Sprintf("%q has %s", class, human.Number(classes[class])))
				}
			}
			if len(classes) == 0 {
				fail(s, "split %s has no classes", name)
			} else if len(rare) > 0 {
				fail(s, "each class needs %s in split %s: %s", human.Count(floor, "sample"), name, human.List(rare))
			}
		}
	})
}

// kindWords name the types of a required feature, by proto.Kind.
var kindWords = []string{proto.Missing: "any", proto.Bytes: "bytes", proto.Float: "float", proto.Int64: "int64"}

func (p *rulesParser) require(s setting, split string) {
	features, kinds := p.within(s), map[string]proto.Kind{}
	for _, feature := range features {
		kinds[feature.name] = proto.Kind(p.choice(feature, kindWords...))
	}
	p.add(s, split, func(f *facts, fail breach) {
		for _, name := range f.splitsFor(split) {
			counts := &f.splits[name].features
			for _, feature := range features {
				kind := kinds[feature.name]
				if lacking := counts.lacking(feature.name, kind); lacking > 0 {
					fail(feature, "split %s has %s with no feature %q of %s type", name, human.Count(lacking, "record"), feature.name, kindWords[kind])
				}
			}
		}
	})
}

func (p *rulesParser) size(s setting) {
	side, bounds := slices.Index(sideNames[:], s.name), map[string]int64{}
	for _, bound := range p.within(s, "min", "max") {
		bounds[bound.name] = p.number(bound)
	}
	most, capped := bounds["max"]
	if capped && bounds["min"] > most {
		p.refuse(s, "its min is above its max")
	}
	p.add(s, "", func(f *facts, fail breach) {
		found := f.sizes.Sides[side]
		if f.sizes.Unsized > 0 {
			fail(s, "the size of %s cannot be read", human.Count(f.sizes.Unsized, "image"))
		} else if found.Least.Place == nil {
			fail(s, "there are no images")
		}
		if found.Least.Place != nil && int64(found.Least.Pixels) < bounds["min"] {
			fail(s, "the least %s is %d, below %d: %s", s.name, found.Least.Pixels, bounds["min"], placeOf(found.Least.Place))
		}
		if capped && int64(found.Most.Pixels) > most {
			fail(s, "the greatest %s is %d, above %d: %s", s.name, found.Most.Pixels, most, placeOf(found.Most.Place))
		}
	})
}

func (p *rulesParser) noLeaks(s setting) {
	if p.choice(s, "true", "yes", "false", "no") >= 2 {
		return
	}
	p.book.forbidsLeaks = p.book.forbidsLeaks || s.name != "near_copies"
	p.add(s, "", func(f *facts, fail breach) {
		const shown = 20
		leaks, err := f.leaks(s.name)
		if err != nil {
			fail(s, "it could not be checked: %v", err)
		}
		for _, leak := range leaks[:min(len(leaks), shown)] {
			fail(s, "%s", leak)
		}
		if len(leaks) > shown {
			fail(s, "there are at least %s", human.Count(len(leaks)-shown, "more leak"))
		}
	})
}

// leaks describes each leak of a kind.
func (f *facts) leaks(kind string) (leaks []string, _ error) {
	if kind == "near_copies" {
		return f.nearCopies()
	}
	for _, fault := range f.copies[map[string]int{"images": byImage, "groups": byGroup}[kind]] {
		leaks = append(leaks, fmt.Sprintf("%s: %v", placeOf(fault), fault.Err))
	}
	return leaks, nil
}

func (p *rulesParser) stableIDs(s setting) {
	entries := p.within(s)
	ids, names := make([]int, len(entries)), make([]string, len(entries))
	for i, entry := range entries {
		id, err := strconv.ParseUint(entry.name, 10, 31)
		if err != nil {
			p.refuse(entry, `the id comes first, as in 0: "cat"`)
		}
		ids[i], names[i] = int(id), p.text(entry)
	}
	p.add(s, "", func(f *facts, fail breach) {
		var lists [][]string // Splits nearly always share one.
		for _, split := range sortedKeys(f.splits) {
			if list := f.splits[split].ids[s.name]; list != nil && !slices.ContainsFunc(lists, func(l []string) bool { return slices.Equal(l, list) }) {
				lists = append(lists, list)
			}
		}
		if len(lists) == 0 {
			fail(s, "no manifest records class names or a charset for the field %q", s.name)
		}
		for _, list := range lists {
			idOf := map[string]int{}
			for id, name := range list {
				idOf[name] = id
			}
			for i, entry := range entries {
				if now, known := idOf[names[i]]; !known {
					fail(entry, "%q had the id %d, and is gone", names[i], ids[i])
				} else if ids[i] >= len(list) || list[ids[i]] != names[i] {
					fail(entry, "%q had the id %d, and now has %d", names[i], ids[i], now)
				}
			}
		}
	})
}
