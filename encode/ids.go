package encode

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// numberLabels settles the classes and the charset. The base's keep their ids.
func (p *Plan) numberLabels() error {
	if p.options.Schema == schema.ImageNet {
		p.listing.KeepIDs([]string{background}, nil)
	}
	if p.charset = p.listing.Characters(); p.options.Charset != nil {
		p.charset = p.options.Charset.Symbols()
	}
	if len(p.base.kept) == 0 {
		return nil
	}
	old := p.base.manifest
	p.listing.KeepIDs(old.Classes, old.FeatureClasses)
	if err := p.keepCharset(old.Charset); err != nil || p.options.AllowNewLabels {
		return err
	}
	was, now := numberings(old), numberings(&shard.Manifest{Classes: p.listing.Classes(), FeatureClasses: p.listing.FeatureClasses(), Charset: p.charset})
	for _, what := range slices.Sorted(maps.Keys(now)) {
		if added := now[what][len(was[what]):]; len(added) > 0 {
			return problem.InFilef(p.folder, "its %s lack %s: pass --allow-new-labels to give them the next ids", what, human.List(quoted(added)))
		}
	}
	return nil
}

// warnOfLookalikes names classes that may be one, typed in two ways. Single letters are let be, since A and a often are two.
func (p *Plan) warnOfLookalikes() {
	lists := numberings(&shard.Manifest{Classes: p.listing.Classes(), FeatureClasses: p.listing.FeatureClasses()})
	for _, what := range slices.Sorted(maps.Keys(lists)) {
		spellings := map[string]string{}
		for _, name := range lists[what] {
			plain := strings.Join(strings.Fields(strings.TrimRight(strings.ToLower(norm.NFKC.String(name)), ".")), " ")
			if other, seen := spellings[plain]; seen && utf8.RuneCountInString(plain) > 1 {
				p.warnings = append(p.warnings, problem.InFilef(p.listing.Path(), "its %s have both %q and %q: spell them alike if they are one", what, other, name))
			}
			spellings[plain] = name
		}
	}
}

func (p *Plan) keepCharset(old []string) error {
	if len(old) == 0 {
		return nil
	}
	if p.options.Charset != nil {
		if len(p.charset) < len(old) || !slices.Equal(p.charset[:len(old)], old) {
			return problem.Optionf("--charset would change the ids of the characters in %s: leave it out", p.folder)
		}
		return nil
	}
	known, err := label.NewCharsetOf(old, label.Options{})
	if err != nil {
		return problem.InFile(p.folder, err)
	}
	p.charset = slices.Concat(old, slices.DeleteFunc(p.charset, func(character string) bool {
		_, err := known.Append(nil, []byte(character))
		return err == nil
	}))
	return nil
}

// numberings returns each list of names by id, under what a message calls it.
func numberings(manifest *shard.Manifest) map[string][]string {
	lists := map[string][]string{"classes": manifest.Classes, "characters": manifest.Charset}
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

// changedIDs warns where a model that was trained on the old set would misread the new one.
func (p *Plan) changedIDs(old, next *shard.Manifest) (warnings problem.List) {
	if old == nil {
		return nil
	}
	was, now := numberings(old), numberings(next)
	for _, what := range slices.Sorted(maps.Keys(was)) {
		ids := map[string]int{}
		for id, name := range now[what] {
			ids[name] = id
		}
		var changes []string
		for id, name := range was[what] {
			if newID, kept := ids[name]; !kept {
				changes = append(changes, fmt.Sprintf("%q (%d) is gone", name, id))
			} else if newID != id {
				changes = append(changes, fmt.Sprintf("%q from %d to %d", name, id, newID))
			}
		}
		if len(changes) > 0 {
			warnings = append(warnings, problem.InFilef(p.folder, "the ids of its %s change, which matters to models trained on it: %s", what, human.List(changes)))
		}
	}
	return warnings
}
