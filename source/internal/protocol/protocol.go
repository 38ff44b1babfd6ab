package protocol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// combining is the database whose protocols join the subsets of others.
const combining = "X"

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
		if node, ok := parts[key]; ok && formerNames[name] != "" {
			return &node
		}
	}
	if _, collection := parts["uri"]; collection && name == "train" {
		return &p.definition
	}
	return nil
}

// check refuses what looks like a subset under another name, whose files would be left out.
func (p *Protocol) check() error {
	var parts map[string]yaml.Node
	if err := p.definition.Decode(&parts); err != nil || parts["uri"].Kind != 0 {
		return err
	}
	known := slices.AppendSeq(slices.Clone(subsets), maps.Values(formerNames))
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if node := parts[name]; node.Kind != yaml.ScalarNode && !slices.Contains(known, name) {
			return fmt.Errorf("line %d: %s has %q, and a subset is named train, development or test", node.Line, p.Name, name)
		}
	}
	return nil
}

// Subset returns the files of one subset, in the order of its lists.
func (p *Protocol) Subset(ctx context.Context, name string) ([]*File, error) {
	files, err := p.expand(ctx, name, map[part]bool{})
	if err != nil {
		return nil, problem.InFile(p.file, textfile.ExplainYAML(err))
	}
	return files, nil
}

// part is one subset of one protocol.
type part struct {
	protocol *Protocol
	subset   string
}

// expand returns a subset's files, taking each included part once. The map holds the parts that were begun, with true for those finished.
func (p *Protocol) expand(ctx context.Context, subset string, begun map[part]bool) (files []*File, err error) {
	node, this := p.subset(subset), part{p, subset}
	switch finished, repeated := begun[this]; {
	case node == nil:
		return nil, fmt.Errorf("in %s %w", p.Name, missing("subset", subset, p.Subsets()))
	case finished:
		return nil, nil
	case repeated:
		return nil, fmt.Errorf("%s includes itself", p.Name)
	}
	begun[this] = false
	defer func() { begun[this] = true }()
	if p.database == combining {
		return p.combine(ctx, node, begun)
	}
	entries := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		entries = node.Content
	}
	for _, node := range entries {
		more, err := p.readEntry(ctx, node, subset)
		if _, inOtherFile := errors.AsType[*problem.Error](err); inOtherFile {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("line %d: %w", node.Line, err)
		}
		files = append(files, more...)
	}
	return files, nil
}

func (p *Protocol) combine(ctx context.Context, node *yaml.Node, begun map[part]bool) (files []*File, err error) {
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
			more, err := other.expand(ctx, subset, begun)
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
	listed bool // The ids come from a file, and so a field with an extension means one too.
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
		if field := e.fields[name]; len(field.values) == 0 && !field.each {
			return nil, fmt.Errorf("%s has no value", name)
		} else if field.each && len(field.values) != len(ids) {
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
	e.listed = true
	name := cmp.Or(append(uri.values, former.values...)...)
	if name == "" {
		return nil, errors.New("the subset needs uri, with the path of a list of ids")
	}
	name = e.locate(ctx, name)
	text, err := e.registry.readText(ctx, name)
	for _, line := range table.Lines(text) {
		ids = append(ids, table.Trim(line))
	}
	if err == nil && len(ids) == 0 {
		return nil, problem.InFilef(name, "it lists no ids")
	}
	return ids, err
}

// locate looks for a file beside the protocol's own, and then in the working directory.
func (p *Protocol) locate(ctx context.Context, name string) string {
	near := tree.Beside(p.file, name)
	if _, err := p.registry.store.Stat(ctx, near); err != nil {
		if _, err := p.registry.store.Stat(ctx, name); err == nil {
			return name
		}
	}
	return near
}
