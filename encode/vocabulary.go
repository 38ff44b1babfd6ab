package encode

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// vocabulary learns the classes and characters of a Writer's samples. A new class has a
// provisional id until Commit, which sorts the new names, so that no id depends on the order of arrival.
type vocabulary struct {
	target     *target
	spec       sample.Spec           // With the classes and the charset that are known at the start.
	lists      map[string]*classList // By field.
	packed     *label.Charset        // The base's, or nil.
	characters map[rune]bool         // Nil unless the label is a text whose charset may grow.
}

// classList is the classes of one field.
type classList struct {
	names     []string // By id: first the known ones, and then the provisional.
	known     int
	open      bool // New names are allowed.
	ids       map[string]int64
	spellings spellings
	used      map[int64]bool // The provisional ids of accepted samples.
	unnamed   int64          // One more than the largest id that came with no name, where no classes are known.
	final     []int64        // The final id of each provisional one, once it is settled.
}

func newVocabulary(spec sample.Spec, to *target) (_ *vocabulary, err error) {
	v := &vocabulary{target: to, spec: spec.Clone(), lists: map[string]*classList{}}
	if err := to.keepMaskClasses(v.spec); err != nil {
		return nil, err
	}
	mayGrow, old := !to.base.exists() || to.AllowNewLabels, to.base.spec()
	for f := range v.spec.All() {
		if _, classified := f.New().(sample.Classified); !classified {
			continue
		}
		list := &classList{open: mayGrow && len(f.Classes) == 0, ids: map[string]int64{}, spellings: spellings{}, used: map[int64]bool{}}
		packed := classesOf(old, f.Name)
		if len(f.Classes) == 0 {
			f.Classes = packed
		} else if !startsWith(f.Classes, packed) {
			return nil, problem.Optionf("the classes of field %q would change the ids in %s: leave them out, and name each sample's class", f.Name, to.folder)
		}
		for _, name := range f.Classes {
			_ = list.spellings.add(name) // The target checks the known classes.
			list.add(label.Normalize(name))
		}
		list.known, v.lists[f.Name] = len(f.Classes), list
	}
	if text := textLabel(v.spec); text != nil {
		if len(text.Charset) > 0 && to.Charset == nil {
			if to.Charset, err = label.NewCharsetOf(text.Charset, label.Options{}); err != nil {
				return nil, problem.Optionf("the label's charset: %w", err)
			}
		}
		if mayGrow && to.Charset == nil {
			v.characters, v.packed = map[rune]bool{}, to.base.charset()
		}
		text.Charset, err = to.charsetFor(nil)
	}
	return v, err
}

// classesOf returns the classes of the named field or column.
func classesOf(spec sample.Spec, name string) []string {
	for f := range spec.All() {
		if f.Name == name {
			return f.Classes
		}
	}
	return nil
}

func (c *classList) add(name string) int64 {
	id := int64(len(c.names))
	if _, repeated := c.ids[name]; !repeated {
		c.ids[name] = id
	}
	c.names = append(c.names, name)
	return id
}

// loosen removes from a spec the class lists and the charset that may still grow, so that new names pass the check.
func (v *vocabulary) loosen(spec sample.Spec) {
	for f := range spec.All() {
		if list := v.lists[f.Name]; list != nil && list.open {
			f.Classes = nil
		} else if f.Name == sample.Label && v.characters != nil {
			f.Charset = nil
		}
	}
}

// eachClass visits the classes of a sample until visit fails.
func (v *vocabulary) eachClass(s *sample.Sample, visit func(list *classList, id *int64, name []byte) error) (err error) {
	for f, value := range v.spec.With(s) {
		if classified, ok := value.(sample.Classified); ok && v.lists[f.Name] != nil {
			classified.EachClass(func(id *int64, name []byte) {
				if err == nil {
					err = visit(v.lists[f.Name], id, name)
				}
			})
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", f.Name, err)
		}
	}
	return nil
}

// number gives each named class its id.
func (v *vocabulary) number(s *sample.Sample) error {
	return v.eachClass(s, func(list *classList, id *int64, typed []byte) error {
		name := label.Normalize(string(typed))
		switch known, found := list.ids[name]; {
		case name == "" && list.known > 0 && *id >= int64(list.known):
			return fmt.Errorf("its class is %d, and the data set's classes run from 0 to %d", *id, list.known-1)
		case name == "" && list.known == 0 && *id >= classes.MaxNumbered:
			return fmt.Errorf("its class is %d, and a class with no name must be below %d", *id, classes.MaxNumbered)
		case name == "":
		case found:
			*id = known
		case !utf8.ValidString(name):
			return fmt.Errorf("its class %q is not UTF-8", name)
		case !list.open && v.target.base.exists():
			return problem.Errorf("the set lacks its class %q: pass {Options.AllowNewLabels} to give it the next id", name)
		case !list.open:
			return fmt.Errorf("its class %q is not among the field's classes", name)
		default:
			*id = list.add(name)
		}
		return nil
	})
}

var errMixedClasses = errors.New("some samples name their class, and others give only an id: do one or the other, or list the field's Classes")

// check refuses a numbered sample whose classes do not go with those of the accepted ones.
func (v *vocabulary) check(s *sample.Sample) error {
	return v.eachClass(s, func(list *classList, id *int64, name []byte) error {
		switch named := len(name) > 0; {
		case list.known == 0 && (named && list.unnamed > 0 || !named && len(list.used) > 0):
			return errMixedClasses
		case named && *id >= int64(list.known) && !list.used[*id] && !v.target.AllowSimilarClasses:
			return list.spellings.add(list.names[*id])
		}
		return nil
	})
}

// learn notes the classes of an accepted sample, and the characters of its text label.
func (v *vocabulary) learn(s *sample.Sample, text []byte) {
	_ = v.eachClass(s, func(list *classList, id *int64, name []byte) error {
		if len(name) == 0 && list.known == 0 {
			list.unnamed = max(list.unnamed, *id+1)
		} else if *id >= int64(list.known) {
			list.used[*id] = true
		}
		return nil
	})
	if v.characters != nil && !encodes(v.packed, text) {
		for _, character := range string(text) {
			v.characters[character] = true
		}
	}
}

// finish settles all ids, and returns the spec with them.
func (v *vocabulary) finish() (spec sample.Spec, err error) {
	var replaced sample.Spec // An overwritten set keeps its ids, since it is too late to refuse the samples.
	if to := v.target; to.previous != nil && !to.AllowNewIDs {
		replaced = to.previous.Spec()
	}
	spec = v.spec.Clone()
	for f := range spec.All() {
		if list := v.lists[f.Name]; list != nil && list.open {
			f.Classes = list.settle(classesOf(replaced, f.Name))
		}
	}
	if v.characters == nil {
		return spec, nil
	}
	var used []string
	for _, character := range slices.Sorted(maps.Keys(v.characters)) {
		used = append(used, string(character))
	}
	text := textLabel(spec)
	text.Charset, err = v.target.charsetFor(used)
	if old := textLabel(replaced); old != nil {
		text.Charset = keepingIDs(old.Charset, text.Charset, func(string) bool { return true })
	}
	return spec, err
}

// settle returns the names by their final ids.
func (c *classList) settle(replaced []string) (names []string) {
	if c.unnamed > 0 {
		return classes.OwnIDs([]string{strconv.FormatInt(c.unnamed-1, 10)})
	}
	for id := range c.used {
		names = append(names, c.names[id])
	}
	classes.Sort(names)
	isUsed := func(name string) bool { id, found := c.ids[name]; return found && c.used[id] }
	if names = classes.Extend(c.names[:c.known], classes.OwnIDs(names), isUsed); c.known == 0 {
		names = keepingIDs(replaced, names, isUsed)
	}
	c.final = make([]int64, len(c.names))
	for id, name := range names {
		if provisional, found := c.ids[name]; found {
			c.final[provisional] = int64(id)
		}
	}
	return names
}

// keepingIDs returns names if the old names keep their ids in it. Otherwise it returns the old names followed by the new.
func keepingIDs(old, names []string, used func(name string) bool) []string {
	if moved, _ := changedIDs(old, names); len(moved) == 0 {
		return names
	}
	return classes.Extend(old, names, used)
}

// renumber replaces a sample's provisional ids by the final ones.
func (v *vocabulary) renumber(s *sample.Sample) {
	_ = v.eachClass(s, func(list *classList, id *int64, _ []byte) error {
		if *id >= int64(list.known) && *id < int64(len(list.final)) {
			*id = list.final[*id]
		}
		return nil
	})
}
