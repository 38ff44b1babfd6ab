package encode

import (
	"cmp"
	"slices"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

// The defaults of Options.
const (
	DefaultShardSize = 256e6
	DefaultQuality   = 90
)

// Options adjust Pack. The zero value stores each file's own bytes in plain shards.
type Options struct {
	// Shards is the number of shards in each split, or fewer where it has fewer samples.
	Shards int
	// ShardSize, used if Shards is not, bounds the bytes of source files in one shard.
	ShardSize   int64
	Compression record.Compression
	// Seed decides the order of the samples.
	Seed uint64
	// Charset numbers text labels, which must keep to it. The default is their sorted characters.
	Charset *label.Charset
	// Schema names the features. Under schema.ImageNet, classes count from 1.
	Schema schema.Convention

	// Transform stores its result in place of each file: JPEG as JPEG at Quality, from 1 to 100, and the others as PNG.
	Transform transform.Pipeline
	Quality   int
	// Decoding limits the images, and says how Transform decodes them.
	Decoding transform.Options
	// MaxRecordSize makes a larger sample bad. The default is 1 GiB.
	MaxRecordSize int64

	// Shares divides the source's train split, which is all of it if it has no
	// splits, at random but evenly by class. Identical images stay together, and so do groups.
	Shares Shares
	// Name puts all samples in one split, and adds it to the set in the folder, if there is one.
	Name string
	// Append adds the samples whose keys the set in the folder lacks.
	Append bool
	// AllowNewLabels gives the next ids to the classes and characters that the set lacks. Otherwise they are an error.
	AllowNewLabels bool
	// DryRun checks everything, and writes nothing.
	DryRun bool

	// SkipBad leaves bad samples out. Otherwise one is enough to publish nothing.
	SkipBad bool
	// Overwrite allows replacing the set that is in the folder or, with Name, that one split.
	Overwrite bool
	// Store holds the output. The default is the local disk.
	Store store.Store
	// Cluster, if set, writes the shards. The output is the same.
	Cluster cluster.Cluster
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many samples are done.
	Progress func(done, total int64)
}

// grows reports whether a set in the folder is added to.
func (o *Options) grows() bool { return o.Append || o.Name != "" }

// complete fills in the defaults, and refuses what cannot work.
func (o *Options) complete() error {
	switch {
	case o.Shards != 0 && o.ShardSize != 0:
		return problem.Optionf("give the number of shards or their size, not both")
	case o.Shards < 0 || o.Shards > shard.MaxShards:
		return problem.Optionf("the number of shards is %d, and must be from 1 to %d", o.Shards, shard.MaxShards)
	case o.ShardSize < 0 || o.MaxRecordSize < 0:
		return problem.Optionf("a size cannot be negative")
	case o.Quality < 0 || o.Quality > 100:
		return problem.Optionf("the quality is %d, and must be from 1 to 100", o.Quality)
	case o.Quality != 0 && len(o.Transform) == 0:
		return problem.Optionf("a quality needs --transform: without one, files are stored as they are")
	case !slices.Contains([]schema.Convention{schema.Own, schema.ImageNet, schema.TFDS}, o.Schema):
		return problem.Optionf("the schema %s can only be read", o.Schema)
	case o.Schema == schema.TFDS && (o.Compression != record.None || o.Append):
		return problem.Optionf("TFDS needs each split to be one uncompressed series of shards, so its schema takes no --compression or --append")
	case o.Append && o.Overwrite:
		return problem.Optionf("give --append or --overwrite, not both")
	case o.Name != "" && len(o.Shares) > 0:
		return problem.Optionf("give --name for one split or --split for several, not both")
	case o.AllowNewLabels && !o.grows():
		return problem.Optionf("--allow-new-labels is for --append and --name")
	}
	if err := cmp.Or(splits.Check(cmp.Or(o.Name, splits.Default)), o.Shares.check()); err != nil {
		return err
	}
	o.ShardSize, o.Quality = cmp.Or(o.ShardSize, DefaultShardSize), cmp.Or(o.Quality, DefaultQuality)
	o.MaxRecordSize, o.Workers = cmp.Or(o.MaxRecordSize, record.DefaultMaxSize), pool.Workers(o.Workers)
	return nil
}
