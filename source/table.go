package source

import (
	"context"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/problem"
)

// tableLayout makes a sample of each file that has a row in Options.Table.
type tableLayout struct{}

func (tableLayout) Recognizes(_ context.Context, t *Tree) bool { return t.Options.Table != "" }

func (tableLayout) List(ctx context.Context, t *Tree) (found Samples, err error) {
	if t.Options.Table == "" {
		return found, problem.Optionf("the layout table needs {Options.Table}")
	}
	file, err := openTable(ctx, t, t.Options.Table, t.Options.Header, func(string) bool { return false })
	if err != nil {
		return found, err
	}
	reader, err := newRowReader(t, file)
	if err != nil {
		return found, err
	}
	j := join{reader, newRowSorter(t, file), t}
	mentioned := j.readRows(ctx)
	if ctx.Err() != nil {
		return found, ctx.Err()
	}
	items := j.samples()
	if len(t.listing.Problems) > 1 && !slices.Contains(mentioned, true) {
		for example := range t.Files() {
			if !t.namesSample(example) {
				continue
			}
			return found, problem.InFilef(file.path, "%w; no row names a file, and the source has ones like %s: see {Options.Root} and {Options.PathColumn}",
				t.listing.Problems[0].Err, example)
		}
	}
	countUnmentioned(t, file.path, mentioned)
	if found = rowSamples(t, items); found.items.Len()+len(t.listing.Problems) == 0 {
		return found, problem.InFile(file.path, errors.New("it has no rows under its header"))
	}
	return found, nil
}

// countUnmentioned counts the files that no row names, but for the table at a path.
func countUnmentioned(t *Tree, table string, mentioned []bool) {
	for i, file := range t.catalog.Files.All() {
		switch {
		case mentioned[i] || t.labels.isLabelFile(file.Name):
		case t.namesSample(file.Name):
			t.listing.Unlisted++
		case absolute(t.place(file.Name).Path()) != absolute(table):
			t.listing.Ignored++
		}
	}
}
