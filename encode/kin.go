package encode

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/likeness"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// kin is what a division's samples have in common, and so which must share a split.
type kin struct {
	groups, originals, stored *spill.Index[member]
	nearCopies                [][]int64
}

// member is a sample with some group or picture.
type member struct {
	group  string
	number int64
}

func newMembers() *spill.Index[member] {
	return spill.NewIndex(func(c *spill.Coder, m *member) {
		c.String(&m.group)
		c.Int(&m.number)
	})
}

func (k *kin) close() {
	k.groups.Close()
	k.originals.Close()
	k.stored.Close()
}

// findKin reads each sample once. The caller closes the result in any case.
func (d *division) findKin(ctx context.Context) (_ *kin, err error) {
	to, k := d.target, &kin{groups: newMembers(), originals: newMembers(), stored: newMembers()}
	hasImage := slices.ContainsFunc(d.format.spec, func(f sample.Field) bool { return f.Kind == "image" })
	asked := questions{Stored: to.base.exists(), Print: len(to.Shares) > 1 && !to.AllowOverlap && hasImage}
	var finder *likeness.Finder
	if asked.Print {
		if finder, err = likeness.NewFinder(); err != nil {
			return k, err
		}
		defer finder.Close()
	}
	next := int64(0)
	note := func(item *source.Item, found *finding) error {
		d.compares = d.compares || found.Fault != nil && !to.AllowOverlap // It may be read later, and then be a copy.
		if group := cmp.Or(item.Group, found.Patient); group != "" && next < int64(d.count) {
			k.groups.Add(xxh3.HashString(group), member{group, next})
		}
		if hash := found.Picture.Original; hash != 0 {
			k.originals.Add(hash, member{number: next})
		}
		if hash := found.Picture.Stored; hash != 0 && asked.Stored && (d.format.pipeline != nil || hash != found.Picture.Original) {
			k.stored.Add(hash, member{number: next})
		}
		if next++; finder == nil {
			return nil
		}
		return finder.Add(&found.Print)
	}
	err = d.surveyAll(ctx, valuesOf(d.train()), asked, note)
	// The base knows no prints. Nor does it know the originals of transformed pictures that were stored with no table of keys.
	if err == nil && (asked.Print || d.format.pipeline != nil) {
		err = d.surveyAll(ctx, valuesOf(d.repeats.All()), questions{Print: asked.Print}, note)
	}
	if err == nil && finder != nil {
		k.nearCopies, err = finder.Groups(ctx, to.Workers)
	}
	return k, cmp.Or(d.items.Err(), d.repeats.Err(), err)
}

func valuesOf[K, V any](pairs iter.Seq2[K, V]) iter.Seq[V] {
	return func(yield func(V) bool) { pairs(func(_ K, value V) bool { return yield(value) }) }
}

// tieKin ties the samples that belong together, and binds them to the split of a packed one that they belong with.
// Where there are several such splits, a group counts before a copy, and a copy before a near copy.
func (d *division) tieKin(k *kin) error {
	base := d.target.base
	ofGroup := func(_ uint64, group string) []overlap.Place { return base.groups.OfGroup(group) }
	ofPicture := func(hash uint64, _ string) []overlap.Place { return base.pictures.OfPicture(hash) }
	if err := cmp.Or(d.tie(k.groups, ofGroup), d.tie(k.originals, ofPicture), d.tie(k.stored, ofPicture)); err != nil {
		return err
	}
	for _, copies := range k.nearCopies {
		first := int32(copies[0])
		for _, n := range copies[1:] {
			if n < int64(d.count) {
				d.table.Tie(first, int32(n))
			} else if first < d.count {
				d.bind(first, d.repeats.At(int(n)-int(d.count)).Split)
			}
		}
	}
	return d.repeats.Err()
}

// binding says that a sample belongs with a packed one.
type binding struct {
	overlap.Place
	number int64
	repeat int64 // The packed one's number if it is a repeat, and otherwise 0.
}

var bindingForm = spill.Form[binding]{Rest: func(c *spill.Coder, b *binding) {
	c.String(&b.Split)
	c.String(&b.Key)
	c.Int(&b.number)
	c.Int(&b.repeat)
}}

// tie joins the members that have one group or picture, and closes them. It then binds them in the order of the base's keys.
func (d *division) tie(members *spill.Index[member], inBase func(hash uint64, group string) []overlap.Place) error {
	defer members.Close()
	bindings := spill.NewList(bindingForm, nil)
	defer bindings.Close()
	members.Sort(func(a, b member) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.number, b.number)) }, nil)
	first, count := spill.Hashed[member]{Value: member{number: -1}}, int64(d.count)
	for hash, next := range members.All() {
		switch {
		case first.Value.number < 0 || hash != first.Hash || next.group != first.Value.group:
			if first.Hash, first.Value = hash, *next; next.number >= count {
				continue
			} else if places := inBase(hash, next.group); len(places) > 0 {
				bindings.Append(binding{Place: places[0], number: next.number})
			}
		case next.number < count:
			d.table.Tie(int32(first.Value.number), int32(next.number))
		case first.Value.number < count:
			bindings.Append(binding{overlap.Place{Split: d.repeats.At(int(next.number - count)).Split}, first.Value.number, next.number})
		}
	}
	bindings.Sort(func(a, b binding) int {
		return cmp.Or(cmp.Compare(a.repeat, b.repeat), a.Compare(b.Place), cmp.Compare(a.number, b.number))
	})
	for _, b := range bindings.All() {
		d.bind(int32(b.number), b.Split)
	}
	return cmp.Or(members.Err(), bindings.Err())
}
