package encode_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/proto"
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
	catalog, err := shard.Find(s.Context(), s.folder, shard.Options{})
	require.NoError(s, err)
	places := map[string]placed{}
	for _, split := range catalog.Shards[0].Manifest.Splits {
		set, err := shard.Open(s.Context(), s.folder, shard.Options{Split: split.Name})
		require.NoError(s, err)
		for n := range split.Records() {
			var view proto.View
			var sample schema.Sample
			payload, err := set.Record(s.Context(), n)
			require.NoError(s, cmp.Or(err, view.Parse(payload), schema.Default().Read(&view, &sample)))
			require.NotContains(s, places, string(sample.Key))
			places[string(sample.Key)] = placed{split.Name, sample.Class}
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
		assert.Empty(t, set.pack(all, runs[len(runs)-1]).Warnings, name)
		places := set.places()
		for n := range 20 {
			want := places[fmt.Sprintf("cat/p%d_a.png", n)].split
			assert.Equal(t, want, places[fmt.Sprintf("dog/copy%d_a.png", n)].split, name)
			assert.Equal(t, want, places[fmt.Sprintf("dog/p%d_b.png", n)].split, name)
		}
		assert.Equal(t, 4, set.counts()[placed{"test", 0}], name)
	}
}

func TestAnAppendedCopyJoinsItsOriginalThatLeftTheSource(t *testing.T) {
	for _, pipeline := range []string{"", "resize=2"} {
		steps, err := transform.Parse(pipeline)
		require.NoError(t, err)
		set := newSet(t, source.Options{})
		set.pack(numbered("cat/%d.png", 0, 20), encode.Options{Shares: fifths, Transform: steps})
		assert.Empty(t, set.pack(numbered("cat/copy%d.png", 0, 20), encode.Options{Shares: fifths, Transform: steps, Append: true, Seed: 1}).Warnings, pipeline)
		places := set.places()
		for n := range 20 {
			assert.Equal(t, places[fmt.Sprintf("cat/%d.png", n)], places[fmt.Sprintf("cat/copy%d.png", n)], pipeline)
		}
	}
}

func TestGivenSplitsAreKeptAndTheirOverlapIsReported(t *testing.T) {
	set := newSet(t, source.Options{GroupPattern: `/(.)\d+\.png`})
	files := merged(numbered("train/cat/a%d.png", 0, 2), numbered("train/cat/b%d.png", 2, 4), numbered("test/cat/c%d.png", 0, 1), numbered("test/cat/b%d.png", 9, 10))
	report := set.pack(files, encode.Options{})
	require.Len(t, report.Warnings, 2)
	assert.ErrorContains(t, report.Warnings[0], "it is in train, and the same image is in test as test/cat/c0.png")
	assert.ErrorContains(t, report.Warnings[1], "its group b is in several splits: test, train")

	_, err := set.try(files, encode.Options{Shares: fifths, Overwrite: true})
	assert.ErrorContains(t, err, "the source has its own splits")
	set.pack(files, encode.Options{Shares: encode.Shares{"train": 0.5, "val": 0.5}, Overwrite: true})
	assert.Equal(t, map[placed]int{{"train", 0}: 2, {"val", 0}: 2, {"test", 0}: 2}, set.counts())
}

func TestTooFewGroupsCannotMakeSplits(t *testing.T) {
	_, err := newSet(t, source.Options{GroupPattern: `^\w+`}).try(classFolders(20), encode.Options{Shares: fifths})
	assert.ErrorContains(t, err, "too few different images or groups to make 3 splits")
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
	assert.ErrorContains(t, err, `its classes lack "cat": pass --allow-new-labels`)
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

func TestAppendSaysWhatItCannotTakeIn(t *testing.T) {
	set := newSet(t, source.Options{})
	set.pack(numbered("dog/%d.png", 0, 1), encode.Options{})
	assert.ErrorContains(t, set.pack(fixture.Files{"dog/0.png": fixture.PNG(9, 9, 0)}, encode.Options{Append: true}).Warnings, "another label or file under this key")
	set.layout.LabelKind = schema.Text
	_, err := set.try(numbered("dog/%d.png", 1, 2), encode.Options{Append: true})
	assert.ErrorContains(t, err, "give the flags that it was packed with")
}

func TestOverwriteSaysWhenIDsChange(t *testing.T) {
	set, dogs := newSet(t, source.Options{}), numbered("dog/%d.png", 0, 1)
	set.pack(dogs, encode.Options{})
	assert.Empty(t, set.pack(merged(dogs, numbered("eel/%d.png", 1, 2)), encode.Options{Overwrite: true}).Warnings)
	for _, dryRun := range []bool{true, false} {
		report := set.pack(merged(dogs, numbered("cat/%d.png", 1, 2)), encode.Options{Overwrite: true, DryRun: dryRun})
		assert.ErrorContains(t, report.Warnings, `"dog" from 0 to 1, "eel" (1) is gone`)
	}
}

func TestClassesThatLookAlikeAreReported(t *testing.T) {
	set := newSet(t, source.Options{LabelPattern: `^[^_]+`, LabelKind: schema.Class})
	report := set.pack(merged(numbered("Cat_%d.png", 0, 1), numbered("cat_%d.png", 1, 2), numbered("A_%d.png", 2, 3), numbered("a_%d.png", 3, 4)), encode.Options{})
	require.Len(t, report.Warnings, 1)
	assert.ErrorContains(t, report.Warnings, `both "Cat" and "cat"`)
}
