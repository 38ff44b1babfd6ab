package protocol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
)

// combining is the database whose protocols join the subsets of others.
const combining = "X"

// subsets are in the order in which Files walks them.
var subsets = []string{"development", "test", "train"}

var formerNames = map[string]string{"development": "dev", "test": "tst", "train": "trn"}

// Protocol is a division of files into train, development and test.
type Protocol struct {
	Name string

	registry       *Registry
	file, database string
	definition     yaml.Node
}

// Subsets returns the names of those that the protocol has.
func (p *Protocol) Subsets() []string {
	return slices.DeleteFunc(slices.Clone(subsets), func(name string) bool { return p.subset(name) == nil })
}

func (p *Protocol) subset(name string) *yaml.Node {
	var parts map[string]yaml.Node
	_ = p.definition.Decode(&parts) // Anything else has no subsets.
	for _, key := range []string{name, formerNames[name]} {
		if part, ok := parts[key]; ok && formerNames[name] != "" {
			return &part
		}
	}
	if _, collection := parts["uri"]; collection && name == "train" {
		return &p.definition
	}
	return nil
}

// Subset returns the files of one subset, in the order of its lists.
func (p *Protocol) Subset(ctx context.Context, name string) ([]*File, error) {
	files, err := p.expand(ctx, name, nil)
	if err != nil {
		return nil, problem.InFile(p.file, err)
	}
	return files, nil
}

// Files returns the files of all subsets. One that is in several comes once.
func (p *Protocol) Files(ctx context.Context) (all []*File, err error) {
	seen := map[[2]string]bool{}
	for _, name := range p.Subsets() {
		files, err := p.Subset(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if id := [2]string{file.Database, file.URI}; !seen[id] {
				seen[id], all = true, append(all, file)
			}
		}
	}
	return all, nil
}

// expand is told which protocols have led to this one.
func (p *Protocol) expand(ctx context.Context, subset string, via []*Protocol) (files []*File, err error) {
	node := p.subset(subset)
	switch {
	case node == nil:
		return nil, fmt.Errorf("in %s %w", p.Name, missing("subset", subset, p.Subsets()))
	case slices.Contains(via, p):
		return nil, fmt.Errorf("%s includes itself", p.Name)
	case p.database == combining:
		return p.combine(ctx, node, append(via, p))
	}
	entries := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		entries = node.Content
	}
	for _, node := range entries {
		more, err := p.readEntry(ctx, node, subset)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", node.Line, err)
		}
		files = append(files, more...)
	}
	return files, nil
}

func (p *Protocol) combine(ctx context.Context, node *yaml.Node, via []*Protocol) (files []*File, err error) {
	var parts map[string]list
	if err := node.Decode(&parts); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		other, err := p.registry.Protocol(name)
		if err != nil {
			return nil, err
		}
		for _, subset := range parts[name] {
			more, err := other.expand(ctx, subset, via)
			if err != nil {
				return nil, err
			}
			files = append(files, more...)
		}
	}
	return files, nil
}

// entry is some ids, and the fields that they share.
type entry struct {
	*Protocol
	fields map[string]field
}

// field is one value for all ids, a file's path, or a value for each id.
type field struct {
	values list
	each   bool
}

func (f *field) UnmarshalYAML(node *yaml.Node) error {
	f.each = node.Kind == yaml.SequenceNode
	return node.Decode(&f.values)
}

func (p *Protocol) readEntry(ctx context.Context, node *yaml.Node, subset string) ([]*File, error) {
	e := &entry{Protocol: p}
	if err := node.Decode(&e.fields); err != nil {
		return nil, err
	}
	ids, err := e.ids(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(e.fields)) {
		if field := e.fields[name]; field.each && len(field.values) != len(ids) {
			return nil, fmt.Errorf("%s has %d values, and there are %d ids", name, len(field.values), len(ids))
		}
	}
	files := make([]*File, len(ids))
	for i, id := range ids {
		files[i] = &File{URI: id, Database: p.database, Subset: subset, entry: e, position: i}
	}
	return files, nil
}

func (e *entry) ids(ctx context.Context) (ids []string, err error) {
	uri, former := e.fields["uri"], e.fields["uris"]
	delete(e.fields, "uri")
	delete(e.fields, "uris")
	if uri.each || former.each {
		return append(uri.values, former.values...), nil
	}
	name := cmp.Or(append(uri.values, former.values...)...)
	if name == "" {
		return nil, errors.New("the subset needs uri, with the path of a list of ids")
	}
	text, err := e.registry.readText(ctx, e.locate(ctx, name))
	for _, line := range table.Lines(text) {
		ids = append(ids, table.Trim(line))
	}
	return ids, err
}

// locate looks for a file beside the protocol's own, and then in the working directory.
func (p *Protocol) locate(ctx context.Context, name string) string {
	near := beside(p.file, name)
	if _, err := p.registry.store.Stat(ctx, near); err != nil {
		if _, err := p.registry.store.Stat(ctx, name); err == nil {
			return name
		}
	}
	return near
}
