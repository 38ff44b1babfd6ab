package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/source/protocol"
)

// protocolFiles are known by their whole paths.
type protocolFiles struct {
	tree.Folder
	path string
}

func (p protocolFiles) Path(name string) string { return cmp.Or(name, p.path) }

// addProtocol makes each subset a split. It reads only the fields that options name.
func (l *lister) addProtocol(ctx context.Context) error {
	l.tree = protocolFiles{tree.Folder{Store: l.Store}, l.path}
	files, err := l.addSubsets(ctx)
	if err != nil {
		return err
	}
	if err := l.checkFields(ctx, files); err != nil {
		return err
	}
	var parsers []cellParser
	for _, column := range l.Columns {
		parsers = append(parsers, l.parser(column, false, func(yield func(string) bool) {
			for _, file := range files {
				if cell, err := file.Get(ctx, column.Name); err == nil && !yield(cell) {
					return
				}
			}
		}))
	}
	err = l.keep(func(i int, item *Item) error { return l.readFields(ctx, files[i], item, parsers) })
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	return l.describe(ctx)
}

// addSubsets starts an item for each id of each subset, and returns their files.
func (l *lister) addSubsets(ctx context.Context) (files []*protocol.File, err error) {
	registry, err := protocol.Load(ctx, l.path, protocol.Options{Encoding: l.Encoding, Store: l.Store})
	if err != nil {
		return nil, err
	}
	chosen, err := registry.Protocol(l.Protocol)
	if err != nil {
		return nil, err
	}
	subsets, seen := chosen.Subsets(), map[[3]string]bool{}
	if l.Subset != "" {
		subsets = []string{l.Subset}
	}
	for _, subset := range subsets {
		members, err := chosen.Subset(ctx, subset)
		if err != nil {
			return nil, err
		}
		for _, file := range members {
			if id := [3]string{subset, file.Database, label.Normalize(file.URI)}; !seen[id] {
				seen[id], files = true, append(files, file)
				l.items = append(l.items, Item{Key: id[2], Split: subset})
			}
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no train, development or test ids", chosen.Name)
	}
	if slices.ContainsFunc(files, func(file *protocol.File) bool { return file.Database != files[0].Database }) {
		for i, file := range files {
			l.items[i].Key = file.Database + "/" + l.items[i].Key
		}
	}
	return files, nil
}

// checkFields gives one error, and not one an id, for a field that a subset lacks or whose file cannot be read.
func (l *lister) checkFields(ctx context.Context, files []*protocol.File) error {
	var wanted []string
	if l.GroupColumn != "" {
		wanted = append(wanted, l.GroupColumn)
	}
	if l.LabelFrom == fromRows {
		wanted = append(wanted, l.labelColumn())
	}
	for _, column := range l.Columns {
		wanted = append(wanted, column.Name)
	}
	for _, file := range files {
		for _, name := range wanted {
			if err := file.Prepare(ctx, name); err != nil && name == l.labelColumn() && !slices.Contains(file.Fields(), name) {
				return fmt.Errorf("%w: choose the label with --label-column, or pass --label-from none", problem.InFile("", err).Err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lister) readFields(ctx context.Context, file *protocol.File, item *Item, parsers []cellParser) error {
	path, size, err := file.Find(ctx)
	if err != nil {
		return problem.InFile(l.path, err)
	}
	item.Size, item.more().files = size, []string{path}
	if len(l.Bytes) > 0 && !l.isNamedLikeSample(path) {
		return errors.New("its extension is not among those of --bytes")
	}
	get := func(name string, clean func(string) (string, error)) (value string) {
		if err == nil {
			if value, err = file.Get(ctx, name); err == nil {
				value, err = clean(value)
			}
		}
		return value
	}
	if l.LabelFrom == fromRows {
		item.Label = get(l.labelColumn(), l.cleanLabel)
	}
	if l.GroupColumn != "" {
		item.Group = get(l.GroupColumn, func(typed string) (string, error) { return label.Normalize(typed), nil })
	}
	for _, parser := range parsers {
		item.details.cells = append(item.details.cells, get(parser.Name, parser.parse))
	}
	return err
}
