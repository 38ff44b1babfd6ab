package check

import (
	"cmp"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

const (
	defaultMaxProblems = 100_000 // It keeps the report on wholly damaged data within memory.
	defaultStretchSize = 32 << 20
)

// Options adjust Verify. The zero value checks every checksum, on all cores.
type Options struct {
	// Shards says how they are found and read.
	Shards shard.Options
	// AllowEmpty accepts shards with no records, which otherwise only a manifest can.
	AllowEmpty bool
	// Expect gives the number of records in a split, or under "" in all together.
	Expect map[string]int64
	// Require names features that every record must have, and their types. proto.Missing stands for any type.
	Require map[string]proto.Kind

	// Deep also checks each record's features, image and label, and compares the records with each other.
	Deep bool
	// Optional names features that some records may lack.
	Optional []string
	// Schema names the image, label and key where they are not found by themselves.
	Schema schema.Options
	// Charset is what text labels must keep to. The default is the manifest's.
	Charset *label.Charset
	// MaxPixels makes a larger image a problem. The default is 2^28.
	MaxPixels int

	// MaxProblems is how many faults in records are listed, 100,000 by default. Later ones are only counted, shard by shard.
	MaxProblems int
	// Cluster, if set, reads the shards. The Report is the same.
	Cluster cluster.Cluster
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many bytes of shards are done.
	Progress func(done, total int64)

	stretchSize int64 // How much of a plain shard a worker takes at a time.
}

func (o *Options) readsContent() bool { return o.Deep || len(o.Require) > 0 }

// complete fills in the defaults, and refuses what cannot work.
func (o *Options) complete() error {
	if !o.Deep && (len(o.Optional) > 0 || o.Schema != schema.Options{} || o.Charset != nil) {
		return problem.Optionf("only {Options.Deep} looks at images, labels and missing features: add it")
	}
	o.MaxProblems, o.Workers = cmp.Or(max(o.MaxProblems, 0), defaultMaxProblems), pool.Workers(o.Workers)
	o.stretchSize = cmp.Or(o.stretchSize, defaultStretchSize)
	return nil
}
