package decode

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/files/cachedir"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

// Options adjust a Loader. The zero value gives shuffled batches of 64 RGB images.
type Options struct {
	BatchSize int // The default is 64.
	// DropLast leaves out the samples that do not fill a batch on every rank.
	DropLast bool
	Shuffle  Shuffle
	// MinAfterDequeue is the least that the shuffle buffer holds until its input
	// ends. Its capacity is that plus three batches. The default is 1,000, and negative means none.
	MinAfterDequeue int
	Seed            uint64
	// Rank is this process's number among the World that share each epoch. World defaults to 1.
	Rank, World int
	// Resume starts after the batch that gave this State. Earlier epochs are then empty.
	Resume *State

	// Where keeps the samples that meet a condition on their fields, such as "label in (cat, dog) and width >= 200".
	// Take keeps a part of those. docs/loading.md describes both, and the two options that follow.
	Where string
	Take  Take
	// Balance draws every class equally often, and Weights draws each sample in proportion to the number in that
	// field. An epoch keeps its length, so some samples repeat in it and others wait. The shuffle is then global.
	Balance bool
	Weights string

	// Schema names the features of shards that follow no known convention, and can shift class ids.
	Schema schema.Options

	// Transform turns each image into a tensor, as Decoding says.
	Transform transform.Pipeline
	Decoding  transform.Options
	// Pad lets widths differ: each image is filled to its batch's widest with
	// PadValue, which is in the units of the finished tensor.
	Pad      bool
	PadValue float32
	// PadStride, if set, lets heights differ too. Images and masks are filled at the right and the bottom to the least
	// multiples of it that hold their batch's largest. The array "image_sizes" has each sample's height and width before that.
	PadStride int
	// Bucket, if above 1, regroups each run of so many batches by aspect ratio, which cuts the padding.
	Bucket int

	// Encoder numbers text labels. The default is the data's own charset under Labels.
	Encoder label.Encoder
	Labels  label.Options
	// Dense adds padded targets, of DenseLength ids each or else as long as the batch's longest.
	Dense       bool
	DenseLength int
	// WidthReduction is the number of pixels to one time step of a CTC model.
	// If set, a label that cannot fit its image's steps makes a bad sample.
	WidthReduction int

	// InstanceMasks adds the array instance_masks, with a whole picture for each object's outline.
	InstanceMasks bool

	// Features become the batch's Columns.
	Features []Feature
	// Derived computes features by name, in place of reading them. A function runs only if Features asks for its
	// name, and then once a sample, on several goroutines. It appends to the slice of the column's kind, and must not
	// keep its arguments. An error makes the sample bad. The example is nil unless the input is shards, whose
	// samples have only a key under FeaturesOnly.
	Derived map[string]func(s *sample.Sample, example *proto.View, column *Column) error
	// FeaturesOnly leaves out images and labels, so the records need have none.
	FeaturesOnly bool

	// SkipBad leaves a bad sample out of its batch, and lists it in Batch.Skipped. Otherwise it ends the run.
	SkipBad bool
	Cache   CacheOptions
	// Workers defaults to the number of cores.
	Workers int
	// Prefetch is the number of batches that are made ahead. The default is 2, or 8 with FeaturesOnly.
	Prefetch int
	// Memory bounds the bytes of the batches under way and of their records, except that two batches are always allowed.
	// The default is 800 MB.
	// Up to a quarter as much again holds the entry points of JPEG files.
	Memory int64
	// Allocator, if set, supplies the memory of the batches' arrays.
	Allocator Allocator
}

// CacheOptions keep the pixels that the pipeline's leading deterministic steps give.
type CacheOptions struct {
	// Folder turns the cache on. Ranks and different jobs can share it.
	Folder string
	// MaxSize bounds the folder, in bytes. The default is 20 GB.
	MaxSize int64
	// Warn, if set, hears of damaged entries and failed writes, neither of which
	// stops the loader. It may be called from several goroutines.
	Warn func(error)
	// Store holds the folder. The default is the local disk.
	Store store.Store
}

// Shuffle is a way to order an epoch.
type Shuffle uint8

const (
	// ShuffleBuffer reads shards in a shuffled order, several at a time, through a buffer.
	// Other inputs can be read in any order, so for them it is ShuffleGlobal.
	ShuffleBuffer Shuffle = iota
	// ShuffleGlobal is a permutation of all records. It needs seekable shards.
	ShuffleGlobal
	// ShuffleNone keeps the stored order.
	ShuffleNone
)

var shuffleNames = []string{ShuffleBuffer: "buffer", ShuffleGlobal: "global", ShuffleNone: "none"}

func (s Shuffle) String() string { return shuffleNames[min(s, ShuffleNone)] }

// Set reads buffer, global or none, which makes a Shuffle a flag.Value.
func (s *Shuffle) Set(name string) error {
	i := slices.Index(shuffleNames, name)
	if i < 0 {
		return fmt.Errorf("unknown shuffle %q: choose buffer, global or none", name)
	}
	*s = Shuffle(i)
	return nil
}

func (o *Options) bufferCapacity() int { return o.MinAfterDequeue + 3*o.BatchSize }

// maxCount bounds every count in Options, so that their products cannot overflow.
const maxCount = 1 << 24

const maxPadStride = 4096

// complete fills in the defaults, and refuses what cannot work.
func (o *Options) complete() error {
	o.BatchSize = cmp.Or(o.BatchSize, 64)
	o.MinAfterDequeue = min(max(cmp.Or(o.MinAfterDequeue, 1000), 0), math.MaxInt/2)
	if o.FeaturesOnly { // Such a batch is made in about the time that a goroutine takes to wake.
		o.Prefetch = cmp.Or(o.Prefetch, 8)
	}
	o.World, o.Bucket, o.Prefetch = cmp.Or(o.World, 1), cmp.Or(o.Bucket, 1), cmp.Or(o.Prefetch, 2)
	o.Workers, o.Memory, o.Features = pool.Workers(o.Workers), cmp.Or(o.Memory, 800e6), slices.Clone(o.Features)
	o.Cache.MaxSize, o.Cache.Store = cmp.Or(o.Cache.MaxSize, cachedir.DefaultMaxSize), store.OrDefault(o.Cache.Store)
	if o.Cache.Warn == nil {
		o.Cache.Warn = func(error) {}
	}

	for _, count := range []struct {
		name  string
		value int
	}{{"batch size", o.BatchSize}, {"world", o.World}, {"bucket", o.Bucket}, {"prefetch", o.Prefetch}, {"number of workers", o.Workers}} {
		if count.value < 1 || count.value > maxCount {
			return problem.Optionf("the %s is %d, and must be from 1 to %d", count.name, count.value, maxCount)
		}
	}
	switch {
	case o.Rank < 0 || o.Rank >= o.World:
		return problem.Optionf("the rank is %d, and in a world of %d must be from 0 to %d", o.Rank, o.World, o.World-1)
	case o.Shuffle > ShuffleNone:
		return problem.Optionf("unknown shuffle %d", o.Shuffle)
	case o.Take.Count < 0 || !(o.Take.Share >= 0 && o.Take.Share <= 1) || o.Take.Count > 0 && o.Take.Share > 0:
		return problem.Optionf("{Options.Take} needs either a count from 1, or a share from 0 to 1")
	case o.PadStride < 0 || o.PadStride > maxPadStride:
		return problem.Optionf("the stride to pad to is %d, and must be from 1 to %d", o.PadStride, maxPadStride)
	case o.Bucket > 1 && !o.Pad && o.PadStride == 0:
		return problem.Optionf("bucketing needs padding: add {Options.Pad} or {Options.PadStride}")
	case o.WidthReduction < 0 || o.Cache.MaxSize < 0 || o.Memory < 0:
		return problem.Optionf("the width reduction, the memory and the cache's size cannot be negative")
	case o.FeaturesOnly && (len(o.Transform) > 0 || o.Pad || o.PadStride > 0 || o.Cache.Folder != ""):
		return problem.Optionf("a transform, padding and a cache need images, and only features were asked for")
	}
	return nil
}
