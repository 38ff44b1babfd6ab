package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Find lists the shards at the paths, in any of the forms that Open takes, and reads none of them.
// A shard is listed once however often it is named, and gets its entry from the manifest beside it.
//
// Find goes on past a path that fails or has no shard, and returns a Catalog in any case.
// The error is a [problem.List].
func Find(ctx context.Context, options Options, paths ...string) (*Catalog, error) {
	options.Store = store.OrDefault(options.Store)
	paths, err := concealAll(&options, paths)
	f := finder{
		Catalog: &Catalog{files: options.Store, folders: map[string]*Manifest{}},
		options: options, manifests: map[string]*Manifest{}, byPath: map[string]*Shard{}, listings: map[string]map[string]fs.FileInfo{},
	}
	if err == nil && options.Manifest != "" {
		f.given, err = readManifestAt(ctx, options.Store, options.Manifest)
	}
	if err != nil {
		return f.Catalog, problem.Of(err)
	}
	var errs problem.List
	for _, path := range paths {
		if err := f.addPath(ctx, path); err != nil {
			errs = append(errs, problem.InFile(path, err))
		}
	}
	if existing := f.Splits(); options.Split != "" && len(existing) > 0 {
		if !slices.Contains(existing, options.Split) {
			errs = append(errs, problem.Of(splits.NotFound(human.List(paths), options.Split, existing))...)
		}
		f.Shards = slices.DeleteFunc(f.Shards, func(s *Shard) bool { return s.Split != options.Split })
	}
	slices.Sort(f.Unlisted)
	f.Unlisted = slices.Compact(f.Unlisted)
	return f.Catalog, errs.Err()
}

// concealAll moves the secrets of the paths and of options.Manifest into options.Store, and returns the paths without them.
func concealAll(options *Options, paths []string) ([]string, error) {
	public, given := make([]string, len(paths)), map[string]string{}
	for i, path := range paths {
		options.Store, public[i] = fileio.Conceal(options.Store, path)
		if other, seen := given[public[i]]; seen && other != path { // They would be taken for one shard.
			return nil, problem.Optionf("%s is given with two different queries or users: give each in a call of its own", public[i])
		}
		given[public[i]] = path
	}
	options.Store, options.Manifest = fileio.Conceal(options.Store, options.Manifest)
	return public, nil
}

// ErrPending means that a set is half published.
var ErrPending = errors.New("this data set is being published, or its writer was stopped: wait for it, or run that command again")

func noShards(ignored []string) error {
	if len(ignored) == 0 {
		return setfile.ErrNoShards
	}
	names := make([]string, len(ignored))
	for i, path := range ignored {
		names[i] = address.Base(path)
	}
	return fmt.Errorf("%w, only %s; give a shard with an unusual name as a file or a glob", setfile.ErrNoShards, human.List(names))
}

type finder struct {
	*Catalog
	options   Options
	given     *Manifest            // That of options.Manifest.
	manifests map[string]*Manifest // By folder; nil where there is none.
	byPath    map[string]*Shard
	listings  map[string]map[string]fs.FileInfo // Those that statAndList made, by folder.
}

func isManifestName(name string) bool { return name == setfile.Manifest || name == setfile.TFDSInfo }

// describes reports whether path is a manifest or another file that describes a set. Such a
// path means the whole set, because data/* in a shell and commit hooks pass these files too.
func (f *finder) describes(ctx context.Context, path string) bool {
	name := address.Base(path)
	if !slices.Contains(descriptionNames, name) || isManifestName(name) {
		return isManifestName(name)
	}
	manifest, err := f.manifestIn(ctx, address.Dir(path))
	return manifest != nil || err != nil
}

// addPath tries the literal path before any pattern, since a real name may hold @ or [.
func (f *finder) addPath(ctx context.Context, path string) error {
	info, err := f.statAndList(ctx, path)
	switch {
	case err == nil && f.describes(ctx, path):
		return f.addFolder(ctx, address.Dir(path))
	case err == nil && address.Base(address.Dir(path)) == setfile.IndexFolder && f.describes(ctx, address.Dir(path)):
		return f.addFolder(ctx, address.Dir(address.Dir(path)))
	case err == nil && info.IsDir():
		return f.addFolder(ctx, path)
	case err == nil:
		return f.addFiles(ctx, map[string]fs.FileInfo{path: info})
	}
	members, statErr := f.statAll(ctx, expandAt(path))
	switch {
	case statErr != nil:
		return statErr
	case len(members) > 0:
		return f.addFiles(ctx, members)
	case isGlob(path):
		return f.addGlob(ctx, path)
	case address.IsURL(path) && errors.Is(err, fs.ErrNotExist): // A server that lists nothing denies that a folder exists.
		if _, missing := f.files.Stat(ctx, address.Join(path, setfile.Manifest)); missing == nil {
			return f.addFolder(ctx, path)
		}
	}
	return err
}

// statAndList is Stat. It lists a URL meanwhile, in case that is a folder, which saves a round trip.
func (f *finder) statAndList(ctx context.Context, path string) (fs.FileInfo, error) {
	var listing sync.WaitGroup
	defer listing.Wait()
	if address.IsURL(path) {
		listing.Go(func() {
			folder := address.Join(path)
			f.listings[folder], _ = setfile.List(ctx, f.files, folder) // listOrAsk meets an error again.
		})
	}
	return f.files.Stat(ctx, path)
}

// statAll gives nil for a file that is missing.
func (f *finder) statAll(ctx context.Context, paths []string) (map[string]fs.FileInfo, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var mutex sync.Mutex
	found := map[string]fs.FileInfo{}
	return found, fileio.Each(ctx, paths[0], len(paths), func(i int) error {
		info, err := f.files.Stat(ctx, paths[i])
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		found[paths[i]] = info
		return nil
	})
}

// listOrAsk lists a folder or, where a store cannot, looks for the shards that its manifest names.
func (f *finder) listOrAsk(ctx context.Context, folder string) (map[string]fs.FileInfo, error) {
	if entries := f.listings[folder]; entries != nil {
		return entries, nil
	}
	entries, unlistable := setfile.List(ctx, f.files, folder)
	if !errors.Is(unlistable, errors.ErrUnsupported) {
		return entries, unlistable
	}
	manifest, err := f.manifestIn(ctx, folder)
	if manifest == nil {
		return nil, cmp.Or(err, unlistable)
	}
	var paths []string
	for _, name := range manifest.Names() {
		paths = append(paths, address.Join(folder, name))
	}
	found, err := f.statAll(ctx, paths)
	entries = map[string]fs.FileInfo{}
	for path, info := range found {
		entries[address.Base(path)] = info
	}
	return entries, err
}

// addGlob also adds the missing shards that the pattern would have matched.
func (f *finder) addGlob(ctx context.Context, pattern string) error {
	matches, err := glob(ctx, f.files, pattern)
	if err != nil {
		return err
	}
	maps.DeleteFunc(matches, func(path string, info fs.FileInfo) bool { return info.IsDir() || f.describes(ctx, path) })
	if len(matches) == 0 {
		return errors.New("no file matches this pattern")
	}
	byFolder := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(matches)) {
		byFolder[address.Dir(path)] = append(byFolder[address.Dir(path)], address.Base(path))
	}
	for folder, names := range byFolder {
		manifest, err := f.manifestIn(ctx, folder)
		if err != nil {
			return err
		}
		expected := manifest.Names()
		if manifest == nil {
			expected, _ = seriesGaps(names, address.Base(pattern))
		}
		for _, name := range expected {
			path := address.Join(folder, name)
			if match, _ := filepath.Match(address.Base(pattern), name); match && matches[path] == nil {
				matches[path] = nil
			}
		}
	}
	return f.addFiles(ctx, matches)
}

func (f *finder) addFiles(ctx context.Context, files map[string]fs.FileInfo) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		manifest, err := f.manifestIn(ctx, address.Dir(path))
		if err != nil {
			return err
		}
		shard := f.add(path, files[path], manifest)
		if shard.Entry == nil && shard.Err == nil && (f.given != nil || manifest.globsWith(address.Base(path))) {
			f.Unlisted = append(f.Unlisted, path)
		}
	}
	return nil
}

// addFolder lists before it reads the manifest. If the set is replaced in
// between, the shards then fail with store.ErrChanged, so old and new are never mixed.
func (f *finder) addFolder(ctx context.Context, folder string) error {
	folder = address.Join(folder)
	if _, added := f.folders[folder]; added {
		return nil
	}
	entries, err := f.listOrAsk(ctx, folder)
	if err != nil {
		return err
	}
	manifest, err := f.manifestIn(ctx, folder)
	if err != nil {
		return err
	}
	var names []string
	ignoredBefore := len(f.Ignored)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		_, entry := manifest.Lookup(name)
		switch {
		case entry != nil || (manifest != nil || f.options.NoManifest) && slices.Contains(descriptionNames, name):
		case entries[name].IsDir() || !setfile.IsShard(name):
			f.Ignored = append(f.Ignored, address.Join(folder, name))
		case manifest != nil:
			f.Unlisted = append(f.Unlisted, address.Join(folder, name))
		default:
			names = append(names, name)
		}
	}
	missing, strays := seriesGaps(names, "*")
	names = append(names, missing...)
	slices.Sort(names)
	if names = append(names, manifest.Names()...); len(names) == 0 {
		return noShards(f.Ignored[ignoredBefore:])
	}
	f.folders[folder] = manifest
	for _, name := range names {
		shard := f.add(address.Join(folder, name), entries[name], manifest)
		if reason, stray := strays[name]; stray {
			shard.Err = problem.InFile(shard.Path, errors.New(reason))
		}
	}
	return nil
}

// add adds one shard. Its info is nil if its file is missing.
func (f *finder) add(path string, info fs.FileInfo, manifest *Manifest) *Shard {
	cleaned := address.Join(path)
	if known := f.byPath[cleaned]; known != nil {
		return known
	}
	shard := &Shard{Path: path, options: f.options}
	f.byPath[cleaned] = shard
	if shard.Split, shard.Entry = manifest.Lookup(address.Base(path)); shard.Entry != nil {
		shard.Manifest = manifest
	} else {
		shard.Split = splitOf(path)
	}
	shard.setInfo(info)
	f.Shards = append(f.Shards, shard)
	return shard
}

func (f *finder) manifestIn(ctx context.Context, folder string) (*Manifest, error) {
	manifest, known := f.manifests[folder]
	if known {
		return manifest, nil
	}
	if _, err := f.files.Stat(ctx, address.Join(folder, setfile.Pending)); err == nil {
		return nil, problem.InFile(folder, ErrPending)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if manifest = f.given; manifest == nil && !f.options.NoManifest {
		var err error
		if manifest, err = readAnyManifest(ctx, f.files, folder, f.listings[folder]); err != nil {
			return nil, err
		}
	}
	f.manifests[folder] = manifest
	return manifest, nil
}
