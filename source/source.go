// Package source lists the samples of a data set as people have it: a folder, an
// archive, a URL, a pyannote protocol or a recipe. Listing reads names, sizes
// and labels; a sample's bytes are read only when it is loaded.
//
//	files ── images, or a table's rows ── split lists ── labels, groups ─► Listing
package source

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/download"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// Source is a data set that is not in shards.
type Source interface {
	// List finds the samples. The caller closes the Listing.
	List(ctx context.Context) (*Listing, error)
}

// ErrNoImages means that a source holds no images at all.
var ErrNoImages = errors.New("no images here")

// At is the data set at a path, which is one of these:
//   - a folder;
//   - a tar, tar.gz, tar.zst or zip archive, or the URL of one;
//   - a .yml file, which holds pyannote protocols or a recipe.
//
// Top folders are splits if they are named train, val, valid, validation, dev or
// test, and the folders below those are classes unless options give other labels.
// An image is known by its content or its extension. Other files, and hidden
// files and folders, are passed over. Links are followed, except in a loop or
// out of an archive.
func At(path string, options Options) Source { return located{path: path, Options: options} }

// Folder is At for a path that must be a folder, however it is named.
func Folder(path string, options Options) Source {
	return located{path: path, Options: options, mustBeFolder: true}
}

// Recognizes reports whether a path is named like a source that is no folder.
func Recognizes(name string) bool {
	endings := []string{".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".zip"}
	return isYAML(name) ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(address.Public(name)), ending) })
}

func isYAML(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return !download.IsURL(name) && (extension == ".yml" || extension == ".yaml")
}

type located struct {
	path string
	Options
	mustBeFolder bool
	recipe       recipeTables
}

func (s located) isYAML() bool { return !s.mustBeFolder && isYAML(s.path) }

func (s located) List(ctx context.Context) (_ *Listing, err error) {
	if s.Store = store.OrDefault(s.Store); s.isYAML() {
		if s, err = s.followRecipe(ctx); err != nil {
			return nil, err
		}
	}
	l, err := newLister(s)
	if err != nil {
		return nil, err
	}
	if s.isYAML() {
		err = l.addProtocol(ctx)
	} else if l.tree, err = s.open(ctx); err == nil {
		err = l.addTree(ctx)
	}
	if err == nil {
		return l.finish(), nil
	}
	if l.tree != nil {
		_ = l.tree.Close()
	}
	if _, wrongCall := errors.AsType[*problem.OptionError](err); wrongCall {
		return nil, err
	}
	return nil, problem.InFile(s.name(), err)
}

// name is the path as messages give it.
func (s located) name() string { return address.Public(s.path) }

func (s located) open(ctx context.Context) (tree.Tree, error) {
	openFile := s.download
	if s.mustBeFolder || !download.IsURL(s.path) {
		switch info, err := s.Store.Stat(ctx, s.path); {
		case err != nil:
			return nil, err
		case info.IsDir() && s.SHA256 != "":
			return nil, problem.Optionf("--sha256 is for an archive, and %s is a folder", s.path)
		case info.IsDir() || s.mustBeFolder:
			return tree.Folder{Store: s.Store, Top: s.path}, nil
		}
		openFile = s.openChecked
	}
	file, err := openFile(ctx)
	if err != nil {
		return nil, err
	}
	archive, err := tree.OpenArchive(ctx, file, s.name())
	if err != nil {
		return nil, err
	}
	return archive, nil
}

func (s located) download(ctx context.Context) (store.File, error) {
	if s.SHA256 == "" {
		return nil, problem.Optionf("a URL needs --sha256, by which the download is checked and found again")
	}
	return download.Open(ctx, download.Request{URL: s.path, SHA256: strings.ToLower(s.SHA256), Folder: s.DownloadFolder, Progress: s.Progress})
}

func (s located) openChecked(ctx context.Context) (store.File, error) {
	file, err := s.Store.Open(ctx, s.path)
	if err == nil && s.SHA256 != "" {
		if err = download.Check(file, strings.ToLower(s.SHA256)); err != nil {
			_ = file.Close()
		}
	}
	return file, err
}
