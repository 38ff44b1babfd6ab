package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/sample"
)

var errEmptyClass = errors.New("its class name is empty")

func holdsClasses(f *sample.Field) bool {
	_, classified := f.New().(sample.Classified)
	return classified
}

// appendClasses appends the names of an item's classes in one field.
func (s *Samples) appendClasses(names []string, item *Item, f *sample.Field) []string {
	if f.Name == sample.Label && f.Kind == "class" && (item.Label != "" || !f.Optional) {
		return append(names, item.Label)
	} else if s.ClassesOf != nil {
		return slices.AppendSeq(names, s.ClassesOf(item, f.Name))
	}
	return names
}

// sortedClasses returns the classes that the items have in a field. If all are whole numbers, they sort as numbers.
func (s *Samples) sortedClasses(f *sample.Field) []string {
	seen := map[string]bool{}
	var own []string
	for _, item := range s.items.All() {
		own = s.appendClasses(own[:0], item, f)
		for _, name := range own {
			seen[name] = true
		}
	}
	delete(seen, "")
	names := slices.Collect(maps.Keys(seen))
	classes.Sort(names)
	return names
}

// numberClasses gives every class of every field its id. An item whose class has none is a problem.
func (l *Listing) numberClasses(found *Samples) {
	for f := range l.spec.All() {
		if !holdsClasses(f) {
			continue
		}
		names := f.Classes
		if names == nil {
			names = found.sortedClasses(f)
			f.Classes = classes.OwnIDs(names)
		}
		ids := idsOf(names, f.Classes)
		l.ids[f.Name] = ids
		var own []string
		_ = l.sift(l.items, func(item *Item) error {
			own = found.appendClasses(own[:0], item, f)
			for _, name := range own {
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
func idsOf(names, all []string) map[string]int64 {
	ids := make(map[string]int64, len(names))
	for _, name := range names {
		ids[name] = -1
	}
	for id, name := range all {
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
func (l *Listing) KeepIDs(older sample.Spec) {
	before := map[string][]string{}
	for old := range older.All() {
		before[old.Name] = old.Classes
	}
	for f := range l.spec.All() {
		if old, known := before[f.Name]; known && l.ids[f.Name] != nil {
			f.Classes = classes.Extend(old, f.Classes, func(name string) bool { return l.ClassID(f.Name, name) >= 0 })
			l.ids[f.Name] = idsOf(slices.Collect(maps.Keys(l.ids[f.Name])), f.Classes)
		}
	}
}

// classesByFeature returns the class names of each feature that stores ids.
func classesByFeature(spec sample.Spec) map[string][]string {
	names := map[string][]string{}
	for f := range spec.All() {
		if holdsClasses(f) && (f.Kind != "objects" || len(f.Classes) > 0) {
			names[f.ClassFeature()] = f.Classes
		}
	}
	return names
}
