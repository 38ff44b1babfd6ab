// Package source lists the samples of a data set as people have it. A source is a tree of files, such as
// a folder or an archive, and a Layout that knows how they are arranged. Listing reads names, sizes
// and labels; a sample's bytes are read only when it is loaded.
//
//	Tree ── Layout ─► Samples ── split lists, splits, labels, groups, class ids ─► Listing ── Load ─► sample.Sample
package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/errand"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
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

// ErrNoClassFolders means that labels were to come from folders, and that no image lies in one.
var ErrNoClassFolders = errors.New("no image is in a class folder")

// At is the data set at a path, which is one of these:
//   - a folder;
//   - a tar, tar.gz, tar.zst or zip archive, or the URL of one;
//   - a Parquet, LMDB, .npz, .npy or idx file;
//   - a pattern for several files, such as train-*.parquet or train-{000..099}.tar;
//   - a .yml file, which holds pyannote protocols or a recipe.
//
// Its layout is the one that options ask for, or else the first that recognises its files, or else
// a folder for each class. Top folders with names like train and val2017 are splits.
// Hidden files and folders are passed over. Links are followed, except in a loop or out of an archive.
func At(path string, options Options) Source { return origin{path: path, Options: options} }

// Folder is At for a path that must be a folder, however it is named.
func Folder(path string, options Options) Source {
	return origin{path: path, Options: options, mustBeFolder: true}
}

// FS is At for the files of an fs.FS, such as an embed.FS.
func FS(files fs.FS, options Options) Source {
	return origin{path: ".", Options: options, files: files}
}

// origin is where a source's files are.
type origin struct {
	Options
	path         string
	files        fs.FS // In place of the path, if set.
	mustBeFolder bool
	recipe       recipeTables
	scouts       errand.Runner
}

func (s origin) isYAML() bool {
	extension := strings.ToLower(path.Ext(s.path))
	return !s.mustBeFolder && !download.IsURL(s.path) && (extension == ".yml" || extension == ".yaml")
}

// name is the path as messages give it.
func (s origin) name() string { return address.Public(s.path) }

func (s origin) List(ctx context.Context) (*Listing, error) {
	l, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	if l.Items = l.items.Slice(); l.items.Err() != nil {
		return nil, errors.Join(l.items.Err(), l.Close())
	}
	l.items = nil
	return l, nil
}

// ListOnDisk is List as package encode asks for it. It returns the items apart from the Listing, in a list that lies in
// a temporary file if it is long. Closing the Listing closes the list. Where the source would guess whether its labels
// are classes or texts, they follow the set that they are added to. The scouts, if any, list its subfolders.
func (s origin) ListOnDisk(ctx context.Context, set sample.Spec, scouts errand.Runner) (*Listing, *spill.List[Item], error) {
	s.priorLabels, s.scouts = schema.KindOfLabel(set), scouts
	l, err := s.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	return l, l.items, nil
}

func (s origin) list(ctx context.Context) (_ *Listing, err error) {
	if s.Store = store.OrDefault(s.Store); s.isYAML() {
		if s, err = s.followRecipe(ctx); err != nil {
			return nil, err
		}
	}
	t := &Tree{Options: s.Options, origin: s, listing: &Listing{containers: new(tree.Containers)}, catalog: &catalog{Contents: tree.NewContents()}, withheld: map[string]bool{}}
	if err = s.openTree(ctx, t); err == nil {
		err = list(ctx, t)
	}
	err = cmp.Or(t.closeFiles(), t.firstOutage(), err) // What went missing may have caused other errors.
	if err == nil {
		return t.listing, nil
	}
	if t.listing.root.Tree != nil {
		_ = t.listing.Close() // It was only read.
	}
	return nil, inFile(s.name(), err)
}
