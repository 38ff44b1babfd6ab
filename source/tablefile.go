package source

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/table"
)

const maxTableSize = 16 << 30

// tableFile is a table or a split list, with the files that its paths mean.
type tableFile struct {
	*table.Table
	resolver
	path string
}

func openTable(ctx context.Context, t *Tree, written string, header []string, isKey func(string) bool) (*tableFile, error) {
	place, err := locate(ctx, t, written, t.Options.Fold)
	if err != nil && strings.Contains(written, foldMark) {
		return nil, explainFold(ctx, t, written, err)
	} else if err != nil {
		return nil, err
	}
	text := temporary(t, new(spill.Buffer))
	if err := place.CopyText(ctx, text, t.encoding, maxTableSize); err != nil {
		return nil, err
	}
	f := &tableFile{path: place.Path()}
	f.resolver = resolver{t.catalog, t.namesSample, absolute(t.listing.root.Path()), absolute(address.Dir(f.path))}
	isPath := func(typed string) bool { return isKey(typed) || f.isPath(typed) }
	f.Table, err = table.Parse(f.path, table.Text{SectionReader: text.Content()}, table.Options{Key: t.Options.pathColumn(), Value: t.Options.labelColumn(), Header: header, IsPath: isPath})
	return f, inFile(f.path, err)
}

// problem places a cause at a line of the table.
func (f *tableFile) problem(line int, key string, cause error) *problem.Error {
	fault := problem.InFile(f.path, fmt.Errorf("line %d: %w", line, cause))
	fault.Key = key
	return fault
}

// cells yields one column of the rows that can be read.
func (f *tableFile) cells(column int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for row := range f.Rows {
			if row.Err == nil && !yield(row.Cells[column]) {
				return
			}
		}
	}
}

func (f *tableFile) hasCells(column int) bool {
	for cell := range f.cells(column) {
		if cell != "" {
			return true
		}
	}
	return false
}

// splitColumn returns the last of some columns that holds the names of several splits and nothing else, or "".
func (f *tableFile) splitColumn(columns []int) string {
	seen := make([]map[string]string, len(f.Columns)) // By column, the split of each cell.
	for row := range f.Rows {
		columns = slices.DeleteFunc(columns, func(at int) bool {
			if row.Err != nil || row.Cells[at] == "" || seen[at][row.Cells[at]] != "" {
				return false
			} else if seen[at] == nil {
				seen[at] = map[string]string{}
			}
			split, plain := splits.InName(row.Cells[at])
			seen[at][row.Cells[at]] = split
			return !plain || len(seen[at]) > 100 // So many are the samples' own names, such as train_17.
		})
		if len(columns) == 0 {
			break
		}
	}
	for _, at := range slices.Backward(columns) {
		if len(slices.Compact(slices.Sorted(maps.Values(seen[at])))) > 1 {
			return f.Columns[at]
		}
	}
	return ""
}

// gather returns the cells of some columns, which it reads in one pass when any is first asked for.
func (f *tableFile) gather(t *Tree, columns []int) func(column int) iter.Seq[string] {
	read := sync.OnceValue(func() map[int]*spill.Cells {
		shared, gathered := temporary(t, new(spill.Buffer)), map[int]*spill.Cells{}
		for _, at := range columns {
			gathered[at] = spill.NewCells(shared)
		}
		for row := range f.Rows {
			for i := 0; i < len(columns) && row.Err == nil; i++ {
				cells := gathered[columns[i]]
				cells.Add(cells.Len(), row.Cells[columns[i]])
			}
		}
		return gathered
	})
	return func(column int) iter.Seq[string] {
		return func(yield func(string) bool) {
			cells := read()[column]
			for row := range cells.Len() {
				if !yield(cells.Get(row)) {
					return
				}
			}
		}
	}
}

const number = `[-+]?[\d.]+([eE][-+]?\d+)?`

// What may be left on a list's line after the path.
var (
	tabbedNumbers       = regexp.MustCompile(`^[^\t]+(\t *` + number + ` *)+$`)
	classWithMoreFields = regexp.MustCompile(`\t|^(` + number + `|.+ ` + number + `) +` + number + `$`)
	textWithNumbers     = regexp.MustCompile(`^\pL\S*( +` + number + `){4,}$`)
)

// mostMatch reports whether at least half of a column's first cells match.
func (f *tableFile) mostMatch(column int, pattern *regexp.Regexp) bool {
	const enough = 1000
	seen, matched := 0, 0
	for cell := range f.cells(column) {
		if pattern.MatchString(cell) {
			matched++
		}
		if seen++; seen == enough {
			break
		}
	}
	return matched > 0 && 2*matched >= seen
}

// dropNumbers keeps further columns of numbers, such as a box, out of the labels of a list.
// After tabs they are clearly columns, and are left unused. After spaces they may be a part of the label, so the user must say.
func (f *tableFile) dropNumbers(t *Tree, labelAt int) error {
	switch rows := f.Rows; {
	case !f.IsList || len(t.Options.Header) > 0:
	case f.mostMatch(labelAt, tabbedNumbers):
		f.Rows = func(yield func(table.Row) bool) {
			for row := range rows {
				if row.Err == nil {
					row.Cells[labelAt], _, _ = strings.Cut(row.Cells[labelAt], "\t")
				}
				if !yield(row) {
					return
				}
			}
		}
		t.listing.UnusedColumns = append(t.listing.UnusedColumns, "the numbers after each label in "+address.Base(f.path))
	case t.labels.kind() == schema.Class && f.mostMatch(labelAt, classWithMoreFields), f.mostMatch(labelAt, textWithNumbers):
		return problem.InFilef(f.path, "its labels seem to be followed by further columns: "+
			"name them all, as in {Options.Header=path,label,x,y}, or pass {Options.Header=path,label} if they belong to the label")
	}
	return nil
}
