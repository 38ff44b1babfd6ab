package protocol

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// File is one id of a subset.
type File struct {
	URI, Database, Subset string

	entry    *entry
	position int
}

// Fields returns the names that Get takes, sorted.
func (f *File) Fields() []string { return slices.Sorted(maps.Keys(f.entry.fields)) }

// idColumns says which word of a line is the id, in the files that hold many ids.
var idColumns = map[string]int{".map": 0, ".uem": 0, ".ctm": 0, ".stm": 0, ".rttm": 1}

// Get returns a field as text: the id's value in a .map file, its lines in an
// .rttm, .uem, .ctm or .stm file, the content of a file whose path holds a
// placeholder, or else what the protocol itself says. A file of many ids is read
// when it is first needed, and then kept.
func (f *File) Get(ctx context.Context, name string) (string, error) {
	if field, part := f.cutPart(name); part != "" {
		return f.turns(ctx, field, part)
	}
	shared, err := f.shared(ctx, name)
	if err != nil {
		return "", err
	}
	field := f.entry.fields[name]
	if field.each {
		return field.values[f.position], nil
	}
	switch filled := f.fill(field.values[0]); {
	case shared != nil:
		value, found := shared[label.Normalize(f.URI)]
		if !found && isMap(filled) {
			return "", problem.InFilef(f.entry.locate(ctx, filled), "it has no line for %s", f.URI)
		}
		return value, nil
	case filled == field.values[0]:
		return filled, nil
	default:
		text, err := f.entry.registry.readText(ctx, f.entry.locate(ctx, filled))
		return strings.TrimRight(text, "\r\n"), err
	}
}

// Prepare fails where Get would for all ids alike: the field is not defined, or their one file is bad.
func (f *File) Prepare(ctx context.Context, name string) error {
	name, _ = f.cutPart(name)
	if values := f.entry.fields[name].values; len(values) > 0 && strings.Contains(values[0], "{uri}") {
		return nil
	}
	_, err := f.shared(ctx, name)
	return err
}

func (f *File) fill(template string) string {
	template = strings.ReplaceAll(template, "{database}", f.Database)
	return strings.ReplaceAll(strings.ReplaceAll(template, "{subset}", f.Subset), "{uri}", f.URI)
}

// shared returns a field's values by id, or nil if it is not in a file of many ids.
func (f *File) shared(ctx context.Context, name string) (_ map[string]string, err error) {
	field := f.entry.fields[name]
	if len(field.values) == 0 {
		return nil, problem.InFile(f.entry.file, fmt.Errorf("in %s %w", f.Subset, missing("field", name, append(f.Fields(), "uri"))))
	}
	file := f.fill(field.values[0])
	extension := strings.ToLower(path.Ext(file))
	switch _, many := idColumns[extension]; {
	case field.each:
		return nil, nil
	case !many && f.entry.listed && file == field.values[0] && strings.ContainsFunc(extension, unicode.IsLetter):
		return nil, problem.InFilef(f.entry.file, "%s is %s, and a file for many ids ends in .map, .rttm, .uem, .ctm or .stm", name, file)
	case !many:
		return nil, nil
	}
	r, key := f.entry.registry, tree.Beside(f.entry.file, file)
	if r.fields[key] == nil {
		r.fields[key], err = r.readField(ctx, f.entry.locate(ctx, file))
	}
	return r.fields[key], err
}

func isMap(name string) bool { return strings.EqualFold(path.Ext(name), ".map") }

func (r *Registry) readField(ctx context.Context, file string) (map[string]string, error) {
	text, err := r.readText(ctx, file)
	if err != nil {
		return nil, err
	}
	lines, column := map[string][]string{}, idColumns[strings.ToLower(path.Ext(file))]
	for number, line := range table.Lines(text) {
		line = table.Trim(line)
		words := strings.Fields(line)
		if len(words) <= column {
			return nil, problem.InFilef(file, "line %d has no id", number)
		}
		id := label.Normalize(words[column])
		if !isMap(file) {
			lines[id] = append(lines[id], line)
			continue
		}
		value := table.Trim(line[len(words[0]):])
		if earlier := lines[id]; earlier != nil && earlier[0] != value {
			return nil, problem.InFile(file, fmt.Errorf("line %d gives %s the value %q, and an earlier line %q", number, id, value, earlier[0]))
		}
		lines[id] = []string{value}
	}
	values := make(map[string]string, len(lines))
	for id, own := range lines {
		values[id] = strings.Join(own, "\n")
	}
	return values, nil
}
