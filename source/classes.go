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
	return sortedNames(seen)
}

func sortedNames(seen map[string]bool) []string {
	names := slices.Collect(maps.Keys(seen))
	classes.Sort(names)
	return names
}

// numberClasses gives every class of every field its id, in one pass. An item whose class has none is a problem.
func (l *Listing) numberClasses(found *Samples) {
	type classified struct {
		*sample.Field
		names map[string]bool // Those that the field lists, or else those seen so far.
	}
	var fields []classified
	for f := range l.spec.All() {
		if holdsClasses(f) {
			fields = append(fields, classified{f, setOf(f.Classes)})
		}
	}
	if fields == nil {
		return
	}
	var own []string
	_ = l.sift(l.items, func(item *Item) (err error) {
		for i := 0; i < len(fields) && err == nil; i++ {
			f := fields[i]
			own = found.appendClasses(own[:0], item, f.Field)
			for _, name := range own {
				switch {
				case name == "":
					err = cmp.Or(err, errEmptyClass)
				case f.Classes == nil:
					f.names[name] = true
				case !f.names[name] && err == nil:
					err = fmt.Errorf("its class %q is not %s", name, cmp.Or(found.classLists[f.Name], "among those of the field "+f.Name))
				}
			}
		}
		return err
	})
	for _, f := range fields {
		names := f.Classes
		if names == nil {
			names = sortedNames(f.names)
			f.Classes = classes.OwnIDs(names)
		}
		l.ids[f.Name] = idsOf(names, f.Classes)
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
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
