package storetest

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

// Memory is a store that keeps only the promises of store.Store, so that a crash
// can take all else. Its paths are relative. The zero value is an empty disk.
type Memory struct {
	mutex   sync.Mutex
	root    node
	journal []*change // Of every name, from the empty disk on.
	locks   map[string]bool
}

// NewMemory returns a disk that holds the files in a folder, durably.
func NewMemory(t testing.TB, folder string, files map[string][]byte) *Memory {
	disk := new(Memory)
	for name, content := range files {
		path := address.Join(folder, name)
		require.NoError(t, disk.MakeFolder(t.Context(), address.Dir(path)))
		require.NoError(t, fileio.WriteFile(t.Context(), disk, path, content))
	}
	for _, c := range disk.journal {
		c.durable = true
	}
	return disk
}

// node is a file, or a folder.
type node struct {
	isFile   bool
	entries  map[string]*node
	content  []byte
	synced   bool
	modified time.Time
}

// change takes a name from one folder, gives one in another, or does both in one step.
type change struct {
	from, to         *node
	fromName, toName string
	node             *node
	durable          bool
}

func (c *change) apply() {
	if c.from != nil && c.from.entries[c.fromName] == c.node {
		delete(c.from.entries, c.fromName)
	}
	if c.to != nil {
		if c.to.entries == nil {
			c.to.entries = map[string]*node{}
		}
		c.to.entries[c.toName] = c.node
	}
}

func (m *Memory) record(c change) {
	c.apply()
	m.journal = append(m.journal, &c)
}

func names(path string) []string {
	if path = filepath.ToSlash(filepath.Clean(path)); path == "." {
		return nil
	}
	return strings.Split(path, "/")
}

func (m *Memory) find(path string) (*node, error) {
	found := &m.root
	for _, name := range names(path) {
		if found = found.entries[name]; found == nil {
			return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
		}
	}
	return found, nil
}

// with runs work on the node at path, with the store locked.
func (m *Memory) with(path string, work func(*node) error) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	found, err := m.find(path)
	if err != nil {
		return err
	}
	return work(found)
}

// Open implements store.Store.
func (m *Memory) Open(_ context.Context, path string) (file store.File, err error) {
	err = m.with(path, func(n *node) error {
		file = memoryReader{bytes.NewReader(n.content), memoryInfo{address.Base(path), *n}}
		return nil
	})
	return file, err
}

// Stat implements store.Store.
func (m *Memory) Stat(_ context.Context, path string) (info fs.FileInfo, err error) {
	err = m.with(path, func(n *node) error { info = memoryInfo{address.Base(path), *n}; return nil })
	return info, err
}

// List implements store.Store.
func (m *Memory) List(_ context.Context, folder string) iter.Seq2[fs.FileInfo, error] {
	return func(yield func(fs.FileInfo, error) bool) {
		var infos []fs.FileInfo
		err := m.with(folder, func(n *node) error {
			for _, name := range slices.Sorted(maps.Keys(n.entries)) {
				infos = append(infos, memoryInfo{name, *n.entries[name]})
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
		for i := 0; i < len(infos) && yield(infos[i], nil); {
			i++
		}
	}
}

var clock atomic.Int64

// Create implements store.Store.
func (m *Memory) Create(_ context.Context, path string) (io.WriteCloser, error) {
	file := &node{isFile: true, modified: time.Now().Add(time.Duration(clock.Add(1)))}
	return &memoryWriter{m, file}, m.with(address.Dir(path), func(folder *node) error {
		m.record(change{to: folder, toName: address.Base(path), node: file})
		return nil
	})
}

// MakeFolder implements store.Store.
func (m *Memory) MakeFolder(_ context.Context, path string) error {
	return m.with(".", func(folder *node) error {
		for _, name := range names(path) {
			if folder.entries[name] == nil {
				m.record(change{to: folder, toName: name, node: new(node)})
			}
			folder = folder.entries[name]
		}
		return nil
	})
}

// Rename implements store.Store.
func (m *Memory) Rename(_ context.Context, from, to string) error {
	return m.with(from, func(moved *node) error {
		source, _ := m.find(address.Dir(from))
		target, err := m.find(address.Dir(to))
		if err == nil {
			m.record(change{from: source, fromName: address.Base(from), to: target, toName: address.Base(to), node: moved})
		}
		return err
	})
}

// Remove implements store.Store.
func (m *Memory) Remove(_ context.Context, path string) error {
	return m.with(path, func(removed *node) error {
		if len(removed.entries) > 0 {
			return &fs.PathError{Op: "remove", Path: path, Err: syscall.ENOTEMPTY}
		}
		folder, _ := m.find(address.Dir(path))
		m.record(change{from: folder, fromName: address.Base(path), node: removed})
		return nil
	})
}

// SyncFolder implements store.Store. A rename is durable once the folder that it leads to is synced.
func (m *Memory) SyncFolder(_ context.Context, path string) error {
	return m.with(path, func(folder *node) error {
		for _, c := range m.journal {
			c.durable = c.durable || c.to == folder || c.to == nil && c.from == folder
		}
		return nil
	})
}

// Lock implements store.Store.
func (m *Memory) Lock(_ context.Context, path string) (func(), error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.locks[path] {
		return nil, store.ErrLocked
	} else if m.locks == nil {
		m.locks = map[string]bool{}
	}
	m.locks[path] = true
	return func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		delete(m.locks, path)
	}, nil
}

type memoryReader struct {
	*bytes.Reader
	info memoryInfo
}

func (r memoryReader) Stat() (fs.FileInfo, error) { return r.info, nil }
func (r memoryReader) Close() error               { return nil }

type memoryWriter struct {
	store *Memory
	file  *node
}

func (w *memoryWriter) Write(p []byte) (int, error) {
	return len(p), w.store.with(".", func(*node) error { w.file.content = append(w.file.content, p...); return nil })
}

func (w *memoryWriter) Close() error {
	return w.store.with(".", func(*node) error { w.file.synced = true; return nil })
}

type memoryInfo struct {
	name string
	node node
}

func (i memoryInfo) Name() string       { return i.name }
func (i memoryInfo) Size() int64        { return int64(len(i.node.content)) }
func (i memoryInfo) ModTime() time.Time { return i.node.modified }
func (i memoryInfo) IsDir() bool        { return !i.node.isFile }
func (i memoryInfo) Sys() any           { return nil }

func (i memoryInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir | 0o755
	}
	return 0o644
}
