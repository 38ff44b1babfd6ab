package shard

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"sync"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/handles"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

// Shard is one record file.
type Shard struct {
	Path  string
	Split string
	Size  int64
	// Manifest and Entry are what was stored about it, or nil.
	Manifest *Manifest
	Entry    *Entry
	// Err is set where the file is missing, or its size or name is wrong.
	Err error

	options Options
	stamp   store.Stamp
	// signedPath is the path as another process sent it, with any token.
	signedPath string

	mutex sync.Mutex
	index *index
}

// setInfo records what Stat gave for the shard's file. Nil means that it is missing.
func (s *Shard) setInfo(info fs.FileInfo) {
	switch {
	case info == nil && s.Entry != nil:
		s.Err = problem.InFilef(s.Path, "the manifest lists this shard: %w", fs.ErrNotExist)
	case info == nil:
		s.Err = problem.InFilef(s.Path, "its series has a gap here: %w", fs.ErrNotExist)
	case info.Mode()&fs.ModeSymlink != 0:
		s.Err = problem.InFilef(s.Path, "the link is broken: %w", fs.ErrNotExist)
	case !info.Mode().IsRegular():
		s.Err = problem.InFilef(s.Path, "not a regular file")
	default:
		s.Size, s.stamp = info.Size(), store.StampOf(info)
		if s.Entry != nil && s.Manifest.TFDS {
			s.Entry.Bytes = s.Size
		}
		if s.Entry != nil && s.Entry.Bytes != s.Size {
			s.Err = problem.InFilef(s.Path, "it has %s, and the manifest says %s", human.Count(s.Size, "byte"), human.Number(s.Entry.Bytes))
		}
	}
}

// Store returns the store that holds the shard.
func (s *Shard) Store() store.Store { return s.options.Store }

// Readable reports whether there is a file to read, even if Err is set.
func (s *Shard) Readable() bool { return s.Err == nil || s.Size > 0 }

// Open opens the shard's file. If that was replaced since it was found, Open or else a read fails with store.ErrChanged.
// It can be read while ctx lasts. All readers of a local shard share one descriptor.
func (s *Shard) Open(ctx context.Context) (store.File, error) {
	if address.IsURL(s.Path) { // Opening is free, and each reader needs its own read-ahead.
		return shardFile{s}.Open(ctx)
	}
	return handles.Open(ctx, shardFile{s})
}

// shardFile opens a shard's file without sharing it.
type shardFile struct{ *Shard }

func (s shardFile) Open(ctx context.Context) (store.File, error) {
	if !s.Readable() {
		return nil, s.Err
	}
	file, err := store.Reopen(ctx, s.options.Store, s.Path, s.stamp)
	if err != nil {
		return nil, problem.InFile(s.Path, err)
	}
	return file, nil
}

// Compare returns an error unless the manifest, if there is one, describes a shard of these records.
func (s *Shard) Compare(records int64, checksum uint64) error {
	if err := s.compareCount(records); err != nil {
		return err
	}
	if s.Entry != nil && !s.Manifest.TFDS && setfile.Checksum(checksum) != s.Entry.Checksum {
		return problem.InFilef(s.Path, "its records are sound, but not those that the manifest describes: the shard was swapped or replaced")
	}
	return nil
}

func (s *Shard) compareCount(records int64) error {
	if s.Entry != nil && records != s.Entry.Records {
		return problem.InFilef(s.Path, "it ends after %s, and the manifest says %s", human.Count(records, "record"), human.Number(s.Entry.Records))
	}
	return nil
}

// Len returns the number of records. A shard with no manifest is scanned, once.
func (s *Shard) Len(ctx context.Context) (int64, error) {
	if s.Entry != nil {
		return s.Entry.Records, nil
	}
	index, err := s.loadIndex(ctx)
	if err != nil {
		return 0, err
	}
	return index.records, nil
}

// Seekable reports whether a record can be read without all those before it.
// That holds for plain shards, and for the gzip and snappy shards that tfshard writes.
func (s *Shard) Seekable(ctx context.Context) (bool, error) {
	index, err := s.loadIndex(ctx)
	return err == nil && index.seekable(), err
}

// Compression returns the shard's compression, which it finds from the first bytes.
func (s *Shard) Compression(ctx context.Context) (record.Compression, error) {
	var cursor Cursor
	defer cursor.Close()
	err := cursor.Start(ctx, s)
	if err == nil {
		err = cursor.Skip()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cursor.Compression(), err
}

// Verify reads the shard that the entry describes in a folder, and returns it if it is whole and has those records.
func (e *Entry) Verify(ctx context.Context, files store.Store, folder string) (*Shard, error) {
	s := &Shard{Path: address.Join(folder, e.Name), Manifest: new(Manifest), Entry: e, options: Options{Store: files, MaxRecordSize: math.MaxInt64}}
	info, err := files.Stat(ctx, s.Path)
	if err != nil {
		return nil, err
	}
	s.setInfo(info)
	if s.Err != nil {
		return nil, s.Err
	}
	var cursor Cursor
	defer cursor.Close()
	for err = cursor.Start(ctx, s); err == nil; {
		err = cursor.Check()
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return s, nil
}
