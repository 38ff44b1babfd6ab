package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// foldMark stands for Options.Fold in a file's name.
const foldMark = "{fold}"

// tableFile is a table or a split list, with the files that its paths mean.
type tableFile struct {
	*table.Table
	resolver
	path string
}

// place is where a file may be.
type place struct {
	tree tree.Tree
	name string
}

// placesOf gives the disk first, and then the source from its root upwards.
func (l *lister) placesOf(written, fold string) []place {
	name := strings.ReplaceAll(written, foldMark, fold)
	places := []place{{tree.Folder{Store: l.Store}, name}}
	if slices.Contains(l.recipe.names, written) {
		places[0].name = tree.Beside(l.recipe.file, name)
	}
	name = strings.TrimPrefix(path.Clean(slashed(name)), path.Clean(slashed(l.path))+"/")
	for folder := l.root; !path.IsAbs(name); folder = path.Dir(folder) {
		if places = append(places, place{l.tree, path.Join(folder, name)}); folder == "" || folder == "." {
			break
		}
	}
	return places
}

func (l *lister) locate(ctx context.Context, written, fold string) (place, error) {
	for _, place := range l.placesOf(written, fold) {
		if file, err := place.tree.Open(ctx, place.name); err == nil {
			return place, file.Close()
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return place, problem.InFile(place.tree.Path(place.name), err)
		}
	}
	return place{}, problem.InFilef(strings.ReplaceAll(written, foldMark, fold), "on disk and within %s: %w", l.name(), fs.ErrNotExist)
}

// explainFold says which folds there are.
func (l *lister) explainFold(ctx context.Context, written string, cause error) error {
	var folds []string
	for fold := range 101 {
		if _, err := l.locate(ctx, written, strconv.Itoa(fold)); err == nil {
			folds = append(folds, strconv.Itoa(fold))
		}
	}
	if len(folds) == 0 {
		return cause
	}
	return problem.Optionf("choose a --fold of %s among %s", written, strings.Join(folds, ", "))
}

func (l *lister) readText(ctx context.Context, from tree.Tree, name string) (string, error) {
	file, err := from.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return table.ReadText(file, l.encoding)
}

func (l *lister) openTable(ctx context.Context, written string, header []string, isKey func(string) bool) (*tableFile, error) {
	place, err := l.locate(ctx, written, l.Fold)
	if err != nil && strings.Contains(written, foldMark) {
		return nil, l.explainFold(ctx, written, err)
	} else if err != nil {
		return nil, err
	}
	t := &tableFile{path: place.tree.Path(place.name)}
	t.resolver = resolver{l.files, l.isNamedLikeSample, absolute(l.Path("")), absolute(store.Dir(t.path))}
	text, err := l.readText(ctx, place.tree, place.name)
	if err == nil {
		isPath := func(typed string) bool { return isKey(typed) || t.isPath(typed) }
		t.Table, err = table.Parse(t.path, text, table.Options{Key: l.pathColumn(), Value: l.labelColumn(), Header: header, IsPath: isPath})
	}
	if err != nil {
		return nil, t.fault(err)
	}
	return t, nil
}

// absolute spells a folder as a resolver compares it.
func absolute(folder string) string {
	folder, _ = filepath.Abs(folder)
	return strings.TrimSuffix(path.Join("/", filepath.ToSlash(folder)), "/") + "/"
}

func (t *tableFile) fault(cause error) error {
	if _, wrongCall := errors.AsType[*problem.OptionError](cause); wrongCall {
		return cause
	}
	return problem.InFile(t.path, cause)
}

func (t *tableFile) problem(line int, key string, cause error) *problem.Error {
	fault := problem.InFile(t.path, fmt.Errorf("line %d: %w", line, cause))
	fault.Key = key
	return fault
}

// cells yields one column of the rows that can be read.
func (t *tableFile) cells(column int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for row := range t.Rows {
			if row.Err == nil && !yield(row.Cells[column]) {
				return
			}
		}
	}
}
