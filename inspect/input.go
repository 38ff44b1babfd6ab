// Package inspect looks into anyone's record files, with no schema given.
//
// [Describe] sums them up and [Index] indexes them. The packages below this one
// turn them into JSON Lines (dump), image files (extract) and pictures (preview).
package inspect

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Input is the records of every split at a path, or those of one stream.
type Input struct {
	Path  string
	Files []*File // By split, and in their order within it.

	catalog shard.Catalog
}

// File is a shard or a stream.
type File struct {
	Path  string
	Split string
	// Shard is nil for a stream, which can be walked only once.
	Shard *shard.Shard
	// Compression is known from the manifest, or once a record has been read.
	Compression record.Compression

	stream  *record.Reader
	cursors *pool.FreeList[shard.Cursor] // Shared by an Input's files, since each has a large buffer.
}

// Open finds the shards at path, in any form that [shard.Open] takes, and reads none of them.
func Open(ctx context.Context, path string, options shard.Options) (*Input, error) {
	catalog, err := shard.Find(ctx, path, options)
	if err != nil {
		return nil, err
	}
	in, cursors := &Input{Path: address.Public(path), catalog: *catalog}, new(pool.FreeList[shard.Cursor])
	for _, set := range catalog.Sets() {
		for _, s := range set.Shards {
			file := &File{Path: s.Path, Split: s.Split, Shard: s, cursors: cursors}
			if s.Entry != nil {
				file.Compression = s.Entry.Compression
			}
			in.Files = append(in.Files, file)
		}
	}
	return in, nil
}

// Stream returns the records that source yields, in any compression. Messages call it by name.
func Stream(name string, source io.Reader, options record.ReaderOptions) *Input {
	return &Input{Path: name, Files: []*File{{Path: name, Split: "default", stream: record.NewReader(source, options)}}}
}

// Err lists the shards that are known to be missing or bad without reading them.
func (in *Input) Err() error { return in.catalog.Err() }

// Splits returns the names of the splits, sorted.
func (in *Input) Splits() (names []string) {
	for _, file := range in.Files {
		names = append(names, file.Split)
	}
	return slices.Compact(names)
}

// Manifest returns what is stored about the file's data set, which may be nothing.
func (f *File) Manifest() *shard.Manifest {
	if f.Shard == nil || f.Shard.Manifest == nil {
		return new(shard.Manifest)
	}
	return f.Shard.Manifest
}

// Record is a payload and its place. The payload is valid until its visitor returns.
type Record struct {
	File    *File
	Place   record.Position
	Payload []byte
}

// Name is the key of a record that has none.
func (r Record) Name() string {
	return store.Base(r.File.Path) + ":" + strconv.FormatInt(r.Place.Record, 10)
}

// Problem places a cause at the record, whose key may be empty.
func (r Record) Problem(key string, cause error) *problem.Error {
	return &problem.Error{File: r.File.Path, Record: r.Place.Record, Offset: r.Place.Offset, Key: key, Err: cause}
}

// Parse reports whether the payload is an Example or a SequenceExample, and then leaves it in view.
// Other protocol buffers often parse as one, but with no typed feature to show for their bytes.
func (r Record) Parse(view *proto.View) bool {
	if view.Parse(r.Payload) != nil {
		return false
	}
	for _, value := range view.All() {
		if value.Kind() != proto.Missing {
			return true
		}
	}
	for _, steps := range view.Lists() {
		if slices.ContainsFunc(steps, func(step proto.Value) bool { return step.Kind() != proto.Missing }) {
			return true
		}
	}
	return string(r.Payload) == "\n\x00" // No features.
}

// ErrStop is what a visitor returns to end a walk without an error.
var ErrStop = errors.New("stop")

type cursor interface {
	Next() ([]byte, error)
	Skip() error
	Position() record.Position
	Compression() record.Compression
}

// Walk verifies and visits, in order, the records whose numbers are wanted, or
// all if want is nil. It returns the place at which it ended.
func (f *File) Walk(ctx context.Context, want func(n int64) bool, visit func(Record) error) (record.Position, error) {
	var records cursor = f.stream
	if f.Shard != nil {
		inShard := f.cursors.Get()
		defer f.cursors.Put(inShard)
		defer inShard.Close()
		if err := inShard.Start(ctx, f.Shard); err != nil {
			return record.Position{}, err
		}
		records = inShard
	}
	var err error
	for err == nil && (f.Shard != nil || ctx.Err() == nil) {
		r := Record{File: f, Place: records.Position()}
		if want != nil && !want(r.Place.Record) {
			err = records.Skip()
		} else if r.Payload, err = records.Next(); err == nil {
			if err = visit(r); err != nil && !errors.Is(err, ErrStop) {
				return r.Place, err
			}
		}
	}
	switch f.Compression = records.Compression(); {
	case err == nil:
		return records.Position(), ctx.Err()
	case errors.Is(err, io.EOF) || errors.Is(err, ErrStop):
		return records.Position(), nil
	}
	return records.Position(), problem.InFile(f.Path, err)
}

// Pick visits the records with the given numbers, which must rise. It reads no others where it can seek.
func (f *File) Pick(ctx context.Context, numbers []int64, visit func(Record) error) (err error) {
	const near = 1000 // Passing so many records is quicker than loading an index.
	if len(numbers) == 0 {
		return nil
	}
	if last := numbers[len(numbers)-1]; f.Shard != nil && last >= max(near, int64(len(numbers))) {
		if seekable, err := f.Shard.Seekable(ctx); err != nil {
			return err
		} else if seekable {
			return f.seek(ctx, numbers, visit)
		}
	}
	_, err = f.Walk(ctx, func(n int64) bool { return n == numbers[0] }, func(r Record) error {
		err := visit(r)
		if numbers = numbers[1:]; err == nil && len(numbers) == 0 {
			return ErrStop
		}
		return err
	})
	return err
}

// seek reads each run of neighbouring records in one go.
func (f *File) seek(ctx context.Context, numbers []int64, visit func(Record) error) (err error) {
	records := f.cursors.Get()
	defer f.cursors.Put(records)
	defer records.Close()
	for len(numbers) > 0 && err == nil {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+int64(run) {
			run++
		}
		err = records.Range(ctx, f.Shard, numbers[0], numbers[0]+int64(run))
		for numbers = numbers[run:]; run > 0 && err == nil; run-- {
			r := Record{File: f, Place: records.Position()}
			if r.Payload, err = records.Next(); err == nil {
				err = visit(r)
			}
		}
	}
	return err
}
