package check

import (
	"cmp"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

const (
	defaultMaxProblems = 100_000 // It keeps the report on wholly damaged data within memory.
	defaultStretchSize = 32 << 20
	defaultHashMemory  = 16 << 20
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
	// Rules is the path of a YAML file of rules that the data must keep. docs/gate-in-ci.md describes it, and DraftRules writes one.
	Rules string
	// Strict turns the Report's Warnings, and all that is Unchecked or Ignored, into problems.
	Strict bool

	// Deep also checks each record's features, image and label, and compares the records with each other.
	// Without a manifest, the fields are inferred from the first records, class ids have no upper limit, and characters
	// are checked only against Charset. In a table with no images and many empty cells, only Require makes a missing feature a problem.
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
	hashMemory  int64 // How much of the records' hashes is held before they go to disk.
	drafts      bool  // Rules are being drafted.
}

func (o *Options) takesCensus() bool { return o.Rules != "" || o.drafts }

// compares reports whether records are compared with each other.
func (o *Options) compares() bool { return o.Deep || o.takesCensus() }

func (o *Options) readsContent() bool { return o.compares() || len(o.Require) > 0 }

// complete fills in the defaults, and refuses what cannot work.
func (o *Options) complete() error {
	if !o.Deep && (len(o.Optional) > 0 || o.Schema != schema.Options{} && !o.takesCensus() || o.Charset != nil) {
		return problem.Optionf("only {Options.Deep} looks at images, labels and missing features: add it")
	}
	for split, count := range o.Expect {
		if count < 0 {
			return problem.Optionf("{Options.Expect} takes no negative count")
		} else if split != "" && o.Shards.Split != "" && split != o.Shards.Split {
			return problem.Optionf("{Options.Expect} counts the split %q, which {Options.Split} leaves out", split)
		}
	}
	o.MaxProblems, o.Workers = cmp.Or(max(o.MaxProblems, 0), defaultMaxProblems), pool.Workers(o.Workers)
	o.stretchSize, o.hashMemory = cmp.Or(o.stretchSize, defaultStretchSize), cmp.Or(o.hashMemory, defaultHashMemory)
	return nil
}
