package source

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/sample"
)

var errEmptyClass = errors.New("its class name is empty")

func holdsClasses(f *sample.Field) bool {
	_, classified := f.New().(sample.Classified)
	return classified
}

// classesOf yields the names of an item's classes in one field.
func (s *Samples) classesOf(item *Item, f *sample.Field) iter.Seq[string] {
	return func(yield func(string) bool) {
		if f.Name == sample.Label && f.Kind == "class" && (item.Label != "" || !f.Optional) {
			yield(item.Label)
		} else if s.ClassesOf != nil {
			for name := range s.ClassesOf(item, f.Name) {
				if !yield(name) {
					return
				}
			}
		}
	}
}

// sortedClasses returns the classes that the items have in a field. If all are whole numbers, they sort as numbers.
func (s *Samples) sortedClasses(items []Item, f *sample.Field) []string {
	seen := map[string]bool{}
	for i := range items {
		for name := range s.classesOf(&items[i], f) {
			seen[name] = true
		}
	}
	delete(seen, "")
	names := slices.Sorted(maps.Keys(seen))
	if !slices.ContainsFunc(names, func(name string) bool { _, whole := wholeNumber(name); return !whole }) {
		slices.SortStableFunc(names, func(a, b string) int {
			x, _ := wholeNumber(a)
			y, _ := wholeNumber(b)
			return cmp.Compare(x, y)
		})
	}
	return names
}

// wholeNumber also reads 3.0, which is how pandas writes a column with gaps.
func wholeNumber(name string) (int64, bool) {
	number, err := strconv.ParseInt(strings.TrimSuffix(name, ".0"), 10, 64)
	return number, err == nil
}

// ownIDs puts each sorted name at the id that it spells, and names the ids between by their numbers.
// It returns the names as they are unless each spells an id of its own.
func ownIDs(names []string) (byID []string) {
	const maxClasses = 1 << 20
	for _, name := range names {
		id, whole := wholeNumber(name)
		if !whole || id < int64(len(byID)) || id >= maxClasses {
			return names
		}
		for int64(len(byID)) < id {
			byID = append(byID, strconv.Itoa(len(byID)))
		}
		byID = append(byID, name)
	}
	return byID
}

// numberClasses gives every class of every field its id. An item whose class has none is a problem.
func (l *Listing) numberClasses(found *Samples) {
	for f := range l.spec.All() {
		if !holdsClasses(f) {
			continue
		}
		names := f.Classes
		if names == nil {
			names = found.sortedClasses(l.Items, f)
			f.Classes = ownIDs(names)
		}
		ids := idsOf(names, f.Classes)
		l.ids[f.Name] = ids
		l.keep(func(item *Item) error {
			for name := range found.classesOf(item, f) {
				if _, known := ids[name]; name == "" {
					return errEmptyClass
				} else if !known {
					return fmt.Errorf("its class %q is not %s", name, cmp.Or(found.classLists[f.Name], "among those of the field "+f.Name))
				}
			}
			return nil
		})
	}
}

// idsOf returns the positions of some names among all classes.
func idsOf(names, classes []string) map[string]int64 {
	ids := make(map[string]int64, len(names))
	for _, name := range names {
		ids[name] = -1
	}
	for id, name := range classes {
		if ids[name] == -1 {
			ids[name] = int64(id)
		}
	}
	return ids
}

// ClassID returns the id of a class in a field, or -1 if there is no such class.
func (l *Listing) ClassID(field, name string) int64 {
	if id, known := l.ids[field][name]; known {
		return id
	}
	return -1
}

// KeepIDs renumbers classes so that those of an older spec keep their ids, and new ones follow them.
func (l *Listing) keepIDs(older sample.Spec) {
	for old := range older.All() {
		for f := range l.spec.All() {
			if ids := l.ids[f.Name]; f.Name == old.Name && ids != nil {
				f.Classes = extendClasses(old.Classes, f.Classes, ids)
				l.ids[f.Name] = idsOf(slices.Collect(maps.Keys(ids)), f.Classes)
			}
		}
	}
}

// extendClasses returns the old classes, and then the new ones. Those that have no id only fill the gaps
// between whole numbers, which is pointless if the old classes have numbers at other ids.
func extendClasses(old, now []string, ids map[string]int64) []string {
	known, displaced := map[string]bool{}, false
	for id, name := range old {
		number, whole := wholeNumber(name)
		known[name], displaced = true, displaced || whole && number != int64(id)
	}
	return slices.Concat(old, slices.DeleteFunc(slices.Clone(now), func(name string) bool {
		_, isClass := ids[name]
		return known[name] || displaced && !isClass
	}))
}

// classesByFeature returns the class names of each feature that stores ids.
func classesByFeature(spec sample.Spec) map[string][]string {
	classes := map[string][]string{}
	for f := range spec.All() {
		if holdsClasses(f) && (f.Kind != "objects" || len(f.Classes) > 0) {
			classes[f.ClassFeature()] = f.Classes
		}
	}
	return classes
}
