// Package witness notes which files a piece of work has read, so that a later run can tell
// that they are unchanged without reading them.
package witness

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

// Versions has the version of each file by its path. The empty version matches none.
type Versions map[string]string

// Store notes the version of each file that is opened through it.
type Store struct {
	store.Store
	mutex sync.Mutex
	seen  Versions
}

// Watch returns a Store that reads from files.
func Watch(files store.Store) *Store { return &Store{Store: store.OrDefault(files), seen: Versions{}} }

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, path string) (store.File, error) {
	file, err := s.Store.Open(ctx, path)
	s.note(path, file, err)
	return file, err
}

// Reopen is for store.Reopen.
func (s *Store) Reopen(ctx context.Context, path string, found store.Stamp) (store.File, error) {
	file, err := store.Reopen(ctx, s.Store, path, found)
	s.note(path, file, err)
	return file, err
}

func (s *Store) note(path string, file store.File, err error) {
	version := ""
	if err == nil {
		version = versionOf(file.Stat())
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if earlier, again := s.seen[path]; again && earlier != version {
		version = ""
	}
	s.seen[path] = version
}

// Seen returns the files that were opened. No Open may be under way.
func (s *Store) Seen() Versions { return s.seen }

// Hold reports whether each file is known to have its version still.
func (v Versions) Hold(ctx context.Context, files store.Store) bool {
	paths := slices.Sorted(maps.Keys(v))
	return len(paths) == 0 || fileio.Each(ctx, paths[0], len(paths), func(i int) error {
		if was := v[paths[i]]; was == "" || was != versionOf(store.OrDefault(files).Stat(ctx, paths[i])) {
			return store.ErrChanged
		}
		return nil
	}) == nil
}

// versionOf returns what differs between any two contents of a path, or "" if the store has no such thing.
// A size and a modification time would not do, since cp -p, rsync and tar set that time.
func versionOf(info fs.FileInfo, err error) string {
	if err != nil {
		return ""
	} else if stamp, ok := info.Sys().(store.Stamp); ok {
		return strings.Trim(stamp.Version, `"`) // An ETag has quotes even if it is empty.
	}
	return localVersion(info)
}
