package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// recipeTables are the tables and lists that a recipe names, which are looked for beside it and not in the working directory.
type recipeTables struct {
	file  string
	names []string
}

func (o *Options) tableNames() []string {
	return append(slices.Collect(maps.Values(o.SplitLists)), o.Table, o.ClassList, o.BoxClassList, o.MaskClassList, o.Annotations, o.IDs)
}

// followRecipe returns the source that a YAML file names, with the file's
// settings in place of those that are unset. For a file of protocols it returns s unchanged.
func (s origin) followRecipe(ctx context.Context) (origin, error) {
	entries, err := s.readYAML(ctx)
	if err != nil {
		return s, problem.InFile(s.path, err)
	}
	if slices.ContainsFunc([]string{"Protocols", "Databases", "Requirements"}, func(key string) bool { return entries[key].Kind != 0 }) {
		return s, nil
	}
	if entries["names"].Kind+entries["nc"].Kind != 0 { // Ultralytics describes the folder at its path, or else the one that it lies in.
		folder := tree.Beside(s.path, entries["path"].Value)
		if info, err := s.Store.Stat(ctx, folder); err != nil || !info.IsDir() {
			folder = address.Dir(s.path)
		}
		s.path, s.Annotations, s.Layout = folder, s.path, cmp.Or(s.Layout, "yolo")
		return s, nil
	}
	recipe, err := s.parseRecipe(entries)
	if err != nil {
		return s, problem.InFile(s.path, err)
	}
	tables := slices.DeleteFunc(recipe.tableNames(), func(name string) bool { return slices.Contains(s.tableNames(), name) })
	defaults := recipe.settings()
	for name, field := range s.settings() {
		if field := reflect.ValueOf(field).Elem(); field.IsZero() {
			field.Set(reflect.ValueOf(defaults[name]).Elem())
		}
	}
	return origin{path: recipe.path, Options: s.Options, recipe: recipeTables{s.path, tables}, scouts: s.scouts}, nil
}

func (s origin) readYAML(ctx context.Context) (entries map[string]yaml.Node, err error) {
	from, err := textfile.Encoding(s.Encoding)
	if err != nil {
		return nil, err
	}
	text, err := tree.Place{Tree: tree.Folder{Store: s.Store}, Name: s.path}.ReadText(ctx, from)
	if err != nil {
		return nil, err
	}
	err = yaml.Unmarshal([]byte(text), &entries)
	return entries, textfile.ExplainYAML(err)
}

func (s origin) parseRecipe(entries map[string]yaml.Node) (recipe origin, err error) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		node := entries[name]
		value, err := asFlag(&node)
		switch {
		case err != nil:
		case name == "source" && value != "":
			recipe.path = tree.Beside(s.path, value)
		case name == "source":
		case name == "download-dir":
			err = errors.New("where downloads go is not for a recipe to say")
		default:
			err = recipe.Set(name, value)
		}
		if err != nil {
			return recipe, fmt.Errorf("line %d: %s: %w", node.Line, name, textfile.ExplainYAML(err))
		}
	}
	if recipe.path == "" {
		return recipe, errors.New("it has neither Protocols nor, as a recipe has, a source")
	}
	return recipe, nil
}

// asFlag spells a value, a list or a mapping as a flag takes it.
func asFlag(node *yaml.Node) (string, error) {
	var parts []string
	switch node.Kind {
	case yaml.SequenceNode:
		if err := node.Decode(&parts); err != nil {
			return "", err
		}
	case yaml.MappingNode:
		var pairs map[string]string
		if err := node.Decode(&pairs); err != nil {
			return "", err
		}
		for key, value := range pairs {
			parts = append(parts, key+"="+value)
		}
	default:
		parts = []string{""}
		if err := node.Decode(&parts[0]); err != nil {
			return "", err
		}
	}
	return strings.Join(parts, ","), nil
}

// noteStoredTransform reads what extract's recipe says of the images, for one who packs the folder in place of the recipe.
func noteStoredTransform(ctx context.Context, t *Tree, _ *Samples) error {
	if _, found := t.Find(portable.RecipeName); !found {
		return nil
	}
	text, err := t.ReadText(ctx, portable.RecipeName)
	t.tolerate(err)
	var recipe struct {
		Steps string `yaml:"stored-transform"`
	}
	if err == nil && yaml.Unmarshal([]byte(text), &recipe) == nil { // Any other file of that name is not ours to judge.
		t.listing.StoredTransform = cmp.Or(t.listing.StoredTransform, recipe.Steps)
	}
	return nil
}
