package shardio

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"
	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

func init() {
	register.Function1x1(sizeOf)
	register.Function2x1(add)
	register.DoFn3x2[context.Context, []byte, func(*int64) bool, int, error](&beginFn{})
	register.Function3x0(deal)
	register.DoFn3x2[context.Context, int, func(*[]byte) bool, []byte, error](&stageFn{})
	register.DoFn5x1[context.Context, []byte, func(*[]byte) bool, func(*int) bool, func(int64), error](&commitFn{})
	register.Iter1[int]()
	register.Emitter1[int64]()
	register.Emitter2[int, []byte]()
	register.Iter1[int64]()
	register.Iter1[[]byte]()
}

// WriteOptions adjust Write. The zero value is a good default.
type WriteOptions struct {
	// Split names the records. The default is train.
	Split string
	// Shards is the most shards to write. The default makes them about 256 MB before compression.
	Shards      int
	Compression record.Compression
	// Classes or Charset go in the manifest, for the loader.
	Classes, Charset []string
	// Overwrite allows replacing the set that is in the folder.
	Overwrite bool
}

// Write publishes a bounded PCollection<[]byte> in the global window as a data set with an
// index and a manifest. It returns a PCollection<int64> of one element, the number of
// records, which comes once the set is in place.
//
// Records are placed by a hash of their bytes. That shuffles them, and gives the
// same files on every runner. A worker holds one shard's records in memory.
func Write(s beam.Scope, folder string, options WriteOptions, records beam.PCollection) beam.PCollection {
	s = s.Scope("shardio.Write")
	options.Split = cmp.Or(options.Split, splits.Default)
	if err := splits.Check(options.Split); err != nil {
		panic(err) // As Beam's transforms do with a wrong call.
	} else if options.Shards < 0 || options.Shards > setfile.MaxShards {
		panic(problem.Optionf("the number of shards is %d, and must be from 1 to %d", options.Shards, setfile.MaxShards))
	}
	set := target{folder, rand.Text(), options}
	size := beam.Combine(s, add, beam.ParDo(s, sizeOf, records))
	shards := beam.ParDo(s, &beginFn{set}, beam.Impulse(s), beam.SideInput{Input: size})
	dealt := beam.GroupByKey(s, beam.ParDo(s, deal, records, beam.SideInput{Input: shards}))
	staged, count := beam.ParDo(s, &stageFn{set}, dealt), stats.CountElms(s, records)
	return beam.ParDo(s, &commitFn{set}, beam.Impulse(s), beam.SideInput{Input: staged}, beam.SideInput{Input: count})
}

func sizeOf(payload []byte) int64 { return int64(len(payload)) + frame.Overhead }

func add(a, b int64) int64 { return a + b }

// deal gives a record the number of its shard. Prism may run it after beginFn has
// failed. It then does nothing, as does commitFn, so that no later error hides that one.
func deal(payload []byte, count func(*int) bool, emit func(int, []byte)) {
	if shards := 0; count(&shards) {
		emit(int(xxh3.Hash(payload)%uint64(shards)), payload)
	}
}

// target is the set that one Write makes. No process holds its lock for the whole job,
// but a writer that comes between takes the stage, and this one then fails to commit.
type target struct {
	Folder, Job string
	Options     WriteOptions
}

func (t target) begin(ctx context.Context, overwrite bool) (*publishing.Draft, error) {
	return publishing.Begin(ctx, t.Folder, publishing.Options{Overwrite: overwrite, Job: t.Job})
}

// beginFn makes the stage, and chooses the number of shards.
type beginFn struct{ Set target }

func (f *beginFn) ProcessElement(ctx context.Context, _ []byte, sizes func(*int64) bool) (int, error) {
	var size int64
	if !sizes(&size) || size == 0 {
		return 0, problem.InFile(f.Set.Folder, errNoRecords)
	}
	draft, err := f.Set.begin(ctx, f.Set.Options.Overwrite)
	if err != nil {
		return 0, err
	}
	if err := draft.Claim(ctx, []shard.Split{{Name: f.Set.Options.Split}}); err != nil {
		draft.Close()
		return 0, err
	}
	draft.Leave()
	return cmp.Or(f.Set.Options.Shards, int(min((size-1)/setfile.DefaultShardSize+1, setfile.MaxShards))), nil
}

var errNoRecords = errors.New("there are no records to write")

// stageFn writes one shard, and gives its encoded Entry.
type stageFn struct{ Set target }

func (f *stageFn) ProcessElement(ctx context.Context, number int, next func(*[]byte) bool) ([]byte, error) {
	type hashed struct {
		hash    uint64
		payload []byte
	}
	var all []hashed
	for payload := []byte(nil); next(&payload); payload = nil {
		all = append(all, hashed{xxh3.Hash(payload), payload})
	}
	slices.SortFunc(all, func(a, b hashed) int { return cmp.Or(cmp.Compare(a.hash, b.hash), bytes.Compare(a.payload, b.payload)) })
	var entry shard.Entry
	err := retry(ctx, func() (err error) {
		name := publishing.AttemptName(fmt.Sprintf("%05d", number))
		entry, err = publishing.StageOf(files, f.Set.Folder).Write(ctx, name, f.Set.Options.Compression, func(add func([]byte) error) (err error) {
			for i := 0; i < len(all) && err == nil; i++ {
				err = add(all[i].payload)
			}
			return err
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return wire.Marshal(entry)
}

// commitFn publishes the staged shards.
type commitFn struct{ Set target }

func (f *commitFn) ProcessElement(ctx context.Context, _ []byte, staged func(*[]byte) bool, count func(*int) bool, emit func(int64)) error {
	var attempts []shard.Entry
	for data := []byte(nil); staged(&data); {
		attempts = append(attempts, shard.Entry{})
		if err := wire.Unmarshal(data, &attempts[len(attempts)-1]); err != nil {
			return err
		}
	}
	if len(attempts) == 0 {
		return nil
	}
	// Prism may also get here after one shard has failed.
	have, want := shard.Split{Shards: attempts}.Records(), 0
	if count(&want); have != int64(want) {
		return problem.InFilef(f.Set.Folder, "%d of %d records were staged, so nothing was published", have, want)
	}
	slices.SortFunc(attempts, func(a, b shard.Entry) int { return cmp.Compare(a.Name, b.Name) })
	err := retry(ctx, func() error { return f.commit(ctx, attempts) })
	if err == nil {
		emit(have)
	}
	return err
}

// commit can be repeated, since a set may give way to the same set. It keeps the stage if it fails.
func (f *commitFn) commit(ctx context.Context, attempts []shard.Entry) error {
	draft, err := f.Set.begin(ctx, true)
	if err != nil {
		return err
	}
	options := f.Set.Options
	split := shard.Split{Name: options.Split, Shards: slices.Clone(attempts)}
	for i := range split.Shards {
		draft.Accept(&split.Shards[i], setfile.ShardName(split.Name, i, len(split.Shards)))
	}
	defer draft.Close()
	if err = draft.Commit(ctx, &shard.Manifest{Description: schema.Description{Classes: options.Classes, Charset: options.Charset}, Splits: []shard.Split{split}}); err != nil {
		draft.Leave()
	}
	return err
}
