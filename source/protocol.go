package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/protocol"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// protocolLayout reads pyannote's database.yml. Each subset is a split, each id a key, and each field a column.
//
// Templates under Databases start at the file's folder, may hold {uri}, {database}, * and **, and must match
// one file. Requirements and the combining database X work as in pyannote. A field is a .map, .rttm, .uem, .ctm
// or .stm file, a path with {uri}, a list with a value for each id, or one value for all.
type protocolLayout struct{}

// protocolFiles is the Tree of a protocol. Its files' names are whole paths, and its own path is that of the database.yml.
type protocolFiles struct {
	tree.Folder
	path string
}

func (p protocolFiles) Path(name string) string { return cmp.Or(name, p.path) }

func (protocolLayout) Recognizes(_ context.Context, t *Tree) bool { return t.origin.isYAML() }

func (protocolLayout) List(ctx context.Context, t *Tree) (Samples, error) {
	if !t.origin.isYAML() {
		return Samples{}, problem.Optionf("the layout protocol needs a database.yml as the source")
	}
	if subset, isTrial := strings.CutSuffix(t.Options.Subset, trialEnding); isTrial {
		return listTrials(ctx, t, subset)
	}
	items, files, err := listSubsets(ctx, t)
	if err == nil {
		err = checkFields(ctx, t, files)
	}
	if err != nil {
		return Samples{}, err
	}
	var parsers []cellParser
	for _, column := range t.Options.Columns {
		parsers = append(parsers, newCellParser(column, t.Options.Separator, false, func(yield func(string) bool) {
			for _, file := range files {
				if cell, err := file.Get(ctx, column.Name); err == nil && !yield(cell) {
					return
				}
			}
		}))
	}
	items, err = t.listing.keep(items, func(i int, item *Item) error { return readFields(ctx, t, files[i], item, parsers) })
	return rowSamples(t, listOf(items)), cmp.Or(ctx.Err(), err)
}

func openProtocol(ctx context.Context, t *Tree) (*protocol.Protocol, error) {
	registry, err := protocol.Load(ctx, t.origin.path, t.Options.Store, t.encoding)
	if err != nil {
		return nil, err
	}
	return registry.Protocol(t.Options.Protocol)
}

// listSubsets starts an item for each id of each subset, and returns their files too.
func listSubsets(ctx context.Context, t *Tree) (items []Item, files []*protocol.File, err error) {
	chosen, err := openProtocol(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	subsets, seen := chosen.Subsets(), map[[3]string]bool{}
	if t.Options.Subset != "" {
		subsets = []string{t.Options.Subset}
	}
	for _, subset := range subsets {
		members, err := chosen.Subset(ctx, subset)
		if err != nil {
			return nil, nil, err
		}
		for _, file := range members {
			if id := [3]string{subset, file.Database, label.Normalize(file.URI)}; !seen[id] {
				seen[id], files, items = true, append(files, file), append(items, Item{Key: id[2], Split: subset})
			}
		}
	}
	if len(files) == 0 {
		return nil, nil, fmt.Errorf("%s has no train, development or test ids", chosen.Name)
	}
	if slices.ContainsFunc(files, func(file *protocol.File) bool { return file.Database != files[0].Database }) {
		for i, file := range files {
			items[i].Key = file.Database + "/" + items[i].Key
		}
	}
	return items, files, nil
}

// checkFields gives one error, and not one for each id, for a field that a subset lacks or whose file cannot be read.
func checkFields(ctx context.Context, t *Tree, files []*protocol.File) error {
	var wanted []string
	if t.Options.GroupColumn != "" {
		wanted = append(wanted, t.Options.GroupColumn)
	}
	if t.labels.from == fromRows {
		wanted = append(wanted, t.Options.labelColumn())
	}
	for _, column := range t.Options.Columns {
		wanted = append(wanted, column.Name)
	}
	for _, file := range files {
		for _, name := range wanted {
			if err := file.Prepare(ctx, name); err != nil && name == t.Options.labelColumn() && !slices.Contains(file.Fields(), name) {
				return problem.Errorf("%w: choose the label with {Options.LabelColumn}, or pass {Options.LabelFrom=none}", problem.InFile("", err).Err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// readFields finds an id's file, and reads only the fields that options name.
func readFields(ctx context.Context, t *Tree, file *protocol.File, item *Item, parsers []cellParser) error {
	path, size, err := file.Find(ctx)
	if err != nil {
		return problem.InFile(t.origin.path, err)
	}
	data := new(rowData)
	item.Size = size
	if item.Attach(data, path); len(t.Options.Bytes) > 0 && !t.namesSample(path) {
		return problem.Errorf("its extension is not among those of {Options.Bytes}")
	}
	get := func(name string, clean func(string) (string, error)) (value string) {
		if err == nil {
			if value, err = file.Get(ctx, name); err == nil {
				value, err = clean(value)
			}
		}
		return value
	}
	if t.labels.from == fromRows {
		item.Label = get(t.Options.labelColumn(), t.labels.clean)
	}
	if t.Options.GroupColumn != "" {
		item.Group = get(t.Options.GroupColumn, func(typed string) (string, error) { return label.Normalize(typed), nil })
	}
	for _, parser := range parsers {
		data.Cells = append(data.Cells, get(parser.Name, parser.parse))
	}
	return err
}
