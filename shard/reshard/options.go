package reshard

import (
	"cmp"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Options adjust Run. The zero value keeps each split's shards, order and compression.
type Options struct {
	// From says how the input is found and read.
	From shard.Options
	// Name, if set, joins all the input into one split of that name.
	Name string
	// Exclude leaves out the records that it names. One with no key is named by its file and number, as in a.tfrecord:7.
	Exclude *sample.KeyList
	// KeyFeature holds the keys. The default is found by convention.
	KeyFeature string

	// Shards is the number of shards in each split, or fewer where it has fewer records.
	Shards int
	// ShardSize bounds a shard's bytes before compression. Only a shard of one record may pass it.
	ShardSize int64
	// Compression defaults to that of each split's first shard.
	Compression *record.Compression

	// Shuffle puts each split in an order that follows from Seed and the number of its records alone.
	Shuffle bool
	Seed    uint64
	// Memory bounds the bytes of records that a shuffle holds. The rest wait in the output's folder.
	// The default is 128 MiB.
	Memory int64

	// AllowOverlap lets dump.Restore put a picture or a group in several splits. Run looks at neither.
	AllowOverlap bool
	// Overwrite allows replacing the set that is in the folder, which may be the input.
	Overwrite bool
	// Store holds the output. The default is the local disk.
	Store store.Store
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many records are written. The total is -1.
	Progress func(done, total int64)
}

// complete fills in the defaults, and refuses what cannot work.
func (o *Options) complete() error {
	if err := publishing.CheckShape(o.Shards, o.ShardSize); err != nil {
		return err
	}
	switch {
	case o.Memory < 0:
		return problem.Optionf("{Options.Memory} cannot be negative")
	case !o.Shuffle && o.Seed != 0:
		return problem.Optionf("a seed needs {Options.Shuffle}: without it, records keep their order")
	}
	// Each worker holds up to four files open.
	const maxWorkers = 32
	o.Memory, o.Store, o.Workers = cmp.Or(o.Memory, 128<<20), store.OrDefault(o.Store), min(pool.Workers(o.Workers), maxWorkers)
	if o.Name != "" {
		return splits.Check(o.Name)
	}
	return nil
}
