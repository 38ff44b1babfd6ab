package shardio

import (
	"bytes"
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/shard"
)

func init() {
	beam.RegisterType(reflect.TypeFor[found]())
	register.DoFn3x1[context.Context, []byte, func(found), error](&findFn{})
	register.Function2x2(measure)
	register.DoFn4x1[context.Context, *sdf.LockRTracker, found, func([]byte), error](&readFn{})
	register.Emitter1[found]()
	register.Emitter1[[]byte]()
}

// ReadOptions adjust Read. The zero value is a good default.
type ReadOptions struct {
	// Split chooses one split, where there are several.
	Split string
	// MaxRecordSize refuses longer records. The default is 1 GiB.
	MaxRecordSize int64
}

// Read returns a PCollection<[]byte> of the records at path, which is a data set's folder,
// a folder of shards, a file, a glob or name@N. Damage fails the pipeline.
//
// The runner may split a shard at any record if it has an index, unless it is
// one zlib or gzip stream. Other shards are each read by one worker.
func Read(s beam.Scope, path string, options ReadOptions) beam.PCollection {
	s = s.Scope("shardio.Read")
	shards := beam.ParDo(s, &findFn{path, options}, beam.Impulse(s))
	return beam.ParDo(s, &readFn{}, beam.ParDo(s, measure, beam.Reshuffle(s, shards)))
}

// found is a shard on its way to readFn.
type found struct {
	Ref  []byte // Encoded, as Beam cannot describe its type.
	Size int64
	// Records is 0 for a shard that cannot be split. Its one position then stands for all of it.
	Records int64
}

func (f found) shard() (*shard.Shard, error) {
	var ref shard.Shard
	err := wire.Unmarshal(f.Ref, &ref)
	return ref.In(files), err
}

type findFn struct {
	Path    string
	Options ReadOptions
}

func (f *findFn) ProcessElement(ctx context.Context, _ []byte, emit func(found)) error {
	set, err := shard.Open(ctx, f.Path, shard.Options{Split: f.Options.Split, MaxRecordSize: f.Options.MaxRecordSize})
	if err != nil {
		return err
	}
	for _, s := range set.Shards {
		ref, err := wire.Marshal(s)
		if err != nil {
			return err
		}
		emit(found{Ref: ref, Size: s.Size})
	}
	return nil
}

func measure(ctx context.Context, f found) (found, error) {
	s, err := f.shard()
	if err != nil || !s.Indexed(ctx) {
		return f, err
	}
	seekable, err := s.Seekable(ctx)
	if seekable {
		f.Records, err = s.Len(ctx)
	}
	return f, err
}

// readFn is a splittable DoFn over the numbers of a shard's records.
type readFn struct{}

func (*readFn) CreateInitialRestriction(f found) offsetrange.Restriction {
	return offsetrange.Restriction{End: max(f.Records, 1)}
}

// SplitRestriction leaves a shard of the usual size whole, so that its checksum is compared with the manifest's.
func (*readFn) SplitRestriction(f found, all offsetrange.Restriction) []offsetrange.Restriction {
	const pieceSize = 512 << 20
	return all.EvenSplits(f.Size/pieceSize + 1)
}

func (*readFn) RestrictionSize(f found, part offsetrange.Restriction) float64 {
	return float64(f.Size) * part.Size() / float64(max(f.Records, 1))
}

func (*readFn) CreateTracker(part offsetrange.Restriction) *sdf.LockRTracker {
	return sdf.NewLockRTracker(offsetrange.NewTracker(part))
}

func (*readFn) ProcessElement(ctx context.Context, tracker *sdf.LockRTracker, f found, emit func([]byte)) error {
	s, err := f.shard()
	if err != nil {
		return err
	}
	var cursor shard.Cursor
	defer cursor.Close()
	part := tracker.GetRestriction().(offsetrange.Restriction)
	whole := f.Records == 0
	if !tracker.TryClaim(part.Start) {
		return tracker.GetError()
	}
	to := part.End
	if whole || to == f.Records {
		to = shard.End
	}
	if err := cursor.Range(ctx, s, part.Start, to); err != nil {
		return err
	}
	// Reading goes before the claim, so that the cursor meets the shard's end and checks it.
	for n := part.Start; ; n++ {
		payload, err := cursor.Next()
		switch {
		case errors.Is(err, io.EOF):
			tracker.TryClaim(part.End)
			return tracker.GetError()
		case err != nil:
			return err
		case !whole && n > part.Start && !tracker.TryClaim(n):
			return tracker.GetError()
		}
		emit(bytes.Clone(payload))
	}
}
