// Package shard finds and reads sets of record files.
//
// A set that tfshard wrote is one folder:
//
//	train-00000-of-00004.tfrecord             the shards
//	index/train-00000-of-00004.tfrecord.idx   where each record lies
//	tfshard.json                              the manifest
//
// Shards from other writers need neither index nor manifest. Reading never
// writes beside the shards.
package shard

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Options adjust Open and Find. The zero value is a good default.
type Options struct {
	// Split chooses one split. Open needs it where there are several.
	Split string
	// Manifest is the path of a manifest that is kept elsewhere, to use in place of any beside the shards.
	Manifest string
	// NoManifest takes the shards as another writer's, whatever lies beside them.
	NoManifest bool
	// MaxRecordSize refuses longer records. The default is 1 GiB.
	MaxRecordSize int64
	// Store holds the files. The default is the local disk.
	Store store.Store
}

// Set is the shards of one split. It holds no open files, and is safe for concurrent use.
type Set struct {
	Split    string
	Shards   []*Shard
	Manifest *Manifest // Nil for another writer's shards.
	// Strays are files that Open left out because their folder's manifest lacks them, although they are named like shards.
	Strays []string

	mutex  sync.Mutex
	starts []int64
}

// Open returns one split of the shards at path, which is a data set's folder,
// a folder of shards, a file, a glob or name@N. It refuses a split with
// a missing shard or a shard of the wrong size.
func Open(ctx context.Context, path string, options Options) (*Set, error) {
	catalog, err := Find(ctx, options, path)
	if err != nil {
		return nil, err
	}
	sets := catalog.Sets()
	if len(sets) > 1 {
		return nil, splits.Ambiguous(address.Public(path), catalog.Splits())
	}
	if err := catalog.Err(); err != nil {
		return nil, err
	}
	sets[0].Strays = catalog.Strays()
	return sets[0], nil
}

// remoteScans is how many shards of a remote store are counted at once, to hide the latency.
const remoteScans = 16

// Starts returns the number of each shard's first record within the set, and
// then the total. Shards with no manifest are scanned, once.
func (s *Set) Starts(ctx context.Context) ([]int64, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.starts != nil {
		return s.starts, nil
	}
	starts := make([]int64, len(s.Shards)+1)
	workers := pool.Workers(0)
	if len(s.Shards) > 0 && address.IsURL(s.Shards[0].Path) {
		workers = max(workers, remoteScans)
	}
	err := pool.Each(ctx, workers, len(s.Shards), func(ctx context.Context, _, i int) (err error) {
		starts[i+1], err = s.Shards[i].Len(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i := range s.Shards {
		starts[i+1] += starts[i]
	}
	s.starts = starts
	return starts, nil
}

// Len returns the number of records.
func (s *Set) Len(ctx context.Context) (int64, error) {
	starts, err := s.Starts(ctx)
	if err != nil {
		return 0, err
	}
	return starts[len(s.Shards)], nil
}

// spareCursors are kept for their large buffers.
var spareCursors = sync.Pool{New: func() any { return new(Cursor) }}

// Record returns the payload of record n, counting from 0 through the shards
// in order. To read many, use a Cursor.
func (s *Set) Record(ctx context.Context, n int64) ([]byte, error) {
	starts, err := s.Starts(ctx)
	if err != nil {
		return nil, err
	}
	i, ok := order.Locate(starts, n)
	if !ok {
		return nil, problem.Optionf("there is no record %d: split %s has %s", n, s.Split, human.Count(starts[len(s.Shards)], "record"))
	}
	cursor := spareCursors.Get().(*Cursor)
	defer spareCursors.Put(cursor)
	defer cursor.Close()
	payload, err := cursor.At(ctx, s.Shards[i], n-starts[i])
	return bytes.Clone(payload), err
}

// Fingerprint tells sets apart, wherever they are stored. It covers each
// shard's size and checksum or, with no manifest, its size and both ends.
func (s *Set) Fingerprint(ctx context.Context) (uint64, error) {
	hashes := make([]byte, 8*len(s.Shards))
	err := s.Each(ctx, func(i int, shard *Shard) error {
		hash := xxh3.New()
		if shard.Entry != nil && shard.Entry.Checksum != "" {
			fmt.Fprintln(hash, shard.Size, shard.Entry.Checksum)
		} else if err := shard.hashEnds(ctx, hash); err != nil {
			return problem.InFile(shard.Path, err)
		}
		binary.LittleEndian.PutUint64(hashes[8*i:], hash.Sum64())
		return nil
	})
	return xxh3.Hash(hashes), err
}

// Each visits every shard, and returns the first error. Shards in a remote store are visited many at once.
func (s *Set) Each(ctx context.Context, visit func(i int, shard *Shard) error) error {
	if len(s.Shards) == 0 {
		return nil
	}
	return fileio.Each(ctx, s.Shards[0].Path, len(s.Shards), func(i int) error { return visit(i, s.Shards[i]) })
}

func (s *Shard) hashEnds(ctx context.Context, hash io.Writer) error {
	file, err := s.Open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	size := min(s.Size, 4096)
	ends := make([]byte, 2*size)
	err = fileio.Each(ctx, s.Path, 2, func(i int) error {
		_, err := io.ReadFull(io.NewSectionReader(file, int64(i)*(s.Size-size), size), ends[int64(i)*size:][:size])
		return err
	})
	fmt.Fprintf(hash, "%d\n%s", s.Size, ends)
	return err
}
