package encode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source"
)

// sighting is a planned sample, or one of the base's.
type sighting struct {
	digest uint64
	item   *source.Item
	old    *packed
}

func (s sighting) place() (key, split string) {
	if s.old != nil {
		return s.old.key, s.old.split
	}
	return s.item.Key, s.item.Split
}

// overlaps lists the planned samples whose image or group is in another split too.
func (p *Plan) overlaps(written []Written) problem.List {
	if !p.compares {
		return nil
	}
	warnings := append(p.sharedImages(written), p.sharedGroups()...)
	slices.SortStableFunc(warnings, func(a, b *problem.Error) int { return cmp.Compare(a.Key, b.Key) })
	return warnings
}

func (p *Plan) sharedImages(written []Written) (warnings problem.List) {
	all := make([]sighting, 0, len(p.base.samples)+len(p.listing.Items))
	for i := range p.base.samples {
		all = append(all, sighting{digest: p.base.samples[i].digest, old: &p.base.samples[i]})
	}
	for i, w := range written {
		for n, digest := range w.Digests {
			if digest != 0 {
				all = append(all, sighting{digest: digest, item: p.shards[i].items[n]})
			}
		}
	}
	slices.SortFunc(all, func(a, b sighting) int {
		if a.digest != b.digest {
			return cmp.Compare(a.digest, b.digest)
		}
		keyA, splitA := a.place()
		keyB, splitB := b.place()
		return cmp.Or(cmp.Compare(isNew(a), isNew(b)), cmp.Compare(splitA, splitB), cmp.Compare(keyA, keyB))
	})
	var firsts []sighting // Of the current image, in each split so far.
	for _, s := range all {
		if len(firsts) > 0 && firsts[0].digest != s.digest {
			firsts = firsts[:0]
		}
		_, split := s.place()
		elsewhere := func(first sighting) bool { _, other := first.place(); return other != split }
		if i := slices.IndexFunc(firsts, elsewhere); i >= 0 && s.item != nil {
			key, other := firsts[i].place()
			warnings = append(warnings, p.listing.Problem(s.item, fmt.Errorf("it is in %s, and the same image is in %s as %s", split, other, key)))
		}
		if !slices.ContainsFunc(firsts, func(first sighting) bool { return !elsewhere(first) }) {
			firsts = append(firsts, s)
		}
	}
	return warnings
}

func isNew(s sighting) int {
	if s.old != nil {
		return 0
	}
	return 1
}

func (p *Plan) sharedGroups() (warnings problem.List) {
	if !p.listing.HasGroups {
		return nil
	}
	splitsOf, examples := map[string][]string{}, map[string]*source.Item{}
	add := func(group, split string) {
		if group != "" && !slices.Contains(splitsOf[group], split) {
			splitsOf[group] = append(splitsOf[group], split)
		}
	}
	for _, old := range p.base.samples {
		add(old.group, old.split)
	}
	for i := range p.listing.Items {
		item := &p.listing.Items[i]
		if add(item.Group, item.Split); len(splitsOf[item.Group]) > 1 && examples[item.Group] == nil {
			examples[item.Group] = item
		}
	}
	for _, group := range slices.Sorted(maps.Keys(examples)) {
		err := fmt.Errorf("its group %s is in several splits: %s", group, human.List(splitsOf[group]))
		warnings = append(warnings, p.listing.Problem(examples[group], err))
	}
	return warnings
}
