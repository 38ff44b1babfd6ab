package decode

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// joinSpecs returns the fields of a mix, and tells each set how its own become those.
func joinSpecs(sets []mixedSet, featuresOnly bool) (joined sample.Spec, err error) {
	for i := range sets {
		for _, field := range sets[i].spec {
			switch other := slices.IndexFunc(sets, func(set mixedSet) bool { return lacks(set.spec, field) }); {
			case other < 0 && i == 0:
				field.Columns = slices.DeleteFunc(field.Columns.Clone(), func(column sample.Field) bool {
					return slices.ContainsFunc(sets, func(set mixedSet) bool { return lacks(set.spec[set.spec.Index(field.Name)].Columns, column) })
				})
				joined = append(joined, field)
			case other >= 0 && (field.Name == sample.Label || !is[sample.Flat](&field)):
				return nil, fmt.Errorf("%s has the field %s (%s), which %s lacks or has in another form", sets[i].name, field.Name, field.Kind, sets[other].name)
			}
		}
	}
	for i := range sets {
		set := &sets[i]
		set.newIDs = map[string][]int64{}
		for j := range joined {
			from := origin{field: set.spec.Index(joined[j].Name)}
			own := &set.spec[from.field]
			for k, column := range joined[j].Columns {
				from.columns = append(from.columns, own.Columns.Index(column.Name))
				from.picksColumns = from.picksColumns || from.columns[k] != k
			}
			from.picksColumns = from.picksColumns || len(from.columns) < len(own.Columns)
			set.origins = append(set.origins, from)
			if err := set.join(&joined[j], own, &sets[0]); err != nil {
				return nil, err
			}
		}
		if featuresOnly && set.shards != nil && len(set.newIDs) > 0 {
			return nil, problem.Errorf("%s numbers its classes in another way, which features alone cannot follow: add {Options.Transform}", set.name)
		}
	}
	return joined, nil
}

// origin says where a set has one field of the mix.
type origin struct {
	field        int
	columns      []int
	picksColumns bool // The set has more columns, or has them in another order.
}

// lacks reports whether a spec has no field that can be joined with the given one.
func lacks(spec sample.Spec, field sample.Field) bool {
	form := func(f sample.Field) sample.Field {
		f.Classes, f.Charset, f.Encoder, f.Skeleton, f.Columns = nil, nil, nil, nil, nil
		f.Optional, f.Ignorable, f.Outlines = false, false, false
		return f
	}
	i := spec.Index(field.Name)
	return i < 0 || !reflect.DeepEqual(form(field), form(spec[i]))
}

// join widens a field of the mix to hold the set's own field too.
func (set *mixedSet) join(joined, own *sample.Field, first *mixedSet) error {
	joined.Optional, joined.Ignorable, joined.Outlines = joined.Optional || own.Optional, joined.Ignorable || own.Ignorable, joined.Outlines || own.Outlines
	if len(joined.Charset) == 0 || len(own.Charset) == 0 { // The characters of one set are not known, so neither are those of the mix.
		joined.Charset = nil
	} else {
		joined.Charset, _ = joinNames(joined.Charset, own.Charset)
	}
	for i := range joined.Columns {
		if err := set.join(&joined.Columns[i], &own.Columns[own.Columns.Index(joined.Columns[i].Name)], first); err != nil {
			return err
		}
	}
	names := slices.DeleteFunc(slices.Sorted(slices.Values(own.Classes)), func(name string) bool { return name == "" })
	switch same := slices.Equal(joined.Classes, own.Classes); {
	case set == first, same && (len(own.Classes) > 0 || own.Name != sample.Label || !is[*sample.Class](own)):
	case len(own.Classes) == 0 || len(joined.Classes) == 0:
		nameless := set.name
		if len(own.Classes) > 0 {
			nameless = first.name
		}
		return problem.Errorf("the classes of %q are joined by name, and %s has only ids: pack its images with {source.Options.ClassList}", own.Name, nameless)
	case !is[sample.Classified](own):
		return fmt.Errorf("%s has other classes in its %s %q: pack all sets with one list of them", set.name, own.Kind, own.Name)
	case len(names) > len(slices.Compact(names)):
		return fmt.Errorf("%s has two classes of one name in %q, so they cannot be joined by name", set.name, own.Name)
	default:
		var ids []int64
		if joined.Classes, ids = joinNames(joined.Classes, own.Classes); !slices.Equal(joined.Classes[:min(len(ids), len(joined.Classes))], own.Classes) {
			set.newIDs[own.Name] = ids
		}
	}
	return nil
}

// joinNames appends the names that are not yet known, and returns the position of each. An empty name is no class, and gets -1.
func joinNames(known, names []string) (all []string, positions []int64) {
	position := map[string]int64{}
	for i, name := range slices.Backward(known) {
		position[name] = int64(i)
	}
	all, position[""] = slices.Clone(known), -1
	for _, name := range names {
		if _, ok := position[name]; !ok {
			position[name], all = int64(len(all)), append(all, name)
		}
		positions = append(positions, position[name])
	}
	return all, positions
}

// renumber gives a sample of the set the class ids of the mix.
func (set *mixedSet) renumber(s *sample.Sample, labelOnly bool) (err error) {
	for field, value := range set.spec.With(s) {
		ids := set.newIDs[field.Name]
		if classified, ok := value.(sample.Classified); ok && ids != nil && (!labelOnly || field.Name == sample.Label) {
			if failure := renumber(classified, ids); failure != nil {
				err = failure
			}
		}
	}
	return err
}

func renumber(value sample.Classified, ids []int64) (err error) {
	value.EachClass(func(id *int64, _ []byte) {
		if *id >= 0 && *id < int64(len(ids)) && ids[*id] >= 0 {
			*id = ids[*id]
		} else {
			err = fmt.Errorf("it has the class %d, which its data set does not name", *id)
		}
	})
	return err
}
