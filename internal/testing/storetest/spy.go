// Package storetest has stores for tests.
package storetest

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"sync/atomic"

	"github.com/tfshard/tfshard/store"
)

// Spy is a store, watched. The zero value is ready.
type Spy struct {
	// Store does the work. The default is the local disk.
	Store store.Store
	// Fail, if set, is asked before each operation, by the method's name. An error takes the operation's place.
	Fail func(operation, path string) error

	OpenFiles, BytesRead atomic.Int64
}

func (s *Spy) disk() store.Store { return store.OrDefault(s.Store) }

func (s *Spy) do(operation, path string, work func() error) error {
	if s.Fail != nil {
		if err := s.Fail(operation, path); err != nil {
			return &fs.PathError{Op: operation, Path: path, Err: err}
		}
	}
	return work()
}

// Open implements store.Store.
func (s *Spy) Open(ctx context.Context, path string) (store.File, error) {
	file := &spyReader{spy: s, path: path}
	if err := s.do("Open", path, func() (err error) { file.File, err = s.disk().Open(ctx, path); return err }); err != nil {
		return nil, err
	}
	s.OpenFiles.Add(1)
	return file, nil
}

// Create implements store.Store.
func (s *Spy) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	file := &spyWriter{spy: s, path: path}
	if err := s.do("Create", path, func() (err error) { file.file, err = s.disk().Create(ctx, path); return err }); err != nil {
		return nil, err
	}
	s.OpenFiles.Add(1)
	return file, nil
}

// Stat implements store.Store.
func (s *Spy) Stat(ctx context.Context, path string) (info fs.FileInfo, err error) {
	err = s.do("Stat", path, func() error { info, err = s.disk().Stat(ctx, path); return err })
	return info, err
}

// List implements store.Store.
func (s *Spy) List(ctx context.Context, folder string) iter.Seq2[fs.FileInfo, error] {
	return func(yield func(fs.FileInfo, error) bool) {
		if err := s.do("List", folder, func() error { s.disk().List(ctx, folder)(yield); return nil }); err != nil {
			yield(nil, err)
		}
	}
}

// MakeFolder implements store.Store.
func (s *Spy) MakeFolder(ctx context.Context, path string) error {
	return s.do("MakeFolder", path, func() error { return s.disk().MakeFolder(ctx, path) })
}

// Rename implements store.Store.
func (s *Spy) Rename(ctx context.Context, from, to string) error {
	return s.do("Rename", to, func() error { return s.disk().Rename(ctx, from, to) })
}

// Remove implements store.Store.
func (s *Spy) Remove(ctx context.Context, path string) error {
	return s.do("Remove", path, func() error { return s.disk().Remove(ctx, path) })
}

// SyncFolder implements store.Store.
func (s *Spy) SyncFolder(ctx context.Context, folder string) error {
	return s.do("SyncFolder", folder, func() error { return s.disk().SyncFolder(ctx, folder) })
}

// Lock implements store.Store.
func (s *Spy) Lock(ctx context.Context, path string) (unlock func(), err error) {
	err = s.do("Lock", path, func() error { unlock, err = s.disk().Lock(ctx, path); return err })
	return unlock, err
}

type spyReader struct {
	store.File
	spy  *Spy
	path string
}

func (f *spyReader) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.spy.do("ReadAt", f.path, func() error { n, err = f.File.ReadAt(p, offset); return err })
	f.spy.BytesRead.Add(int64(n))
	return n, err
}

func (f *spyReader) Close() error {
	f.spy.OpenFiles.Add(-1)
	return f.File.Close()
}

type spyWriter struct {
	file io.WriteCloser
	spy  *Spy
	path string
}

func (f *spyWriter) Write(p []byte) (n int, err error) {
	err = f.spy.do("Write", f.path, func() error { n, err = f.file.Write(p); return err })
	return n, err
}

func (f *spyWriter) Close() error {
	f.spy.OpenFiles.Add(-1)
	err := f.spy.do("Close", f.path, f.file.Close)
	if _, inMemory := f.file.(*memoryWriter); err != nil && !inMemory { // There, a failed Close must leave the file unsynced.
		_ = f.file.Close()
	}
	return err
}
