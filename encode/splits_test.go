package encode_test

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

var fifths = encode.Shares{"train": 0.6, "val": 0.2, "test": 0.2}

// growingSet is a folder that is packed into more than once.
type growingSet struct {
	*testing.T
	folder string
	layout source.Options
}

func newSet(t *testing.T, layout source.Options) growingSet {
	return growingSet{t, filepath.Join(t.TempDir(), "out"), layout}
}

func (s growingSet) try(files fixture.Files, options encode.Options) (*encode.Report, error) {
	return encode.Pack(s.Context(), source.Folder(files.Write(s), s.layout), s.folder, options)
}

func (s growingSet) pack(files fixture.Files, options encode.Options) *encode.Report {
	report, err := s.try(files, options)
	require.NoError(s, err)
	return report
}

type placed struct {
	split string
	class int64
}

// places returns where each key is.
func (s growingSet) places() map[string]placed {
	catalog, err := shard.Find(s.Context(), shard.Options{}, s.folder)
	require.NoError(s, err)
	places := map[string]placed{}
	for _, split := range catalog.Shards[0].Manifest.Splits {
		for _, stored := range samplesIn(s.T, s.folder, split.Name) {
			require.NotContains(s, places, string(stored.Key))
			places[string(stored.Key)] = placed{split.Name, sample.First[*sample.Class](stored).ID}
		}
	}
	return places
}

func (s growingSet) counts() map[placed]int {
	counts := map[placed]int{}
	for _, place := range s.places() {
		counts[place]++
	}
	return counts
}

// numbered makes images of their own, named by a format from first up to end.
func numbered(format string, first, end int) fixture.Files {
	files := fixture.Files{}
	for n := first; n < end; n++ {
		files[fmt.Sprintf(format, n)] = fixture.PNG(4, 4, n)
	}
	return files
}

func merged(parts ...fixture.Files) fixture.Files {
	all := fixture.Files{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func TestMadeSplitsAreSeededAndStratified(t *testing.T) {
	files := merged(numbered("cat/%d.png", 0, 40), numbered("dog/%d.png", 40, 45))
	var places []map[string]placed
	for _, seed := range []uint64{1, 1, 2} {
		set := newSet(t, source.Options{})
		set.pack(files, encode.Options{Shares: fifths, Seed: seed})
		assert.Equal(t, map[placed]int{{"train", 0}: 24, {"val", 0}: 8, {"test", 0}: 8, {"train", 1}: 3, {"val", 1}: 1, {"test", 1}: 1}, set.counts())
		places = append(places, set.places())
	}
	assert.Equal(t, places[0], places[1])
	assert.NotEqual(t, places[0], places[2])
}

func TestCopiesAndGroupsStayInOneSplit(t *testing.T) {
	steps, err := transform.Parse("gray")
	require.NoError(t, err)
	first := numbered("cat/p%d_a.png", 0, 20)
	copies, relatives := numbered("dog/copy%d_a.png", 0, 20), fixture.Files{}
	for n := range 20 {
		relatives[fmt.Sprintf("dog/p%d_b.png", n)] = fixture.PNG(4, 4, 100+n)
	}
	all := merged(first, copies, relatives)
	for name, runs := range map[string][]encode.Options{
		"at once":                 {{Shares: fifths}},
		"appended":                {{Shares: fifths}, {Shares: fifths, Append: true, AllowNewLabels: true, Seed: 1}},
		"appended with no shares": {{Shares: fifths}, {Append: true, AllowNewLabels: true}},
		"appended, transformed":   {{Shares: fifths, Transform: steps}, {Append: true, AllowNewLabels: true, Transform: steps}},
	} {
		set := newSet(t, source.Options{GroupPattern: `/(\w+)_`})
		if len(runs) > 1 {
			set.pack(first, runs[0])
		}
		assert.Empty(t, set.pack(all, runs[len(runs)-1]).Copies, name)
		places := set.places()
		for n := range 20 {
			want := places[fmt.Sprintf("cat/p%d_a.png", n)].split
			assert.Equal(t, want, places[fmt.Sprintf("dog/copy%d_a.png", n)].split, name)
			assert.Equal(t, want, places[fmt.Sprintf("dog/p%d_b.png", n)].split, name)
		}
		assert.Equal(t, 4, set.counts()[placed{"test", 0}], name)
	}
}

func TestACopyThatCannotBeReadAtFirstStaysOutOfAnotherSplit(t *testing.T) {
	var read sync.Map
	flaky := &storetest.Spy{Fail: func(operation, path string) error {
		if operation != "Open" || !strings.Contains(path, "copy") {
			return nil
		} else if _, before := read.LoadOrStore(path, nil); !before {
			return syscall.EIO
		}
		return nil
	}}
	set := newSet(t, source.Options{Store: flaky, Layout: "folders"})
	files := merged(numbered("cat/p%d.png", 0, 60), numbered("cat/copy%d.png", 0, 10))
	assert.NotEmpty(t, set.pack(files, encode.Options{Shares: encode.Shares{"train": 0.5, "test": 0.5}}).Copies)
}

func TestAPatientsSingleSlicesStayInOneSplit(t *testing.T) {
	files := fixture.Files{}
	for n := range 40 {
		patient := n / 4
		slice := fixture.Slice{Patient: fmt.Sprint("p", patient), Series: fmt.Sprint(patient), Instance: n, Frames: "a"}
		files[fmt.Sprintf("%c/%d/%d.dcm", "ab"[patient%2], patient, n)] = slice.DICOM()
	}
	set := newSet(t, source.Options{})
	set.pack(files, encode.Options{Shares: fifths})
	splitOf := map[string]string{}
	for key, place := range set.places() {
		patient := path.Dir(key)
		splitOf[patient] = cmp.Or(splitOf[patient], place.split)
		assert.Equal(t, splitOf[patient], place.split, key)
	}
	assert.Equal(t, map[placed]int{{"train", 0}: 12, {"val", 0}: 4, {"test", 0}: 4, {"train", 1}: 12, {"val", 1}: 4, {"test", 1}: 4}, set.counts())
}

func TestAnAppendedCopyJoinsItsOriginalThatLeftTheSource(t *testing.T) {
	for _, pipeline := range []string{"", "resize=2", "random-crop=3"} {
		steps, err := transform.Parse(pipeline)
		require.NoError(t, err)
		set := newSet(t, source.Options{})
		set.pack(numbered("cat/%d.png", 0, 20), encode.Options{Shares: fifths, Transform: steps})
		assert.Empty(t, set.pack(numbered("cat/copy%d.png", 0, 20), encode.Options{Shares: fifths, Transform: steps, Append: true, Seed: 1}).Copies, pipeline)
		places := set.places()
		for n := range 20 {
			assert.Equal(t, places[fmt.Sprintf("cat/%d.png", n)], places[fmt.Sprintf("cat/copy%d.png", n)], pipeline)
		}
	}
}

func TestSharesDivideOnlyTheSourcesTrainSplit(t *testing.T) {
	set, files := newSet(t, source.Options{}), merged(numbered("train/cat/%d.png", 0, 4), numbered("test/cat/%d.png", 4, 6))
	_, err := set.try(files, encode.Options{Shares: fifths})
	assert.ErrorContains(t, err, "the source has its own splits")
	set.pack(files, encode.Options{Shares: encode.Shares{"train": 0.5, "val": 0.5}})
	assert.Equal(t, map[placed]int{{"train", 0}: 2, {"val", 0}: 2, {"test", 0}: 2}, set.counts())
}

func TestAPictureStaysInOneSplit(t *testing.T) {
	files := merged(numbered("train/cat/%d.png", 0, 10), numbered("val/cat/%d.png", 9, 13), numbered("test/cat/%d.png", 12, 15), numbered("train/cat/twin%d.png", 0, 1))
	for _, steps := range []string{"", "random-crop=3"} {
		set := newSet(t, source.Options{})
		report := set.pack(files, encode.Options{Transform: pipeline(t, steps)})
		require.Len(t, report.Copies, 2)
		assert.ErrorContains(t, report.Copies[0], "left out of val, since the same picture is in test as test/cat/12.png")
		assert.ErrorContains(t, report.Copies[1], "left out of train, since the same picture is in val as val/cat/9.png")
		assert.Equal(t, map[placed]int{{"train", 0}: 10, {"val", 0}: 3, {"test", 0}: 3}, set.counts())

		assert.Empty(t, set.pack(files, encode.Options{Overwrite: true, AllowOverlap: true}).Copies)
		assert.Len(t, set.places(), len(files))
	}
}

func TestSplitsMayShareABlankPicture(t *testing.T) {
	var blank bytes.Buffer
	require.NoError(t, png.Encode(&blank, image.NewGray(image.Rect(0, 0, 4, 4))))
	set := newSet(t, source.Options{})
	assert.Empty(t, set.pack(map[string][]byte{"train/cat/1.png": blank.Bytes(), "test/cat/2.png": blank.Bytes()}, encode.Options{}).Copies)
	assert.Equal(t, map[placed]int{{"train", 0}: 1, {"test", 0}: 1}, set.counts())

	pixels := sample.NewImage(image.NewGray(image.Rect(0, 0, 4, 4)))
	for _, options := range []encode.Options{{}, {Transform: pipeline(t, "pad=1:fill=white")}} {
		for _, blank := range []*sample.Image{{Files: [][]byte{blank.Bytes()}}, pixels} {
			set = newSet(t, source.Options{})
			for _, splits := range [][]string{{"train", "test", "val"}, {"dev"}} {
				writer := set.writer(classified, options)
				for _, split := range splits {
					require.NoError(t, writer.AddTo(split, sample.New(split, blank, &sample.Class{})))
				}
				report, err := writer.Commit()
				require.NoError(t, err)
				assert.EqualValues(t, len(splits), report.Records)
				options.Append = true
			}
		}
	}
}

func TestABlankSliceTiesNoPatientsTogether(t *testing.T) {
	var blank bytes.Buffer
	require.NoError(t, png.Encode(&blank, image.NewGray(image.Rect(0, 0, 4, 4))))
	files := numbered("cat/p%d_a.png", 0, 6)
	for n := range 6 {
		files[fmt.Sprintf("cat/p%d_b.png", n)] = blank.Bytes()
	}
	set := newSet(t, source.Options{GroupPattern: `/(\w+)_`})
	set.pack(files, encode.Options{Shares: encode.Shares{"train": 0.5, "test": 0.5}})
	assert.Equal(t, map[placed]int{{"train", 0}: 6, {"test", 0}: 6}, set.counts())
}

func TestFilesThatATransformMakesEqualAreCopies(t *testing.T) {
	files := merged(numbered("train/cat/%d.png", 0, 3), numbered("test/cat/%d.png", 3, 5))
	files["train/cat/saved again.png"] = append(fixture.PNG(4, 4, 3), "a comment"...)
	report := newSet(t, source.Options{}).pack(files, encode.Options{Transform: pipeline(t, "rgb")})
	assert.ErrorContains(t, report.Copies, "left out of train, since the same picture is in test as test/cat/3.png")
}

func TestAnAddedSplitLeavesOutThePicturesOfTheSet(t *testing.T) {
	set := newSet(t, source.Options{})
	set.pack(numbered("cat/%d.png", 0, 10), encode.Options{})
	_, err := set.try(numbered("cat/t%d.png", 7, 11), encode.Options{Name: "test"})
	assert.ErrorContains(t, err, "most pictures for the split test are in another split too (3 of 4): if that is meant, pass Options.AllowOverlap")
	assert.ErrorContains(t, set.pack(numbered("cat/t%d.png", 9, 13), encode.Options{Name: "test"}).Copies, "in train as cat/9.png")
	assert.Equal(t, map[placed]int{{"train", 0}: 10, {"test", 0}: 3}, set.counts())
}

func TestAppendingASourceWithCopiesAgainAddsNothing(t *testing.T) {
	set, files := newSet(t, source.Options{}), merged(numbered("train/cat/%d.png", 0, 4), numbered("test/cat/%d.png", 3, 6))
	set.pack(files, encode.Options{})
	report := set.pack(files, encode.Options{Append: true})
	assert.Equal(t, []int{0, 6, 1}, []int{int(report.Records), report.Repeated, len(report.Copies)})
}

func TestAGroupInTwoSplitsIsRefused(t *testing.T) {
	set := newSet(t, source.Options{GroupPattern: `/(.)\d+\.png`})
	train, test := numbered("train/cat/b%d.png", 0, 2), numbered("test/cat/b%d.png", 2, 4)
	_, err := set.try(merged(train, test), encode.Options{SkipBad: true})
	assert.ErrorContains(t, err, "it is in train, and its group b is in test")
	set.pack(train, encode.Options{})
	_, err = set.try(test, encode.Options{Append: true})
	assert.ErrorContains(t, err, "it is in test, and its group b is in train")
	assert.EqualValues(t, 2, set.pack(test, encode.Options{Append: true, AllowOverlap: true}).Records)
}

func TestASplitOfOnlyBadSamplesIsRefused(t *testing.T) {
	files := merged(numbered("train/cat/%d.png", 0, 2), fixture.Files{"test/cat/0.png": nil})
	_, err := newSet(t, source.Options{}).try(files, encode.Options{SkipBad: true})
	assert.ErrorContains(t, err, "every sample of the split test is bad")
}

func TestTooFewGroupsCannotMakeSplits(t *testing.T) {
	_, err := newSet(t, source.Options{GroupPattern: `^\w+`}).try(classFolders(20), encode.Options{Shares: fifths})
	assert.ErrorContains(t, err, "too few different images or groups to make 3 splits")
}

func TestASplitFarBelowItsShareIsReported(t *testing.T) {
	files := merged(numbered("cat/a%d.png", 0, 97), numbered("cat/b%d.png", 97, 100))
	options := encode.Options{Shares: encode.Shares{"train": 0.8, "val": 0.2}}
	report := newSet(t, source.Options{GroupPattern: `/(.)`}).pack(files, options)
	require.Len(t, report.Warnings, 1)
	assert.ErrorContains(t, report.Warnings[0], "val gets 3 samples where its share is 20")
	assert.Empty(t, newSet(t, source.Options{}).pack(files, options).Warnings)
}

func TestANamedSplitKeepsTheSetsIDs(t *testing.T) {
	set := newSet(t, source.Options{})
	set.pack(merged(numbered("cat/%d.png", 0, 2), numbered("dog/%d.png", 2, 4)), encode.Options{})
	set.pack(numbered("dog/%d.png", 4, 7), encode.Options{Name: "val"})
	assert.Equal(t, map[placed]int{{"train", 0}: 2, {"train", 1}: 2, {"val", 1}: 3}, set.counts())

	_, err := set.try(numbered("dog/%d.png", 7, 8), encode.Options{Name: "val"})
	assert.ErrorContains(t, err, "already has the split val")
	set.pack(numbered("dog/%d.png", 7, 8), encode.Options{Name: "val", Overwrite: true})
	assert.Equal(t, map[placed]int{{"train", 0}: 2, {"train", 1}: 2, {"val", 1}: 1}, set.counts())
}

func TestAppendLeavesOldShardsAndIDsAsTheyAre(t *testing.T) {
	set, first := newSet(t, source.Options{}), numbered("dog/%d.png", 0, 10)
	set.pack(first, encode.Options{Shares: fifths})
	before, more := fixture.Read(t, set.folder), merged(numbered("dog/%d.png", 0, 20), numbered("cat/%d.png", 20, 25))

	assert.Equal(t, 10, set.pack(first, encode.Options{Append: true}).Repeated)
	_, err := set.try(more, encode.Options{Append: true, Shares: fifths})
	assert.ErrorContains(t, err, `its classes lack "cat": pass Options.AllowNewLabels`)
	options := encode.Options{Append: true, Shares: fifths, AllowNewLabels: true, DryRun: true}
	rehearsed := set.pack(more, options)
	require.Equal(t, before, fixture.Read(t, set.folder))

	options.DryRun = false
	for _, report := range []*encode.Report{rehearsed, set.pack(more, options)} {
		assert.Equal(t, []any{int64(15), 10, []string{"dog", "cat"}}, []any{report.Records, report.Repeated, report.Manifest.Classes})
	}
	assert.Equal(t, map[placed]int{{"train", 0}: 12, {"val", 0}: 4, {"test", 0}: 4, {"train", 1}: 3, {"val", 1}: 1, {"test", 1}: 1}, set.counts())
	after := fixture.Read(t, set.folder)
	for name, content := range before {
		if strings.Contains(name, ".tfrecord") {
			assert.Equal(t, content, after[name], name)
		}
	}
}

func TestNewCharactersTakeTheNextIDs(t *testing.T) {
	set := newSet(t, source.Options{LabelPattern: `^[a-z]+`})
	set.pack(numbered("db%d.png", 0, 1), encode.Options{})
	assert.Equal(t, []string{"b", "d"}, set.pack(numbered("d%d.png", 1, 2), encode.Options{Name: "test"}).Manifest.Charset)
	_, err := set.try(numbered("cab%d.png", 2, 3), encode.Options{Append: true})
	assert.ErrorContains(t, err, `its characters lack "a", "c"`)
	assert.Equal(t, []string{"b", "d", "a", "c"}, set.pack(numbered("cab%d.png", 2, 3), encode.Options{Append: true, AllowNewLabels: true}).Manifest.Charset)
}

func TestAKnownKeyWithOtherContentIsAClash(t *testing.T) {
	version := func(picture int, row string) fixture.Files {
		return fixture.Files{"0.png": fixture.PNG(4, 4, picture), "1.png": fixture.PNG(4, 4, 9), "rows.csv": []byte("path,label,age\n1.png,b,1\n0.png," + row)}
	}
	for _, steps := range []string{"", "random-crop=3"} {
		set := newSet(t, source.Options{Table: "rows.csv", LabelKind: schema.Class, Columns: []source.Column{{Name: "age", Type: "int"}}})
		options := encode.Options{Append: true, Transform: pipeline(t, steps)}
		set.pack(version(0, "a,7"), options)
		before := fixture.Read(t, set.folder)
		assert.Equal(t, 2, set.pack(version(0, "a,7"), options).Repeated)
		for _, changed := range []fixture.Files{version(1, "a,7"), version(0, "b,7"), version(0, "c,7"), version(0, "a,8")} {
			report, err := set.try(changed, options)
			assert.ErrorContains(t, err, "0.png: the split train has another picture, label or field under this key: pass Options.KeyPrefix")
			assert.Equal(t, 1, report.Repeated)
		}
		require.Equal(t, before, fixture.Read(t, set.folder))

		options.KeyPrefix = "second/"
		assert.EqualValues(t, 2, set.pack(version(1, "a,7"), options).Records)
		assert.Equal(t, 2, set.pack(version(1, "a,7"), options).Repeated)
		assert.ElementsMatch(t, []string{"0.png", "1.png", "second/0.png", "second/1.png"}, slices.Collect(maps.Keys(set.places())))
	}
}

func TestAppendRefusesOtherFeatures(t *testing.T) {
	set := newSet(t, source.Options{})
	set.pack(numbered("dog/%d.png", 0, 1), encode.Options{})
	set.layout.LabelKind = schema.Text
	_, err := set.try(numbered("dog/%d.png", 1, 2), encode.Options{Append: true})
	assert.ErrorContains(t, err, "give the options that it was packed with")
}

func TestOverwriteChangesIDsOnlyOnRequest(t *testing.T) {
	set, dogs := newSet(t, source.Options{}), numbered("dog/%d.png", 0, 1)
	set.pack(dogs, encode.Options{})
	assert.Empty(t, set.pack(merged(dogs, numbered("eel/%d.png", 1, 2)), encode.Options{Overwrite: true}).Warnings)
	withCats := merged(dogs, numbered("cat/%d.png", 1, 2))
	for _, dryRun := range []bool{true, false} {
		_, err := set.try(withCats, encode.Options{Overwrite: true, DryRun: dryRun})
		assert.ErrorContains(t, err, `"dog" from 0 to 1: give the old order, or pass Options.AllowNewIDs`)
		report := set.pack(withCats, encode.Options{Overwrite: true, DryRun: dryRun, AllowNewIDs: true})
		assert.ErrorContains(t, report.Warnings, `"dog" from 0 to 1, "eel" (1) is gone`)
	}
}

func TestClassesThatLookAlikeAreRefused(t *testing.T) {
	set := newSet(t, source.Options{LabelPattern: `^[^_]+`, LabelKind: schema.Class})
	set.pack(merged(numbered("Cat_%d.png", 0, 1), numbered("A_%d.png", 2, 3), numbered("a_%d.png", 3, 4)), encode.Options{})
	options := encode.Options{Append: true, AllowNewLabels: true}
	_, err := set.try(numbered("cat_%d.png", 1, 2), options)
	assert.ErrorContains(t, err, `both the classes "Cat" and "cat"`)
	options.AllowSimilarClasses = true
	assert.Equal(t, []string{"A", "Cat", "a", "cat"}, set.pack(numbered("cat_%d.png", 1, 2), options).Manifest.Classes)
	assert.EqualValues(t, 1, set.pack(numbered("cat_%d.png", 4, 5), encode.Options{Append: true}).Records, "the set has both already")
}

func pipeline(t *testing.T, steps string) transform.Pipeline {
	parsed, err := transform.Parse(steps)
	require.NoError(t, err)
	return parsed
}
