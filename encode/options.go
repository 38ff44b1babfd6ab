package encode

import (
	"cmp"
	"unicode/utf8"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

const defaultQuality = 90

// Options adjust Pack and NewWriter. The zero value stores each file's own bytes in plain shards.
type Options struct {
	// Shards is the number of shards in each split, or fewer where it has fewer samples.
	Shards int
	// ShardSize, used if Shards is not, bounds the bytes of source files in one shard. The default is 256 MB.
	ShardSize   int64
	Compression record.Compression
	// Seed decides the order of the samples.
	Seed uint64
	// Charset numbers text labels, which must keep to it. The default is their sorted characters.
	Charset *label.Charset
	// Schema names the features. Under schema.ImageNet, classes count from 1.
	Schema schema.Convention

	// Transform stores its result in place of each file: JPEG as JPEG at Quality, from 1 to 100
	// (default 90), and the others without loss. Deep images keep their depth unless a step needs 8 bits.
	Transform transform.Pipeline
	Quality   int
	// Decoding limits the images, and says how Transform decodes them.
	Decoding transform.Options
	// MaxRecordSize makes a larger sample bad. The default is 1 GiB.
	MaxRecordSize int64

	// Shares divides the source's train split, which is all of it if it has no
	// splits, at random but evenly by class. Identical images stay together, and so do groups and near copies.
	// A Writer draws each sample's split as it comes, so its shares hold only roughly, and it looks for no near copies.
	Shares Shares
	// Name puts all samples in one split, and adds it to the set in the folder, if there is one.
	Name string
	// Append adds the samples whose keys the set in the folder lacks. A known key with other content is a bad sample.
	Append bool
	// KeyPrefix is put before every key, so that sources which use the same names can share a set.
	KeyPrefix string
	// Exclude makes Pack leave out the samples that it names, with or without KeyPrefix.
	// A line may give the split in the source, or one that Name or Shares can put the sample in.
	Exclude *sample.KeyList

	// AllowNewLabels gives the next ids to the classes and characters that the set lacks. Otherwise they are an error.
	AllowNewLabels bool
	// AllowNewIDs lets Overwrite give a class or a character another id. Otherwise that is an error.
	AllowNewIDs bool
	// AllowSimilarClasses takes names such as Cat and cat for two classes. Otherwise they are an error.
	AllowSimilarClasses bool
	// AllowOverlap lets splits share pictures and groups. Otherwise a shared group is an error, and a shared
	// picture stays only in the split that has it already, or else in test before others and in train last.
	AllowOverlap bool

	// DryRun checks everything, and writes nothing.
	DryRun bool
	// SkipBad leaves bad samples out. Otherwise one is enough to publish nothing.
	SkipBad bool
	// Overwrite allows replacing the set that is in the folder or, with Name, that one split.
	Overwrite bool
	// Store holds the output. The default is the local disk.
	Store store.Store
	// Cluster, if set, lists, shuffles and reads the samples for Pack, and writes the shards. The output is the same.
	Cluster cluster.Cluster
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many samples are done. A Writer gives -1 as the total.
	Progress func(done, total int64)
}

// grows reports whether a set in the folder is added to.
func (o *Options) grows() bool { return o.Append || o.Name != "" }

// complete fills in the defaults, and refuses what cannot work.
func (o *Options) complete() error {
	switch {
	case o.MaxRecordSize < 0:
		return problem.Optionf("a size cannot be negative")
	case o.Quality < 0 || o.Quality > 100:
		return problem.Optionf("the quality is %d, and must be from 1 to 100", o.Quality)
	case o.Quality != 0 && len(o.Transform) == 0:
		return problem.Optionf("a quality needs {Options.Transform}: without one, files are stored as they are")
	case !o.Schema.Writable():
		return problem.Optionf("the schema %s can only be read", o.Schema)
	case o.Schema == schema.TFDS && (o.Compression != record.None || o.Append):
		return problem.Optionf("TFDS needs each split to be one uncompressed series of shards, so its schema takes no {Options.Compression} or {Options.Append}")
	case !utf8.ValidString(o.KeyPrefix):
		return problem.Optionf("{Options.KeyPrefix} must be UTF-8")
	case o.Append && o.Overwrite:
		return problem.Optionf("give {Options.Append} or {Options.Overwrite}, not both")
	case o.Name != "" && len(o.Shares) > 0:
		return problem.Optionf("give {Options.Name} for one split or {Options.Shares} for several, not both")
	case o.AllowNewLabels && !o.grows():
		return problem.Optionf("{Options.AllowNewLabels} is for {Options.Append} and {Options.Name}")
	}
	if err := cmp.Or(publishing.CheckShape(o.Shards, o.ShardSize), splits.Check(cmp.Or(o.Name, splits.Default)), o.Shares.check()); err != nil {
		return err
	}
	o.ShardSize, o.Quality = cmp.Or(o.ShardSize, setfile.DefaultShardSize), cmp.Or(o.Quality, defaultQuality)
	o.MaxRecordSize, o.Workers = cmp.Or(o.MaxRecordSize, frame.DefaultMaxSize), pool.Workers(o.Workers)
	return nil
}
