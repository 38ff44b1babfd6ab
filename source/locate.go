package source

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// foldMark stands for Options.Fold in a file's name.
const foldMark = "{fold}"

// locate looks for a file that an option names: on disk, and then in the source from its root upwards.
func locate(ctx context.Context, t *Tree, written, fold string) (tree.Place, error) {
	name := strings.ReplaceAll(written, foldMark, fold)
	places := []tree.Place{{Tree: tree.Folder{Store: t.Options.Store}, Name: name}}
	if slices.Contains(t.origin.recipe.names, written) {
		places[0].Name = tree.Beside(t.origin.recipe.file, name)
	}
	within := strings.TrimPrefix(path.Clean(slashed(name)), path.Clean(slashed(t.origin.path))+"/")
	for folder := t.listing.root.Name; !path.IsAbs(within); folder = path.Dir(folder) {
		places = append(places, tree.Place{Tree: t.listing.root.Tree, Name: path.Join(folder, within)})
		if folder == "" || folder == "." {
			break
		}
	}
	for _, place := range places {
		if file, err := place.Open(ctx); err == nil {
			return place, file.Close()
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return place, problem.InFile(place.Path(), err)
		}
	}
	return tree.Place{}, problem.InFilef(name, "on disk and within %s: %w", t.origin.name(), fs.ErrNotExist)
}

// locateAnnotations is locate, and also returns the file's name within the tree, or its own name if it lies outside.
func locateAnnotations(ctx context.Context, t *Tree, written string) (_ tree.Place, name string, _ error) {
	place, err := locate(ctx, t, written, t.Options.Fold)
	if err != nil {
		return place, "", err
	}
	name, inside := strings.CutPrefix(absolute(place.Path()), absolute(t.listing.root.Path()))
	if !inside {
		name = path.Base(name)
	}
	return place, strings.TrimSuffix(name, "/"), nil
}

// explainFold says which folds there are.
func explainFold(ctx context.Context, t *Tree, written string, cause error) error {
	var folds []string
	for fold := range 101 {
		if _, err := locate(ctx, t, written, strconv.Itoa(fold)); err == nil {
			folds = append(folds, strconv.Itoa(fold))
		}
	}
	if len(folds) == 0 {
		return cause
	}
	return problem.Optionf("choose a {Options.Fold} of %s among %s", written, strings.Join(folds, ", "))
}

// absolute spells a folder as a resolver compares it.
func absolute(folder string) string {
	folder, _ = filepath.Abs(folder)
	return strings.TrimSuffix(path.Join("/", filepath.ToSlash(folder)), "/") + "/"
}
