// Package input gives the inspecting packages one view of shards and of streams.
package input

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// Input is the records of every split at a path, or those of one stream.
type Input struct {
	Path  string
	Files []*File // By split, and in their order within it.
	// Err lists the shards that are known to be missing or bad without reading them.
	Err error
}

// Splits returns the names of the splits, sorted.
func (in *Input) Splits() (names []string) {
	for _, file := range in.Files {
		names = append(names, file.Split)
	}
	return slices.Compact(names)
}

// File is a shard or a stream. A stream can be walked only once.
type File struct {
	Path, Split string
	Shard       *shard.Shard
	Stream      *record.Reader
}

// Manifest returns what is stored about the file's data set, which may be nothing.
func (f *File) Manifest() *shard.Manifest {
	if f.Shard == nil || f.Shard.Manifest == nil {
		return new(shard.Manifest)
	}
	return f.Shard.Manifest
}

// Storage returns the file's size and compression. A stream has them once it is walked, and only its uncompressed size.
func (f *File) Storage(ctx context.Context) (int64, record.Compression) {
	if f.Shard == nil {
		return f.Stream.Position().Offset, f.Stream.Compression()
	} else if f.Shard.Entry != nil {
		return f.Shard.Size, f.Shard.Entry.Compression
	}
	compression, _ := f.Shard.Compression(ctx) // Walking the file reports any fault.
	return f.Shard.Size, compression
}

// Walk visits the records whose numbers are wanted, or all if want is nil.
// It asks want about every number in turn, up to the one at which the file ends or fails.
// The visitor may return fs.SkipAll, to end the walk with no error.
func (f *File) Walk(ctx context.Context, want func(n int64) bool, visit func(Record) error) error {
	if f.Shard != nil {
		return f.visit(ctx, fetch.Span{Shard: f.Shard, To: shard.End, Want: want}, visit)
	}
	for ctx.Err() == nil {
		var err error
		r := Record{File: f, Place: f.Stream.Position()}
		wanted := want == nil || want(r.Place.Record)
		if r.Payload, err = f.Stream.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return problem.InFile(f.Path, err)
		} else if !wanted {
			continue
		}
		if err := visit(r); err != nil {
			return fetch.UnlessStopped(err)
		}
	}
	return ctx.Err()
}

// Pick visits a shard's records with the given numbers, which must rise.
func (f *File) Pick(ctx context.Context, numbers []int64, visit func(Record) error) error {
	return f.visit(ctx, fetch.Picks{Shard: f.Shard, Numbers: numbers}, visit)
}

func (f *File) visit(ctx context.Context, source fetch.Source, visit func(Record) error) error {
	return fetch.UnlessStopped(source.Walk(ctx, func(r fetch.Record) error { return visit(Record{f, r.Place, r.Payload}) }))
}

// Record is a payload and its place. The payload is valid until its visitor returns.
type Record struct {
	File    *File
	Place   record.Position
	Payload []byte
}

// Name is the key of a record that has none.
func (r Record) Name() string { return address.Record(r.File.Path, r.Place.Record) }

// Problem places a cause at the record, whose key may be empty.
func (r Record) Problem(key string, cause error) *problem.Error {
	return &problem.Error{File: r.File.Path, Record: r.Place.Record, Offset: r.Place.Offset, Key: key, Err: cause}
}

// Parse reports whether the payload is an Example or a SequenceExample, and then leaves it in view.
// Other protocol buffers often parse as one, so at least one feature must have a type.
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
	return string(r.Payload) == "\n\x00" // An Example with no features.
}
