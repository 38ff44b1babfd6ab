package decode_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// classOf makes the first class common: of ten samples, seven have it, two the second and one the third.
func classOf(n int) int { return []int{0, 1, 0, 0, 2, 0, 0, 1, 0, 0}[n%10] }

// skewed publishes a set whose keys are CLASS/NUMBER. Sample n has the weight n%4, and the width 5+n%3.
func skewed(t *testing.T, compression record.Compression, classes string, sizes ...int) string {
	names, folder := strings.Fields(classes), t.TempDir()
	description := schema.Description{Classes: names, Features: map[string]string{"image": "bytes", "label": "int64", "weight": "float", "n": "int64"}}
	shards := numbered(func(n int) []byte {
		var builder proto.Builder
		builder.Bytes("image", fixture.PNG(5+n%3, 6, n))
		builder.Bytes("key", fmt.Append(nil, names[classOf(n)], "/", n))
		builder.Ints("label", int64(classOf(n)))
		builder.Floats("weight", float32(n%4))
		builder.Ints("n", int64(n))
		return builder.Append(nil)
	}, sizes...)
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{Description: description}, compression, shards...))
	return folder
}

func numberOf(key string) int {
	n, _ := strconv.Atoi(path.Base(key))
	return n
}

func tally(keys []string) (byClass map[string]int, byNumber map[int]int) {
	byClass, byNumber = map[string]int{}, map[int]int{}
	for _, key := range keys {
		byClass[path.Dir(key)]++
		byNumber[numberOf(key)]++
	}
	return byClass, byNumber
}

func drawn(t *testing.T, folder string, epochs int, options decode.Options) []string {
	options.Transform = pipeline(t, "resize=4")
	return keysOf(collect(t, newLoader(t, folder, options).Epochs(t.Context(), epochs)))
}

func mixOf(t *testing.T, options decode.Options, folders []string, shares ...float64) (*decode.Loader, error) {
	var ingredients []decode.Ingredient
	for i, folder := range folders {
		set, err := shard.Open(t.Context(), folder, shard.Options{})
		require.NoError(t, err)
		ingredients = append(ingredients, decode.Ingredient{Set: set, Share: shares[i]})
	}
	return decode.NewMixLoader(t.Context(), ingredients, options)
}

func TestWhereKeepsJustTheSamplesThatMeetIt(t *testing.T) {
	folder := skewed(t, record.None, "cat dog 7", 25, 0, 15)
	for condition, keeps := range map[string]func(n int) bool{
		"label == cat":                               func(n int) bool { return classOf(n) == 0 },
		`label='dog' || label = 7`:                   func(n int) bool { return classOf(n) > 0 },
		"label == 1":                                 func(n int) bool { return classOf(n) == 1 },
		"label NOT IN [cat, “dog”]":                  func(n int) bool { return classOf(n) == 2 },
		"label ~ ^d or n<5 and weight != 0":          func(n int) bool { return classOf(n) == 1 || n < 5 && n%4 != 0 },
		"!(weight >= 1.5 or width > 5) && height==6": func(n int) bool { return n%4 < 2 && n%3 == 0 },
		`key ~ "/3\d$" and len(key) <= 4`:            func(n int) bool { return n == 34 },
		"n in (3, 39) and n > -1":                    func(n int) bool { return n == 3 || n == 39 },
	} {
		var want, got []int
		for n := range 40 {
			if keeps(n) {
				want = append(want, n)
			}
		}
		for _, key := range drawn(t, folder, 1, decode.Options{Where: condition, Shuffle: decode.ShuffleNone}) {
			got = append(got, numberOf(key))
		}
		assert.Equal(t, want, got, condition)
	}
}

func TestSamplingRefusals(t *testing.T) {
	folder := skewed(t, record.None, "cat dog fox", 20)
	for want, options := range map[string]decode.Options{
		`no class "cta"; it has cat, dog, fox`: {Where: "label == cta"},
		`no class "3"`:                         {Where: "label != 3"},
		`no sample has the field "nn"`:         {Where: "nn != 1"},
		`the field "wide"`:                     {Weights: "wide", SkipBad: true},
		"where a value must follow":            {Where: "n =="},
		`it has dog in place of "and"`:         {Where: "label == cat dog"},
		`where ")" must follow`:                {Where: "(n == 1"},
		"n holds numbers":                      {Where: "n == one"},
		"none of the 20 samples":               {Where: "n > 20"},
		"no sample to draw":                    {Where: "n == 4", Weights: "weight"},
		"cannot keep the stored order":         {Balance: true, Shuffle: decode.ShuffleNone},
		"a share from 0 to 1":                  {Take: decode.Take{Share: 2}},
	} {
		_, err := tryLoader(folder, shard.Options{}, options)
		require.ErrorContains(t, err, want)
		assert.Equal(t, problem.Usage, problem.KindOf(err), want)
	}
	_, err := tryLoader(publish(t, record.None, numbered(square, 3)), shard.Options{}, decode.Options{Balance: true})
	assert.ErrorContains(t, err, "needs a class label")
}

func TestTakeIsOneSeededPartForAllEpochs(t *testing.T) {
	folder := skewed(t, record.Gzip, "cat dog fox", 60, 40)
	part := func(text string, seed uint64) []string {
		options := decode.Options{Seed: seed}
		require.NoError(t, options.Take.Set(text))
		return slices.Compact(slices.Sorted(slices.Values(drawn(t, folder, 3, options))))
	}
	for text, want := range map[string]int{"0.25": 25, "7 %": 7, "1": 1, "1.0": 100, "30": 30, "500": 100, "1e-9": 1} {
		assert.Len(t, part(text, 0), want, text)
	}
	assert.Subset(t, part("30", 1), part("10%", 1))
	assert.NotEqual(t, part("30", 1), part("30", 2))
	for _, text := range []string{"0", "-1", "1.5", "101%", "nan", "half"} {
		assert.Error(t, new(decode.Take).Set(text), text)
	}
}

func TestBalanceDrawsClassesEquallyAndMembersInTurn(t *testing.T) {
	keys := drawn(t, skewed(t, record.None, "cat dog fox", 50, 40), 21, decode.Options{Balance: true})
	byClass, byNumber := tally(keys[:90])
	assert.Equal(t, map[string]int{"cat": 30, "dog": 30, "fox": 30}, byClass)
	assert.Len(t, byNumber, 30+18+9)
	early, _ := tally(keys[:30])
	assert.Len(t, early, 3, "the classes are shuffled together")
	_, byNumber = tally(keys)
	for n := range 90 {
		assert.Equal(t, []int{10, 35, 70}[classOf(n)], byNumber[n], n)
	}
}

func TestBalanceSharesAnEpochAmongTheClassesOfBoxesAndColumns(t *testing.T) {
	// Of ten samples, two have no class, one has the rare class beside the common one, and seven have the common one twice.
	classes := [][]int64{{}, {}, {0, 1}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}}
	for _, kind := range []string{"objects", "classes"} {
		load := func(_ context.Context, n int, into *sample.Sample) error {
			ids := sample.Classes{IDs: classes[n%10]}
			var value sample.Value = &ids
			if kind == "objects" {
				value = &sample.Objects{Classes: ids, Boxes: slices.Repeat([]sample.Box{{Width: 1, Height: 1}}, len(ids.IDs))}
			}
			*into = *sample.New(fmt.Sprint(ids.IDs, "/", n), sample.NewImage(frame(0)), value)
			return nil
		}
		spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: "things", Kind: kind, Classes: []string{"common", "rare"}}}
		loader, err := decode.NewSampleLoader(t.Context(), spec, 20, load, decode.Options{Balance: true, Transform: steps})
		require.NoError(t, err)
		byClasses, _ := tally(keysOf(collect(t, loader.Epochs(t.Context(), 2))))
		assert.Equal(t, map[string]int{"[]": 8, "[0 1]": 16 + 2, "[0 0]": 14}, byClasses, kind)
	}
}

func TestWeightsDrawInProportion(t *testing.T) {
	folder := skewed(t, record.None, "cat dog fox", 25, 15)
	_, byNumber := tally(drawn(t, folder, 150, decode.Options{Weights: "weight"}))
	for n := range 40 {
		assert.InDelta(t, 100*(n%4), byNumber[n], float64(30*min(n%4, 1)), n)
	}
	byClass, _ := tally(drawn(t, folder, 1, decode.Options{Weights: "weight", Balance: true, Where: "label != fox"}))
	assert.Equal(t, map[string]int{"cat": 18, "dog": 18}, byClass)
}

func TestRepeatsAreAugmentedApart(t *testing.T) {
	options := decode.Options{Where: "n < 2", Weights: "weight", BatchSize: 1, Transform: pipeline(t, "random-resized-crop=8:scale=0.2-0.6")}
	batches := collect(t, newLoader(t, skewed(t, record.None, "cat dog fox", 5), options).Epoch(t.Context(), 0))
	require.Equal(t, []string{"dog/1", "dog/1"}, keysOf(batches))
	assert.NotEqual(t, batches[0].Content, batches[1].Content)
}

func TestABadWeightNamesItsSample(t *testing.T) {
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: "weight", Kind: "floats"}}
	load := func(_ context.Context, n int, into *sample.Sample) error {
		sample.First[*sample.Image](into).Files = [][]byte{fixture.PNG(4, 4, n)}
		sample.First[*sample.Floats](into).Values = []float32{float32(2 - n)}
		return nil
	}
	_, err := decode.NewSampleLoader(t.Context(), spec, 4, load, decode.Options{Weights: "weight"})
	require.ErrorContains(t, err, "sample 3: its weight is -1")
	loader, err := decode.NewSampleLoader(t.Context(), spec, 4, load, decode.Options{Weights: "weight", SkipBad: true})
	require.NoError(t, err)
	assert.Len(t, loader.Skipped(), 1)
	assert.ElementsMatch(t, []string{"0", "0", "1"}, keysOf(collect(t, loader.Epoch(t.Context(), 0))))
}

func TestMixMeetsItsSharesAndJoinsClassesByName(t *testing.T) {
	folders := []string{skewed(t, record.None, "cat dog fox", 50, 30), skewed(t, record.Zlib, "owl cat elk", 20)}
	options := decode.Options{Transform: pipeline(t, "resize=4"), Features: []decode.Feature{{Name: "label", MultiHot: true}}}
	loader, err := mixOf(t, options, folders, 1, 3)
	require.NoError(t, err)
	require.Equal(t, []string{"cat", "dog", "fox", "owl", "elk"}, loader.Classes())
	second := 0
	for batch, err := range loader.Epoch(t.Context(), 0) {
		require.NoError(t, err)
		for i, key := range batch.Keys {
			require.Equal(t, key[:3], loader.Classes()[batch.Classes[i]])
			require.EqualValues(t, 1, batch.Column("label").Floats[5*i+int(batch.Classes[i])])
			if key[:3] == []string{"owl", "cat", "elk"}[classOf(numberOf(key))] {
				second++
			}
		}
	}
	assert.Equal(t, 75, second)

	options.Features, options.Where, options.Balance = nil, "label in (cat, elk)", true
	loader, err = mixOf(t, options, folders, 0.2, 0.8)
	require.NoError(t, err)
	byClass, _ := tally(keysOf(collect(t, loader.Epochs(t.Context(), 5))))
	assert.InDelta(t, 0.4*5*(56+4+2), byClass["elk"], 3)
	assert.Len(t, byClass, 2)
}

func TestMixJoinsCharsetsOrRefuses(t *testing.T) {
	digits, letters := publish(t, record.None, numbered(square, 4)), t.TempDir()
	manifest := shard.Manifest{Description: schema.Description{Charset: []string{"x", "3", "2", "1", "0"}}}
	require.NoError(t, fixture.Publish(t.Context(), letters, publishing.Options{}, manifest, record.None, numbered(square, 4)...))
	loader, err := mixOf(t, decode.Options{}, []string{letters, digits}, 1, 1)
	require.NoError(t, err)
	assert.Equal(t, "x3210456789", strings.Join(loader.Spec()[loader.Spec().Index("label")].Charset, ""))
	batch, err := firstBatch(t, loader)
	require.NoError(t, err)
	for i, text := range batch.Texts {
		assert.EqualValues(t, strings.Index("x3210", text), batch.Sparse.Values[i])
	}

	named := skewed(t, record.None, "cat dog fox", 5)
	for want, other := range map[string]string{
		"lacks or has in another form": digits,
		"has only ids":                 foreign(t, skewed(t, record.None, "cat dog fox", 5)),
		"two classes of one name":      skewed(t, record.None, "cat cat fox", 5),
	} {
		_, err := mixOf(t, decode.Options{}, []string{named, other}, 1, 1)
		assert.ErrorContains(t, err, want)
	}
}

func TestSamplingKeepsTheLoadersPromises(t *testing.T) {
	testenv.Heavy(t)
	sets := []string{skewed(t, record.None, "cat dog fox", 1, 20, 0, 9), skewed(t, record.Gzip, "dog cat elk", 18, 12), skewed(t, record.Zlib, "cat dog fox", 17, 13)}
	for i, folder := range sets {
		for j, options := range []decode.Options{
			{Where: "weight > 0"}, {Where: "n > 1", Take: decode.Take{Share: 0.6}, Shuffle: decode.ShuffleNone, Bucket: 2},
			{Balance: true, Take: decode.Take{Count: 20}}, {Weights: "weight", DropLast: true}, {Where: "n < 10", Bucket: 2},
		} {
			options.BatchSize, options.MinAfterDequeue, options.World, options.Pad = 3, 2, 2, true
			options.Transform = pipeline(t, "resize-height=4:epochs=0,resize-height=5:epochs=1-,flip")
			open := func(options decode.Options) *decode.Loader {
				if j < 4 {
					return newLoader(t, folder, options)
				}
				loader, err := mixOf(t, options, []string{folder, sets[(i+1)%3]}, 2, 1)
				require.NoError(t, err)
				return loader
			}
			var keys []string
			for options.Rank = range 2 {
				options.Resume = nil
				steps, _ := open(options).Steps(t.Context())
				unbroken := collect(t, open(options).Epochs(t.Context(), 2))
				require.Len(t, unbroken, 2*int(steps))
				keys = append(keys, keysOf(unbroken[:steps])...)
				for step, last := range unbroken {
					options.Resume, options.Workers = &last.State, 1+step%3
					resumed := collect(t, open(options).Epochs(t.Context(), 2))
					require.Equal(t, unbroken[step+1:], append([]seen{}, resumed...), "set %d, case %d, after step %d", i, j, step)
				}
			}
			length, _ := open(options).Len(t.Context())
			assert.EqualValues(t, []int{22, 17, 20, 30, 20}[j], length)
			if assert.Len(t, keys, int(length)); j < 2 {
				assert.Len(t, slices.Compact(slices.Sorted(slices.Values(keys))), len(keys))
			}
			options.Where, options.Take, options.Balance, options.Weights = "", decode.Take{}, false, ""
			_, err := tryLoader(folder, shard.Options{}, options)
			assert.ErrorContains(t, err, []string{"where was", "take was 60%", "balance was", "weights was", "mix was [2 1]"}[j])
		}
	}
}

func TestAMosaicAndGatherUseOnlyTheSelectedSamples(t *testing.T) {
	options := decode.Options{Where: "key == 2", Transform: pipeline(t, "mosaic=32")}
	var loads [5]int
	options.Workers = 1
	loader, err := decode.NewSampleLoader(t.Context(), sample.Spec{{Name: "image", Kind: "image"}}, 5, func(_ context.Context, n int, into *sample.Sample) error {
		into.Key, sample.First[*sample.Image](into).Files = fmt.Append(nil, n), [][]byte{fixture.PNG(8, 8, n)}
		loads[n]++
		return nil
	}, options)
	require.NoError(t, err)
	batch, err := loader.Gather(t.Context(), 0, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"2"}, batch.Keys)
	assert.Equal(t, [5]int{1, 1, 1 + 4, 1, 1}, loads)
}

func TestStepsFollowTheEpoch(t *testing.T) {
	folder := skewed(t, record.None, "cat dog fox", 4)
	steps := "resize=4:epochs=0-1,resize=8:epochs=2,resize=6:epochs=3-,mixup=1:epochs=-2"
	assert.Equal(t, "resize=4:epochs=0-1,resize=8:epochs=2-2,resize=6:epochs=3-,mixup=1:epochs=0-2", pipeline(t, steps).String())
	assert.Equal(t, pipeline(t, "classic=64").String(), pipeline(t, "classic=32:epochs=0-4,classic=64:epochs=5-").At(5).String())
	loader := newLoader(t, folder, decode.Options{Transform: pipeline(t, steps), Cache: decode.CacheOptions{Folder: t.TempDir()}})
	var got []string
	for batch, err := range loader.Epochs(t.Context(), 5) {
		require.NoError(t, err)
		got = append(got, fmt.Sprint(batch.Images.Shape[1], len(batch.SoftLabels)))
		batch.Release()
	}
	assert.Equal(t, []string{"4 12", "4 12", "8 12", "6 0", "6 0"}, got)
	batch, err := loader.Gather(t.Context(), 2, 1)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 8, 8, 3}, batch.Images.Shape)

	for steps, want := range map[string]string{
		"resize=4:epochs=0-9,resize=8:epochs=10-19": "a size in epoch 20",
		"resize=4:epochs=0-10,resize=8:epochs=10-":  "both would run in epoch 10",
		"unit,posterize=4:epochs=80-":               "in epoch 80: transform posterize",
	} {
		_, err := tryLoader(folder, shard.Options{}, decode.Options{Transform: pipeline(t, steps)})
		require.ErrorContains(t, err, want)
		assert.Equal(t, problem.Usage, problem.KindOf(err))
	}
}

func TestBucketsGroupPhotosByAspectRatio(t *testing.T) {
	photo := func(n int) []byte { return example(n, fixture.PNG([]int{8, 16, 32}[n%3], 16, n)) }
	options := decode.Options{BatchSize: 4, Bucket: 6, PadStride: 4, Transform: pipeline(t, "resize-short=8")}
	shapes := map[string]int{}
	for batch, err := range newLoader(t, publish(t, record.None, numbered(photo, 24)), options).Epoch(t.Context(), 0) {
		require.NoError(t, err)
		shapes[fmt.Sprint(batch.Images.Shape[1:3])]++
	}
	assert.Equal(t, map[string]int{"[16 8]": 2, "[8 8]": 2, "[8 16]": 2}, shapes)
}

func TestAMixReportsADamagedRecordOfAShardThatIsOneStream(t *testing.T) {
	records := fixture.Records(record.None, square(0), square(1))
	records[len(records)-10]++
	var stream bytes.Buffer
	compressor := zlib.NewWriter(&stream)
	_, _ = compressor.Write(records) // Close reports a failure.
	require.NoError(t, compressor.Close())
	features, _ := decode.ParseFeatures("n:int64:*")
	loader, err := mixOf(t, decode.Options{FeaturesOnly: true, Features: features}, []string{fixture.Files{"a.tfrecord": stream.Bytes()}.Write(t)}, 1)
	require.NoError(t, err)
	assert.ErrorContains(t, lastError(loader.Epoch(t.Context(), 0)), "a.tfrecord: record 1 at byte")
}

func TestAPhaseGivesWhatItsStepsAloneDo(t *testing.T) {
	folder := publish(t, record.None, numbered(square, 12))
	secondEpoch := func(steps string) (images []string) {
		options := decode.Options{BatchSize: 2, Pad: true, Transform: pipeline(t, steps)}
		for batch, err := range newLoader(t, folder, options).Epochs(t.Context(), 2) {
			require.NoError(t, err)
			if batch.Epoch == 1 {
				images = append(images, fmt.Sprint(batch.Keys, batch.Images))
			}
			batch.Release()
		}
		return images
	}
	for steps, alone := range map[string]string{
		"resize=8:epochs=0,resize-height=4:epochs=1-": "resize-height=4",
		"resize=4,unit:epochs=0":                      "resize=4",
		"resize-height=4,unit:epochs=0":               "resize-height=4",
	} {
		assert.True(t, slices.Equal(secondEpoch(alone), secondEpoch(steps)), steps)
	}
}
