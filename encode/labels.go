package encode

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// numberLabels gives a listing's classes and characters their ids, and returns its spec. Those that the base has keep their ids.
func (t *target) numberLabels(listing *source.Listing, items *spill.List[source.Item]) (spec sample.Spec, err error) {
	if t.Schema == schema.ImageNet {
		listing.KeepIDs(sample.Spec{{Name: sample.Label, Classes: []string{classes.Background}}})
	}
	listing.KeepIDs(t.base.spec())
	spec = listing.Spec()
	if err := t.keepMaskClasses(spec); err != nil {
		return nil, err
	}
	if text := textLabel(spec); text != nil {
		if encodesAll(t.base.charset(), items) {
			text.Charset = nil
		}
		text.Charset, err = t.charsetFor(text.Charset)
	}
	return spec, err
}

// keepMaskClasses gives a spec's masks the base's classes, where they list only the first of them.
func (t *target) keepMaskClasses(spec sample.Spec) error {
	for _, old := range t.base.spec() {
		switch i := spec.Index(old.Name); {
		case old.Kind != "mask" || i < 0:
		case startsWith(old.Classes, spec[i].Classes):
			spec[i].Classes = old.Classes
		case len(old.Classes) == 0: // Its masks may hold any id.
			return problem.InFilef(t.folder, "its masks in %s were packed with no classes: leave the classes out, or pack all the samples again", old.Name)
		}
	}
	return nil
}

// charset returns the base's, or nil if it has none that is valid.
func (b *base) charset() (charset *label.Charset) {
	if b.exists() && len(b.manifest.Charset) > 0 {
		charset, _ = label.NewCharsetOf(b.manifest.Charset, label.Options{})
	}
	return charset
}

// encodes reports whether a text needs no new character. It may hold the parts of a symbol that has several.
func encodes(charset *label.Charset, text []byte) bool {
	if charset == nil {
		return false
	}
	_, err := charset.Append(nil, text)
	return err == nil
}

func encodesAll(charset *label.Charset, items *spill.List[source.Item]) bool {
	for _, item := range items.All() {
		if !encodes(charset, []byte(item.Label)) {
			return false
		}
	}
	return true
}

func startsWith(names, first []string) bool {
	return len(names) >= len(first) && slices.Equal(names[:len(first)], first)
}

// charsetFor returns the set's charset, given the sorted characters of the new labels.
func (t *target) charsetFor(used []string) ([]string, error) {
	var old []string
	if t.base.exists() {
		old = t.base.manifest.Charset
	}
	if t.Charset != nil {
		given := t.Charset.Symbols()
		if !startsWith(given, old) {
			return nil, problem.Optionf("{Options.Charset} would change the ids of the characters in %s: leave it out", t.folder)
		}
		return given, nil
	} else if len(old) == 0 {
		return used, nil
	}
	known, err := label.NewCharsetOf(old, label.Options{})
	if err != nil {
		return nil, problem.InFile(t.folder, err)
	}
	isKnown := func(character string) bool { return encodes(known, []byte(character)) }
	return slices.Concat(old, slices.DeleteFunc(slices.Clone(used), isKnown)), nil
}

// checkLabels refuses the classes and characters that the base lacks, and new classes that look like others.
func (t *target) checkLabels(next *shard.Manifest, origin string) error {
	var was map[string][]string
	if t.base.exists() {
		was = numberings(t.base.manifest)
	}
	now := numberings(next)
	for _, what := range slices.Sorted(maps.Keys(now)) {
		names, known := now[what], min(len(was[what]), len(now[what]))
		if !startsWith(names, was[what][:known]) { // The ids in masks cannot be renumbered.
			moved, gone := changedIDs(was[what], names)
			return problem.InFilef(t.folder, "its %s have other ids than those of %s: %s", what, origin, human.List(slices.Concat(moved, gone)))
		} else if known < len(names) && t.base.exists() && !t.AllowNewLabels {
			return problem.InFilef(t.folder, "its %s lack %s: pass {Options.AllowNewLabels} to give them the next ids", what, human.List(quoted(names[known:])))
		}
		if what == characters || t.AllowSimilarClasses {
			continue
		}
		seen := spellings{}
		for id, name := range names {
			if err := seen.add(name); err != nil && id >= known {
				return problem.InFile(origin, err)
			}
		}
	}
	return nil
}

// spellings finds classes that may be one, typed in two ways. It holds each class under its plainest spelling.
type spellings map[string]string

// add refuses a class that differs from an earlier one only in letter case, spacing or a final dot.
// Single letters pass, since A and a often are two classes.
func (s spellings) add(class string) error {
	plain := strings.Join(strings.Fields(strings.TrimRight(strings.ToLower(norm.NFKC.String(class)), ".")), " ")
	if other, seen := s[plain]; seen && other != class && utf8.RuneCountInString(plain) > 1 {
		return problem.Errorf("there are both the classes %q and %q: spell them alike if they are one, or pass {Options.AllowSimilarClasses}", other, class)
	}
	s[plain] = class
	return nil
}

const characters = "characters"

// numberings returns each list of names by id, under what a message calls it.
func numberings(manifest *shard.Manifest) map[string][]string {
	lists := map[string][]string{"classes": manifest.Classes, characters: manifest.Charset}
	for feature, classes := range manifest.FeatureClasses {
		lists["classes of "+feature] = classes
	}
	return lists
}

func quoted(names []string) (list []string) {
	for _, name := range names {
		list = append(list, strconv.Quote(name))
	}
	return list
}

// checkIDs refuses to replace a set by one that gives a class or a character another id,
// since a model that was trained on the old set would misread the new one. It warns of allowed changes.
func (t *target) checkIDs(next *shard.Manifest) error {
	if t.previous == nil {
		return nil
	}
	was, now := numberings(t.previous), numberings(next)
	for _, what := range slices.Sorted(maps.Keys(was)) {
		moved, gone := changedIDs(was[what], now[what])
		if len(moved) > 0 && !t.AllowNewIDs {
			return problem.InFilef(t.folder, "the ids of its %s would change, which breaks models trained on it: %s: "+
				"give the old order, or pass {Options.AllowNewIDs}", what, human.List(moved))
		} else if changes := slices.Concat(moved, gone); len(changes) > 0 {
			t.report.Warnings = append(t.report.Warnings, problem.InFilef(t.folder, "the ids of its %s change: %s", what, human.List(changes)))
		}
	}
	return nil
}

// changedIDs describes the names that have another id now, and those that have none.
func changedIDs(was, now []string) (moved, gone []string) {
	ids := map[string]int{}
	for id, name := range now {
		ids[name] = id
	}
	for id, name := range was {
		if newID, kept := ids[name]; !kept {
			gone = append(gone, fmt.Sprintf("%q (%d) is gone", name, id))
		} else if id >= len(now) || now[id] != name {
			moved = append(moved, fmt.Sprintf("%q from %d to %d", name, id, newID))
		}
	}
	return moved, gone
}
