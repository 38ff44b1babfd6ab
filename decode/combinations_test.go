package decode_test

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

const trialEpochs = 3

// TestFeaturesCombine checks that any mixture of options is refused at the start, or gives the same batches however it is run.
func TestFeaturesCombine(outer *testing.T) {
	kinds := tinyKinds(outer)
	rapid.Check(outer, func(t *rapid.T) {
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		base := drawOptions(t, kind)
		input := kind.drawInput(t, base.SkipBad)
		open := func(change func(*decode.Options)) *decode.Loader {
			options := base
			change(&options)
			loader, err := input(options)
			require.NoError(t, err)
			return loader
		}
		plain, err := input(base)
		if err != nil {
			require.Equal(t, problem.Usage, problem.KindOf(err), err)
			return
		}
		ctx := outer.Context()
		want, states := digests(plain.Epochs(ctx, trialEpochs), false)

		base.Workers, base.Memory = rapid.SampledFrom([]int{1, 5}).Draw(t, "workers"), rapid.SampledFrom([]int64{0, 10_000}).Draw(t, "memory")
		if rapid.Bool().Draw(t, "allocator") {
			base.Allocator = dirtyAllocator{}
		}
		reused := open(func(o *decode.Options) { o.Workers = 5 })
		got, _ := digests(reused.Epochs(ctx, trialEpochs), true)
		require.Equal(t, want, got, "with Release and five workers")

		epoch := rapid.IntRange(0, trialEpochs-1).Draw(t, "epoch")
		alone := open(func(o *decode.Options) { o.Transform = o.Transform.At(epoch) })
		require.Equal(t, gathered(ctx, alone, epoch), gathered(ctx, reused, epoch), "Gather")
		first, _ := digests(alone.Epoch(ctx, epoch), false)
		again, _ := digests(reused.Epoch(ctx, epoch), true)
		require.Equal(t, first, again, "an epoch against its steps alone")

		if !base.FeaturesOnly && !oneIn(t, 3, "no cache") {
			base.Cache.Folder = outer.TempDir()
			for _, cache := range []string{"cold", "warm"} {
				got, _ = digests(open(func(*decode.Options) {}).Epochs(ctx, trialEpochs), true)
				require.Equal(t, want, got, "with a %s cache", cache)
			}
		}
		if len(states) > 0 {
			step := rapid.IntRange(0, len(states)-1).Draw(t, "step")
			got, _ = digests(open(func(o *decode.Options) { o.Resume = &states[step] }).Epochs(ctx, trialEpochs), true)
			require.Equal(t, want[step+1:], got, "after a resume")
		}
	})
}

func TestAWarmCacheKeepsSelectionsNoiseAndMixup(t *testing.T) {
	set := tinyKinds(t)[1].sets[false][0]
	for name, options := range map[string]decode.Options{
		"a selection":           {Where: "weight > 0", Transform: pipeline(t, "resize=8")},
		"noise after a crop":    {Transform: pipeline(t, "invert,center-crop=9,noise")},
		"mixup in a late epoch": {Shuffle: decode.ShuffleGlobal, SkipBad: true, Transform: pipeline(t, "resize=8,unit,mixup=1:epochs=1-")},
	} {
		var runs [3][]string
		cache := t.TempDir()
		for i, folder := range []string{"", cache, cache} {
			options.Cache.Folder = folder
			loader, err := decode.NewLoader(t.Context(), set, options)
			require.NoError(t, err)
			runs[i], _ = digests(loader.Epochs(t.Context(), trialEpochs), true)
			require.Equal(t, runs[0], runs[i], name)
		}
	}
}

func TestAMixThatRenumbersClassesKeepsEachSetsFeatures(t *testing.T) {
	kind := tinyKinds(t)[0]
	boxClasses := kind.spec()[1].ClassFeature()
	features, _ := decode.ParseFeatures("image:bytes:*,tags:int64," + boxClasses + ":int64:*")
	ingredients := []decode.Ingredient{{Set: kind.sets[false][0], Share: 1}, {Set: kind.sets[false][2], Share: 1}}
	loader, err := decode.NewMixLoader(t.Context(), ingredients, decode.Options{Where: "key == 2", Features: features, Transform: pipeline(t, "resize=8")})
	require.NoError(t, err)
	batch, err := loader.Gather(t.Context(), 0, 0, 1)
	require.NoError(t, err)
	require.Equal(t, []int{0, 1, 2}, batch.Column("image").Offsets)
	require.Equal(t, []int64{2, 3}, batch.Column("tags").Ints)
	require.Equal(t, []int64{2, 0, 3, 1}, batch.Column(boxClasses).Ints)
}

// oneIn draws true about once in so many times.
func oneIn(t *rapid.T, times int, name string) bool {
	return rapid.Permutation(slices.Concat(make([]bool, times-1), []bool{true})).Draw(t, name)[0]
}

func drawOptions(t *rapid.T, kind *tinyKind) decode.Options {
	o := decode.Options{
		Workers: 1, MinAfterDequeue: 2, Seed: rapid.Uint64Range(0, 99).Draw(t, "seed"),
		BatchSize: rapid.SampledFrom([]int{3, 1, 2, 11}).Draw(t, "batch"), World: rapid.IntRange(1, 2).Draw(t, "world"),
		Shuffle: decode.Shuffle(rapid.IntRange(0, 2).Draw(t, "shuffle")), SkipBad: rapid.Bool().Draw(t, "skip"),
		DropLast: oneIn(t, 8, "drop last"), Balance: oneIn(t, 8, "balance"), FeaturesOnly: oneIn(t, 16, "features only"),
	}
	o.Rank = rapid.IntRange(0, o.World-1).Draw(t, "rank")
	o.SkipBad = o.SkipBad || o.Balance // One sample has no class.
	if oneIn(t, 5, "where") {
		o.Where = "weight > 0"
	}
	if oneIn(t, 8, "take") {
		o.Take.Count = 7
	}
	if oneIn(t, 8, "weights") {
		o.Weights = "weight"
	}
	if o.FeaturesOnly || oneIn(t, 4, "features") {
		o.Features, _ = decode.ParseFeatures("weight:float,key:bytes,tags:multi-hot")
	}
	if o.FeaturesOnly {
		return o
	}
	if o.Pad = oneIn(t, 4, "pad"); oneIn(t, 4, "stride") {
		o.PadStride = 8
	}
	if o.Pad || o.PadStride > 0 {
		o.PadValue, o.Bucket = 1, rapid.IntRange(1, 3).Draw(t, "bucket")
	}
	if rapid.Bool().Draw(t, "extras") {
		kind.extras(&o)
	}
	o.Decoding.Depth, o.Transform = kind.depth, drawSteps(t, kind, &o)
	return o
}

// drawSteps draws a pipeline whose images can share a batch. Any step may be limited to some epochs.
func drawSteps(t *rapid.T, kind *tinyKind, o *decode.Options) transform.Pipeline {
	var spelled []string
	add := func(times int, steps ...string) {
		if oneIn(t, times, steps[0]) {
			spelled = append(spelled, rapid.SampledFrom(steps).Draw(t, "step")+rapid.SampledFrom([]string{"", "", ":epochs=0", ":epochs=1", ":epochs=1-"}).Draw(t, "epochs"))
		}
	}
	sizes := []string{"resize=16", "resize=20x12:bicubic", "letterbox=16", "random-resized-crop=12", "center-crop=18", "crop-or-pad=20"}
	if o.Pad || o.PadStride > 0 {
		sizes = append(sizes, "resize-height=12", "resize-height=16")
	}
	if o.PadStride > 0 {
		sizes = append(sizes, "resize-short=14", "scale-jitter=20:scale=0.6-1.4", "flip")
	}
	changes := []string{
		"flip", "vflip", "invert", "random-rotate=20:fill=114", "random-affine=degrees=9:scale=0.8-1.2:fill=114", "rotate=10", "erase=0.7", "pad=1/2/3/0",
		"equalize", "color-jitter=brightness=0.4:hue=0.1", "trivial-augment", "gaussian=3", "noise=0.1", "perspective=0.3", "random-gray=0.5",
		"erase=1:noise", "jpeg=60", "autocontrast", "sharpness=2", "adjust-contrast=1.3", "elastic", "shear-x=0.2", "translate-y=3", "contrast", "rgb",
	}
	add(3, "gray", "resize-short=20", "transpose", "median=3", "center-crop=15", "window=100:150", "background=white")
	add(4, changes...)
	size := rapid.SampledFrom(sizes).Draw(t, "size")
	if oneIn(t, 2, "sizes change") {
		other := rapid.SampledFrom(slices.Concat(kind.sizes, sizes)).Draw(t, "other size")
		ranges := rapid.Permutation([]string{":epochs=0", ":epochs=1-"}).Draw(t, "ranges")
		size += ranges[0] + "," + other + ranges[1]
	}
	spelled = append(spelled, size)
	add(2, slices.Concat(kind.changes, changes)...)
	add(3, changes...)
	floats := rapid.SampledFrom([]string{"", "unit", "normalize=0.5:0.25,chw", "unit,float16", "unit,bfloat16,chw", "unit:epochs=1"}).Draw(t, "floats")
	if oneIn(t, 6, "views") {
		add(1, "view=2")
		spelled = append(spelled, "random-resized-crop=8")
		add(2, changes...)
	}
	if spelled = append(spelled, floats); kind.mixings != nil && !o.Pad && o.PadStride == 0 {
		add(2, kind.mixings...)
	}
	t.Log(spelled)
	steps, err := transform.Parse(strings.Join(spelled, ","))
	require.NoError(t, err)
	return steps
}

// dirtyAllocator gives memory that is not zero.
type dirtyAllocator struct{}

func (dirtyAllocator) Allocate(size int) ([]byte, error) {
	return bytes.Repeat([]byte{0xa5}, max(size, 16))[:size], nil
}

func (dirtyAllocator) Free([]byte) {}

// digests describes each batch, and then any error. With release, it overwrites each batch and releases it.
// Without, it looks at them only once all are made.
func digests(batches iter.Seq2[*decode.Batch, error], release bool) (all []string, states []decode.State) {
	var kept []*decode.Batch
	var failure []string
	for batch, err := range batches {
		if err != nil {
			failure = []string{describeFault(err)}
		} else if states = append(states, batch.State()); release {
			all = append(all, digest(batch))
			for _, array := range batch.Arrays {
				clear(array.Data)
			}
			batch.Release()
		} else {
			kept = append(kept, batch)
		}
	}
	for _, batch := range kept {
		all = append(all, digest(batch))
	}
	return append(append([]string{}, all...), failure...), states
}

func digest(b *decode.Batch) string {
	text := fmt.Sprintln(b.Epoch, b.Keys, b.Classes, b.Texts, b.SoftLabels, b.Images.Shape, len(b.Views), b.Columns)
	for _, a := range slices.Concat(b.Arrays, []sample.Array{{Name: "Images", Data: b.Images.Uint8}}) {
		text += fmt.Sprintln(a.Name, a.Type, a.Shape, a.Starts, crc32.ChecksumIEEE(a.Data))
	}
	for _, skipped := range b.Skipped {
		text += describeFault(skipped)
	}
	return text
}

// describeFault leaves out the offset, which is not known of a record that was read from a copy.
func describeFault(err error) string {
	fault := problem.Of(err)[0]
	return fmt.Sprintln(fault.File, fault.Record, fault.Key, fault.Err)
}

func gathered(ctx context.Context, loader *decode.Loader, epoch int) string {
	batch, err := loader.Gather(ctx, epoch, 4, 0, 4, 5)
	if err != nil {
		return describeFault(err)
	}
	defer batch.Release()
	return digest(batch)
}
