package decode

import (
	"context"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
)

// input is where samples come from. It is safe for concurrent use.
type input interface {
	// starts returns the number of each shard's first sample, and then the total.
	starts(ctx context.Context) ([]int64, error)
	// fingerprint tells this input from any other, for saved states and the cache.
	fingerprint(ctx context.Context) (uint64, error)
	// shardAt returns a shard by its number, or nil where the samples are not records.
	shardAt(i int) *shard.Shard
	newReader() reader
	// appendName appends the key of a sample that has none.
	appendName(dst []byte, it *item) []byte
	// problem names the place of a bad sample.
	problem(it *item, cause error) *problem.Error
}

// reader gets an input's samples for one goroutine.
type reader interface {
	// fetch loads an item that is only a number. A fault of that sample alone is no error, and sets the item's Damage.
	fetch(ctx context.Context, it *item) error
	// parse returns a loaded item's sample, and the Example that it was stored as, if any. Both are valid until the
	// next call. After an error the sample holds only its key, if that could be read.
	parse(it *item) (*sample.Sample, *proto.View, error)
	// release lets go of the memory that an item was loaded into.
	release(it *item)
	// close closes all files. The reader can be used again.
	close()
}
