package decode_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
)

func file(content []byte) *sample.Image { return &sample.Image{Files: [][]byte{content}} }

// ownLoader has count samples with an image and a class. Visit, which may fail, sees each number that is loaded.
func ownLoader(t *testing.T, count int, options decode.Options, visit func(n int) error) *decode.Loader {
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: sample.Label, Kind: "class"}}
	loader, err := decode.NewSampleLoader(t.Context(), spec, count, func(_ context.Context, n int, into *sample.Sample) error {
		into.Values[0], into.Values[1] = file(fixture.PNG(6, 6, n)), &sample.Class{ID: int64(n)}
		return visit(n)
	}, options)
	require.NoError(t, err)
	return loader
}

func sound(int) error { return nil }

func TestOwnSamplesGiveTheBatchesThatShardsDo(t *testing.T) {
	options := decode.Options{BatchSize: 4, Shuffle: decode.ShuffleGlobal, Seed: 3, Transform: pipeline(t, "random-crop=4,flip")}
	want, err := firstBatch(t, newLoader(t, publish(t, record.None, numbered(square, 11)), options))
	require.NoError(t, err)
	got, err := firstBatch(t, ownLoader(t, 11, options, sound))
	require.NoError(t, err)
	assert.Equal(t, want.Keys, got.Keys)
	assert.Equal(t, want.Images, got.Images)
	assert.Equal(t, fmt.Sprint(got.Keys), fmt.Sprint(got.Classes))

	unbroken := collect(t, ownLoader(t, 11, options, sound).Epochs(t.Context(), 2))
	options.Resume = &unbroken[1].State
	assert.Equal(t, unbroken[2:], collect(t, ownLoader(t, 11, options, sound).Epochs(t.Context(), 2)))
}

func TestOwnSamplesMayNameTheirClasses(t *testing.T) {
	spec := sample.Spec{
		{Name: "image", Kind: "image"},
		{Name: sample.Label, Kind: "class", Classes: []string{"ant", "bee", "cat"}},
		{Name: "things", Kind: "objects", Classes: []string{"cat", "bee"}},
	}
	load := func(_ context.Context, n int, into *sample.Sample) error {
		name := []byte([]string{"cat", "bee", "ant"}[n])
		things := &sample.Objects{Boxes: []sample.Box{{Width: 1, Height: 1}}, Classes: sample.Classes{Names: [][]byte{name}}}
		*into = *sample.New("", file(fixture.PNG(6, 6, n)), &sample.Class{Name: name}, things)
		return nil
	}
	loader, err := decode.NewSampleLoader(t.Context(), spec, 3, load, decode.Options{Shuffle: decode.ShuffleNone, SkipBad: true})
	require.NoError(t, err)
	batch, err := firstBatch(t, loader)
	require.NoError(t, err)
	assert.Equal(t, []int64{2, 1}, batch.Classes)
	assert.Equal(t, []int64{0, 1}, sample.Elements[int64](batch.Array("things_classes")))
	assert.EqualError(t, batch.Skipped, `sample 2: its class "ant" is not among the Classes of the field "things"`)

	_, err = decode.NewSampleLoader(t.Context(), spec, 3, load, decode.Options{Features: []decode.Feature{{Name: "things", Kind: proto.Float}}})
	assert.ErrorContains(t, err, `a batch has "things" already`, "two arrays would share a name")
}

func TestOnlyASamplesOwnFaultIsSkipped(t *testing.T) {
	failAt2 := func(cause error) (*decode.Batch, error) {
		return firstBatch(t, ownLoader(t, 4, decode.Options{SkipBad: true}, func(n int) error { return map[int]error{2: cause}[n] }))
	}
	batch, err := failAt2(errors.New("no such row"))
	require.NoError(t, err)
	assert.ElementsMatch(t, []int64{0, 1, 3}, batch.Classes)
	assert.EqualError(t, batch.Skipped[0], "sample 2: no such row")
	_, err = failAt2(problem.IO.Wrap(errors.New("the database is down")))
	assert.EqualError(t, err, "sample 2: the database is down")
}

func TestABatcherGivesTheLoadersPixels(t *testing.T) {
	options := decode.Options{Shuffle: decode.ShuffleNone, Transform: pipeline(t, "resize=4,normalize=imagenet,chw")}
	want, err := firstBatch(t, ownLoader(t, 2, options, sound))
	require.NoError(t, err)
	batcher, err := decode.NewBatcher(options)
	require.NoError(t, err)
	var requests sync.WaitGroup
	for range 4 {
		requests.Go(func() {
			if batch, err := batcher.Batch(t.Context(), file(fixture.PNG(6, 6, 0)), file(fixture.PNG(6, 6, 1))); assert.NoError(t, err) {
				assert.Equal(t, want.Images, batch.Images)
				batch.Release()
			}
		})
	}
	requests.Wait()
	_, err = batcher.Batch(t.Context(), file(fixture.PNG(6, 6, 0)), file([]byte("no image")))
	assert.ErrorContains(t, err, "sample 1: ")
	_, err = batcher.Batch(t.Context())
	assert.ErrorContains(t, err, "at least one")
}

func TestBoxesFollowThePixelsAndBadOnesAreNamed(t *testing.T) {
	read := func(cache string, box ...float32) (*decode.Batch, error) {
		var builder proto.Builder
		builder.Bytes("image", fixture.PNG(8, 4, 0))
		builder.Floats("boxes", box...)
		options := decode.Options{Shuffle: decode.ShuffleGlobal, Transform: pipeline(t, "resize=16x8,center-crop=8"), Cache: decode.CacheOptions{Folder: cache}}
		loader := newLoader(t, foreign(t, publish(t, record.None, [][][]byte{{builder.Append(nil)}})), options)
		_, _ = firstBatch(t, loader) // With a cache, the next one comes from the memo.
		return firstBatch(t, loader)
	}
	for _, cache := range []string{"", t.TempDir()} {
		batch, err := read(cache, 0.5, 0.25, 0.125, 0.5)
		require.NoError(t, err)
		assert.Equal(t, []float32{4, 2, 6, 6}, sample.Elements[float32](batch.Array("boxes")))
	}
	for want, box := range map[string][]float32{
		"swapped": {0.5, 0.5, -0.25, 0.25}, "outside the image": {0.5, 0.5, 0.75, 0.25}, "finite": {float32(math.NaN()), 0, 1, 1},
	} {
		_, err := read("", box...)
		assert.ErrorContains(t, err, "record 0")
		assert.ErrorContains(t, err, want)
	}
}

// ledger is an Allocator that knows which blocks are out.
type ledger struct {
	blocks sync.Map
	err    error
}

func (l *ledger) Allocate(size int) ([]byte, error) {
	block := make([]byte, size, max(size, 16))
	l.blocks.Store(&block[0], true)
	return block, l.err
}

func (l *ledger) Free(block []byte) { l.blocks.Delete(&block[0]) }

func TestEveryArrayComesFromTheAllocatorAndGoesBack(t *testing.T) {
	folder, memory := publish(t, record.None, numbered(square, 40)), new(ledger)
	features, _ := decode.ParseFeatures("n:int64:*,label:bytes")
	options := decode.Options{BatchSize: 4, Dense: true, Features: features, Allocator: memory}
	for _, spec := range []string{"resize=4,unit", "gray"} {
		options.Transform = pipeline(t, spec)
		batch, err := firstBatch(t, newLoader(t, folder, options))
		require.NoError(t, err)
		var names []string
		for _, array := range batch.Arrays {
			_, given := memory.blocks.Load(&array.Data[0])
			assert.True(t, given, array.Name)
			names = append(names, array.Name)
		}
		assert.ElementsMatch(t, []string{
			"keys", "images", "seq_lens", "texts", "values", "indices", "dense_shape", "targets", "target_lengths", "n", "n;offsets", "label",
		}, names)
		batch.Release()
		for range memory.blocks.Range {
			t.Fatal("a block was not freed")
		}
	}
	memory.err = errors.New("no room")
	_, err := firstBatch(t, newLoader(t, folder, options))
	assert.ErrorIs(t, err, memory.err)
}

func TestManyWorkersStayWithinTheBudget(t *testing.T) {
	const batch, imageBytes = 4, 300 * 300 * 3 * 4
	for _, c := range []struct {
		memory, want int64
		release      bool
	}{{1, 2, true}, {2 * batch * imageBytes, 2, true}, {5.5 * batch * imageBytes, 5, true}, {6.5 * batch * imageBytes, 3, false}} {
		synctest.Test(t, func(t *testing.T) {
			var loaded atomic.Int64
			options := decode.Options{BatchSize: batch, Workers: 64, Memory: c.memory, Transform: pipeline(t, "resize=300,unit")}
			loader := ownLoader(t, 200, options, func(int) error { loaded.Add(1); return nil })
			for made, err := range loader.Epoch(t.Context(), 0) {
				if require.NoError(t, err); c.release {
					made.Release()
				}
				if synctest.Wait(); loader.Stats().Batches == 8 {
					break
				}
			}
			assert.Equal(t, c.want, loaded.Load()/batch-7, "the batches under way, with %d bytes", c.memory)
		})
	}
}
