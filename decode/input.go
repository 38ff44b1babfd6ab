package decode

import (
	"context"
	"errors"
	"strconv"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// item is a record on its way to a batch. Items are swapped, never copied, so each payload has one owner.
type item struct {
	shard          int32
	loaded         bool // Otherwise it is only a number, and a worker fetches it.
	record, offset int64
	payload        []byte
	damage         error // In place of a payload.
}

// number makes the item stand for a record that has not been read.
func (it *item) number(shard int, record int64) {
	it.shard, it.record, it.offset, it.loaded, it.damage = int32(shard), record, problem.Unknown, false, nil
}

// input is where records come from: shards, or files that are made into Examples as they are read.
type input interface {
	// starts returns the number of each shard's first record, and then the total.
	starts(ctx context.Context) ([]int64, error)
	fingerprint(ctx context.Context) (uint64, error)
	// fetch returns a payload, valid until the fetcher's next use. If the fault
	// lies in that record alone, it sets it.damage and returns no error.
	fetch(ctx context.Context, using *fetcher, it *item) ([]byte, error)
	// appendName appends the key of a record that has none.
	appendName(dst []byte, it *item) []byte
	problem(it *item, cause error) *problem.Error
}

// fetcher is one goroutine's memory for reading records by number.
type fetcher struct {
	cursor  shard.Cursor
	sample  source.Loaded
	builder proto.Builder
	payload []byte
}

type shardInput struct {
	*shard.Set
	names []string
}

func newShardInput(set *shard.Set) shardInput {
	in := shardInput{Set: set}
	for _, shard := range set.Shards {
		in.names = append(in.names, store.Base(shard.Path)+":")
	}
	return in
}

func (in shardInput) starts(ctx context.Context) ([]int64, error) { return in.Starts(ctx) }

func (in shardInput) fingerprint(ctx context.Context) (uint64, error) { return in.Fingerprint(ctx) }

func (in shardInput) fetch(ctx context.Context, using *fetcher, it *item) ([]byte, error) {
	payload, err := using.cursor.At(ctx, in.Shards[it.shard], it.record)
	if err == nil {
		it.offset = using.cursor.Position().Offset - int64(len(payload)) - record.Overhead
	} else if record.IsDamage(err) {
		it.damage, err = err, nil
	}
	return payload, err
}

func (in shardInput) appendName(dst []byte, it *item) []byte {
	return strconv.AppendInt(append(dst, in.names[it.shard]...), it.record, 10)
}

func (in shardInput) problem(it *item, cause error) *problem.Error {
	if it.damage != nil {
		return problem.InFile(in.Shards[it.shard].Path, it.damage)
	}
	return &problem.Error{File: in.Shards[it.shard].Path, Record: it.record, Offset: it.offset, Err: cause}
}

// sourceInput is one split of a listing, as if it were one shard.
type sourceInput struct {
	listing *source.Listing
	items   []*source.Item
}

func (in sourceInput) starts(context.Context) ([]int64, error) {
	return []int64{0, int64(len(in.items))}, nil
}

func (in sourceInput) fingerprint(context.Context) (uint64, error) {
	return in.listing.Fingerprint(in.items), nil
}

func (in sourceInput) fetch(ctx context.Context, using *fetcher, it *item) ([]byte, error) {
	if it.damage = in.listing.Load(ctx, in.items[it.record], &using.sample); errors.Is(it.damage, store.ErrUnavailable) {
		return nil, in.problem(it, it.damage)
	} else if it.damage != nil {
		return nil, ctx.Err()
	}
	using.builder.Reset()
	using.sample.Write(&using.builder, in.listing.Schema())
	using.payload = using.builder.Append(using.payload[:0])
	return using.payload, nil
}

func (in sourceInput) appendName(dst []byte, it *item) []byte {
	return append(dst, in.items[it.record].Key...)
}

func (in sourceInput) problem(it *item, cause error) *problem.Error {
	return in.listing.Problem(in.items[it.record], cause)
}
