package shard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Find lists the shards at path, in any of the forms that Open takes, and reads
// none of them. A shard that is named alone or by a glob still gets its entry
// from the manifest beside it. Finding no shard is an error.
func Find(ctx context.Context, path string, options Options) (*Catalog, error) {
	options.Store = store.OrDefault(options.Store)
	finder := finder{options: options, manifests: map[string]*Manifest{}}
	if err := finder.addPath(ctx, path); err != nil {
		return nil, problem.InFile(path, err)
	}
	catalog := &finder.Catalog
	if len(catalog.Shards) == 0 {
		return nil, problem.InFile(path, noShards(catalog.Ignored))
	}
	if existing := catalog.Splits(); options.Split != "" {
		if !slices.Contains(existing, options.Split) {
			return nil, splits.NotFound(path, options.Split, existing)
		}
		catalog.Shards = slices.DeleteFunc(catalog.Shards, func(s *Shard) bool { return s.Split != options.Split })
	}
	for i, shard := range catalog.Shards {
		shard.number = i
	}
	return catalog, nil
}

// ErrNoShards means that a folder holds no file that is named like a shard.
var ErrNoShards = errors.New("no shards here")

func noShards(ignored []string) error {
	if len(ignored) == 0 {
		return ErrNoShards
	}
	names := make([]string, len(ignored))
	for i, path := range ignored {
		names[i] = store.Base(path)
	}
	return fmt.Errorf("%w, only %s; give a shard with an unusual name as a file or a glob", ErrNoShards, human.List(names))
}

type finder struct {
	Catalog
	options   Options
	manifests map[string]*Manifest // By folder; nil where there is none.
}

// addPath tries path as it stands first, since a real name may hold @ or [.
func (f *finder) addPath(ctx context.Context, path string) error {
	info, err := f.options.Store.Stat(ctx, path)
	switch {
	case err == nil && info.IsDir():
		return f.addFolder(ctx, path)
	case err == nil && info.Name() == ManifestName:
		return f.addFolder(ctx, store.Dir(path))
	case err == nil:
		return f.addFiles(ctx, map[string]fs.FileInfo{path: info})
	}
	files := map[string]fs.FileInfo{}
	for _, member := range expandAt(path) {
		if files[member], err = f.options.Store.Stat(ctx, member); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(files) == 0 && isGlob(path) {
		if files, err = glob(ctx, f.options.Store, path); err != nil {
			return err
		}
		maps.DeleteFunc(files, func(_ string, info fs.FileInfo) bool { return info.IsDir() || info.Name() == ManifestName })
		err = errors.New("no file matches this pattern")
	}
	if len(files) == 0 {
		return err
	}
	return f.addFiles(ctx, files)
}

func (f *finder) addFiles(ctx context.Context, files map[string]fs.FileInfo) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		manifest, err := f.manifestIn(ctx, store.Dir(path))
		if err != nil {
			return err
		}
		f.add(path, files[path], manifest)
	}
	return nil
}

// addFolder lists before it reads the manifest. If the set is replaced in
// between, the shards then fail with ErrChanged and cannot pass for the old set's.
func (f *finder) addFolder(ctx context.Context, folder string) error {
	entries, err := list(ctx, f.options.Store, folder)
	if err != nil {
		return err
	}
	manifest, err := f.manifestIn(ctx, folder)
	if err != nil {
		return err
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		_, entry := manifest.lookUp(name)
		switch {
		case entry != nil || manifest != nil && (name == ManifestName || name == indexFolder):
		case entries[name].IsDir() || !isShardName(name):
			f.Ignored = append(f.Ignored, store.Join(folder, name))
		case manifest != nil:
			f.Unlisted = append(f.Unlisted, store.Join(folder, name))
		default:
			names = append(names, name)
		}
	}
	missing, strays := seriesGaps(names)
	names = append(names, missing...)
	slices.Sort(names)
	for _, entry := range manifest.entries() {
		names = append(names, entry.Name)
	}
	for _, name := range names {
		shard := f.add(store.Join(folder, name), entries[name], manifest)
		if reason, stray := strays[name]; stray {
			shard.Err = problem.InFile(shard.Path, errors.New(reason))
		}
	}
	return nil
}

// add takes in one shard, whose info is nil if its file is missing.
func (f *finder) add(path string, info fs.FileInfo, manifest *Manifest) *Shard {
	shard := &Shard{Path: path, options: f.options}
	if shard.Split, shard.Entry = manifest.lookUp(store.Base(path)); shard.Entry != nil {
		shard.Manifest = manifest
	} else {
		shard.Split = splitOf(path)
	}
	shard.found(info)
	f.Shards = append(f.Shards, shard)
	return shard
}

func (f *finder) manifestIn(ctx context.Context, folder string) (*Manifest, error) {
	manifest, known := f.manifests[folder]
	if known {
		return manifest, nil
	}
	if _, err := f.options.Store.Stat(ctx, store.Join(folder, pendingName)); err == nil {
		return nil, problem.InFile(folder, ErrPending)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	manifest, err := readManifest(ctx, f.options.Store, folder)
	f.manifests[folder] = manifest
	return manifest, err
}

func list(ctx context.Context, files store.Store, folder string) (map[string]fs.FileInfo, error) {
	entries := map[string]fs.FileInfo{}
	for entry, err := range files.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		entries[entry.Name()] = entry
	}
	return entries, nil
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// glob returns the matches of a pattern. As in a shell, a wildcard does not match a leading dot.
func glob(ctx context.Context, files store.Store, pattern string) (map[string]fs.FileInfo, error) {
	parent, last := store.Dir(pattern), store.Base(pattern)
	folders := map[string]fs.FileInfo{}
	info, err := files.Stat(ctx, parent)
	if folders[parent] = info; err != nil && isGlob(parent) {
		folders, err = glob(ctx, files, parent)
	}
	if err != nil {
		return nil, err
	}
	matches := map[string]fs.FileInfo{}
	for folder, info := range folders {
		if !info.IsDir() {
			continue
		}
		entries, err := list(ctx, files, folder)
		if err != nil {
			return nil, err
		}
		for name, entry := range entries {
			match, err := filepath.Match(last, name)
			if err != nil {
				return nil, problem.Optionf("%q: %w", last, err)
			}
			if match && (name[0] != '.' || last[0] == '.') {
				matches[store.Join(folder, name)] = entry
			}
		}
	}
	return matches, nil
}
