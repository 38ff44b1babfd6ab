// Package protocol reads the database.yml files of pyannote.database:
//
//	Databases:
//	  Pets: images/{uri}.png
//	Protocols:
//	  Pets:
//	    Classification:
//	      Small:
//	        train: {uri: train.lst, label: labels.map}
//
// This defines Pets.Classification.Small. A list of ids is read when its subset
// is asked for, and a field's file when that field is.
package protocol

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// Registry is the protocols of a file and of those that it requires. It is not safe for concurrent use.
type Registry struct {
	path      string
	store     store.Store
	encoding  encoding.Encoding
	loaded    map[string]bool
	templates map[string][]string // By database, joined to their file's folder.
	protocols map[string]*Protocol

	fields  map[string]map[string]string // By file and then id.
	indexes map[string]index             // By folder.
}

type document struct {
	Requirements list                                       `yaml:"Requirements"`
	Databases    map[string]list                            `yaml:"Databases"`
	Protocols    map[string]map[string]map[string]yaml.Node `yaml:"Protocols"`
}

// list is one string or several.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = list{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// Load reads a database.yml. It and the files that it names are in the given encoding.
func Load(ctx context.Context, path string, files store.Store, text encoding.Encoding) (*Registry, error) {
	r := &Registry{
		path: path, store: files, encoding: text, loaded: map[string]bool{}, templates: map[string][]string{},
		protocols: map[string]*Protocol{}, fields: map[string]map[string]string{}, indexes: map[string]index{},
	}
	if err := r.load(ctx, address.Join(path)); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Registry) load(ctx context.Context, path string) error {
	if r.loaded[path] {
		return nil
	}
	r.loaded[path] = true
	text, err := r.readText(ctx, path)
	if err != nil {
		return err
	}
	var content document
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		return problem.InFile(path, textfile.ExplainYAML(err))
	}
	for _, required := range content.Requirements {
		if err := r.load(ctx, tree.Beside(path, required)); err != nil {
			return err
		}
	}
	for database, templates := range content.Databases {
		r.templates[database] = nil
		for _, template := range templates {
			r.templates[database] = append(r.templates[database], tree.Beside(path, template))
		}
	}
	for database, tasks := range content.Protocols {
		for task, protocols := range tasks {
			for name, definition := range protocols {
				name = database + "." + task + "." + name
				r.protocols[name] = &Protocol{Name: name, registry: r, file: path, database: database, definition: definition}
			}
		}
	}
	return nil
}

func (r *Registry) readText(ctx context.Context, path string) (string, error) {
	return tree.Place{Tree: tree.Folder{Store: r.store}, Name: path}.ReadText(ctx, r.encoding)
}

// Names returns each protocol's Database.Task.Protocol, sorted.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.protocols)) }

// Protocol returns one protocol. The name may be left empty if there is only one.
func (r *Registry) Protocol(name string) (*Protocol, error) {
	names := r.Names()
	switch {
	case len(names) == 0:
		return nil, problem.InFilef(r.path, "it defines no Protocols")
	case name == "" && len(names) == 1:
		name = names[0]
	case name == "":
		return nil, problem.Optionf("%s defines several protocols (%s): choose one with {Options.Protocol}", r.path, strings.Join(names, ", "))
	case r.protocols[name] == nil:
		return nil, problem.InFile(r.path, missing("protocol", name, names))
	}
	chosen := r.protocols[name]
	if err := chosen.check(); err != nil {
		return nil, problem.InFile(chosen.file, textfile.ExplainYAML(err))
	}
	return chosen, nil
}

func missing(what, name string, existing []string) error {
	return fmt.Errorf("there is no %s %q, only %s", what, name, strings.Join(existing, ", "))
}
