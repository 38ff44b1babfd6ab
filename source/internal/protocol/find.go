package protocol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// Find returns the path and size of the one file that the database's templates give for the id.
func (f *File) Find(ctx context.Context) (path string, size int64, err error) {
	templates := f.entry.registry.templates[f.Database]
	if len(templates) == 0 {
		return "", 0, fmt.Errorf("there is no path for %s under Databases", f.Database)
	}
	var tried, paths []string
	for _, template := range templates {
		matches, err := f.match(ctx, filepath.ToSlash(template))
		if err != nil {
			return "", 0, err
		}
		tried = append(tried, f.fill(template))
		for _, match := range matches {
			if !slices.Contains(paths, match.Name) {
				paths, size = append(paths, match.Name), match.Size
			}
		}
	}
	if len(paths) == 0 {
		return "", 0, fmt.Errorf("there is no file for %s at %s", f.URI, human.List(tried))
	} else if len(paths) > 1 {
		return "", 0, fmt.Errorf("there are several files for %s: %s", f.URI, human.List(paths))
	}
	return paths[0], size, nil
}

// literal escapes what a glob would act on, but for stars.
var literal = strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`, "{", `\{`)

func (f *File) match(ctx context.Context, template string) (matches []tree.File, err error) {
	r := f.entry.registry
	star := strings.IndexByte(template, '*')
	if star < 0 {
		return r.stat(ctx, f.fill(template))
	}
	cut := strings.LastIndexByte(template[:star], '/') + 1
	folder, below := cmp.Or(f.fill(template[:cut]), "."), template[cut:]
	index, err := r.indexOf(ctx, folder)
	if err != nil {
		return nil, err
	}
	pattern := norm.NFC.String(literal.Replace(f.fill(below)))
	for _, file := range index.candidates(norm.NFC.String(f.fill(fixedPart(below)))) {
		if doublestar.MatchUnvalidated(pattern, norm.NFC.String(file.Name)) {
			matches = append(matches, tree.File{Name: address.Join(folder, file.Name), Size: file.Size})
		}
	}
	return matches, nil
}

// stat tries a path as it is typed, and then with its accents composed either way.
func (r *Registry) stat(ctx context.Context, path string) ([]tree.File, error) {
	for _, spelling := range []string{path, norm.NFC.String(path), norm.NFD.String(path)} {
		if info, err := r.store.Stat(ctx, spelling); err == nil {
			return []tree.File{{Name: spelling, Size: info.Size()}}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, nil
}

// fixedPart returns the part of a template to look up in the index: from the start of the name that holds the id, up to a star.
func fixedPart(template string) string {
	before, _, _ := strings.Cut(template, "{uri}")
	text, _, _ := strings.Cut(template[strings.LastIndexByte(before, '/')+1:], "*")
	return text
}

// index lists each file of a folder under every tail of its path, so that a
// template with stars costs one walk for all ids and not one for each.
type index []tail

type tail struct {
	text string
	file *tree.File
}

func (r *Registry) indexOf(ctx context.Context, folder string) (index, error) {
	if r.indexes[folder] != nil {
		return r.indexes[folder], nil
	}
	contents, err := tree.Folder{Store: r.store, Top: folder}.Walk(ctx, "")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	built, files := index{}, contents.Files.Slice()
	if err := contents.Files.Err(); err != nil {
		return nil, err
	}
	for i := range files {
		for text, more := norm.NFC.String(files[i].Name), true; more; _, text, more = strings.Cut(text, "/") {
			built = append(built, tail{text, &files[i]})
		}
	}
	slices.SortFunc(built, func(a, b tail) int { return cmp.Compare(a.text, b.text) })
	r.indexes[folder] = built
	return built, nil
}

func (x index) candidates(prefix string) (files []*tree.File) {
	i, _ := slices.BinarySearchFunc(x, prefix, func(t tail, prefix string) int { return cmp.Compare(t.text, prefix) })
	for ; i < len(x) && strings.HasPrefix(x[i].text, prefix); i++ {
		files = append(files, x[i].file)
	}
	return files
}
