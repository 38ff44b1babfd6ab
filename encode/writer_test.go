package encode_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

var (
	classified = sample.Spec{{Name: "image", Kind: "image"}, {Name: "label", Kind: "class"}}
	captioned  = sample.Spec{{Name: "image", Kind: "image"}, {Name: "label", Kind: "text"}}
)

func picture(n int) *sample.Image { return &sample.Image{Files: [][]byte{fixture.PNG(4, 4, n)}} }

func text(value string) *sample.Text { return &sample.Text{Value: []byte(value)} }

func ofClass(n int, class string) *sample.Sample {
	return sample.New(fmt.Sprintf("%s/%d.png", class, n), picture(n), &sample.Class{Name: []byte(class)})
}

func (s growingSet) writer(spec sample.Spec, options encode.Options) *encode.Writer {
	writer, err := encode.NewWriter(s.Context(), s.folder, spec, options)
	require.NoError(s, err)
	s.Cleanup(writer.Close)
	return writer
}

// commit adds the samples, and proves the published set.
func (s growingSet) commit(writer *encode.Writer, samples ...*sample.Sample) *encode.Report {
	for _, next := range samples {
		require.NoError(s, writer.Add(next))
	}
	report, err := writer.Commit()
	require.NoError(s, err)
	s.verify()
	return report
}

func (s growingSet) verify() {
	_, err := check.Verify(s.Context(), []string{s.folder}, check.Options{Deep: true})
	require.NoError(s, err)
}

func spillAt(t *testing.T, bytes int64) {
	usual := *encode.QueueMemory
	*encode.QueueMemory = bytes
	t.Cleanup(func() { *encode.QueueMemory = usual })
}

func TestAWritersBytesDependOnNeitherArrivalNorMemory(t *testing.T) {
	nth := func(n int) *sample.Sample { return ofClass(n, []string{"eel", "dog", "cat"}[n/40]) }
	inTurn, options := newSet(t, source.Options{}), encode.Options{Shards: 3, Seed: 5}
	writer := inTurn.writer(classified, options)
	for n := range 120 {
		require.NoError(t, writer.Add(nth(n)))
	}
	report := inTurn.commit(writer)
	require.Equal(t, []string{"cat", "dog", "eel"}, report.Manifest.Classes)
	assert.EqualValues(t, 40, report.Manifest.Splits[0].Shards[2].Records)
	var order []int64
	for _, s := range samplesIn(t, inTurn.folder, "train") {
		order = append(order, sample.First[*sample.Class](s).ID)
		require.Equal(t, filepath.Dir(string(s.Key)), report.Manifest.Classes[order[len(order)-1]])
	}
	assert.Greater(t, len(slices.Compact(order)), 60, "classes should change about 80 times")

	spillAt(t, 2000)
	atOnce := newSet(t, source.Options{})
	writer = atOnce.writer(classified, options)
	var adding sync.WaitGroup
	for n := 119; n >= 0; n-- {
		adding.Go(func() { assert.NoError(t, writer.Add(nth(n))) })
	}
	adding.Wait()
	atOnce.commit(writer)
	assert.Equal(t, fixture.Read(t, inTurn.folder), fixture.Read(t, atOnce.folder))
}

func TestAWritersShardsAreFewAndWithinTheirSize(t *testing.T) {
	set := newSet(t, source.Options{})
	writer := set.writer(classified, encode.Options{ShardSize: 5000})
	for n := range 100 {
		require.NoError(t, writer.Add(ofClass(n, "cat")))
	}
	shards, total := set.commit(writer).Manifest.Splits[0].Shards, int64(0)
	for _, entry := range shards {
		assert.LessOrEqual(t, entry.Bytes, int64(5000))
		total += entry.Bytes
	}
	assert.Len(t, shards, int(total/5000+1))
}

func TestABadSampleLeavesTheWriterUsable(t *testing.T) {
	bad := map[string]*sample.Sample{
		"another sample of its split has this key": ofClass(0, "cat"),
		`both the classes "cat" and "Cat"`:         ofClass(1, "Cat"),
		"is not UTF-8":                             ofClass(2, "\xff"),
		"1 value for 2 fields":                     sample.New("short", picture(3)),
		`field "image" has no value`:               sample.New("no image", (*sample.Image)(nil), &sample.Class{}),
		`field "label" has no value`:               sample.New("no class", picture(7), (*sample.Class)(nil)),
		"others give only an id":                   sample.New("bare", picture(4), &sample.Class{ID: 0}),
		`sample "cut"`:                             sample.New("cut", &sample.Image{Files: [][]byte{fixture.PNG(4, 4, 5)[:40]}}, &sample.Class{Name: []byte("ant")}),
	}
	for _, skip := range []bool{false, true} {
		set := newSet(t, source.Options{})
		writer := set.writer(classified, encode.Options{SkipBad: skip})
		require.NoError(t, writer.Add(ofClass(0, "cat")))
		for message, s := range bad {
			if err := writer.Add(s); skip {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, message)
			}
		}
		report := set.commit(writer, ofClass(6, "dog"))
		assert.Equal(t, []string{"cat", "dog"}, report.Manifest.Classes)
		assert.Equal(t, skip, len(report.Problems) == len(bad))
		assert.ErrorContains(t, writer.Add(ofClass(7, "dog")), "closed")
	}
}

func TestAWriterNumbersClassesAsPackDoes(t *testing.T) {
	given := sample.Spec{classified[0], {Name: "label", Kind: "class", Classes: []string{"dog", "cat"}}}
	bare := func(n int, id int64) *sample.Sample {
		return sample.New(fmt.Sprint(n), picture(n), &sample.Class{ID: id})
	}
	for _, test := range []struct {
		spec    sample.Spec
		samples []*sample.Sample
		classes []string
		ids     map[string]placed
	}{
		{classified, []*sample.Sample{ofClass(0, "3"), ofClass(1, "1")}, []string{"0", "1", "2", "3"}, map[string]placed{"3/0.png": {"train", 3}, "1/1.png": {"train", 1}}},
		{classified, []*sample.Sample{bare(0, 2), bare(1, 0)}, []string{"0", "1", "2"}, map[string]placed{"0": {"train", 2}, "1": {"train", 0}}},
		{given, []*sample.Sample{ofClass(0, "cat"), bare(1, 0)}, []string{"dog", "cat"}, map[string]placed{"cat/0.png": {"train", 1}, "1": {"train", 0}}},
	} {
		set := newSet(t, source.Options{})
		assert.Equal(t, test.classes, set.commit(set.writer(test.spec, encode.Options{}), test.samples...).Manifest.Classes)
		assert.Equal(t, test.ids, set.places())
	}
	writer := newSet(t, source.Options{}).writer(given, encode.Options{})
	assert.ErrorContains(t, writer.Add(ofClass(0, "eel")), `its class "eel" is not among`)
	assert.ErrorContains(t, writer.Add(bare(0, 2)), "run from 0 to 1")
}

func TestAWriterAppendsNumberedClassesAsPackDoes(t *testing.T) {
	for first, want := range map[string][]string{"1": {"0", "1", "2", "3", "4"}, "cat": {"cat", "4", "2"}} {
		packed, written := newSet(t, source.Options{Table: "rows.csv", LabelKind: schema.Class}), newSet(t, source.Options{})
		options := encode.Options{Append: true, AllowNewLabels: true}
		var got [2][]string
		for n, class := range []string{first, "4", "2"} {
			files := merged(numbered("%d.png", n, n+1), fixture.Files{"rows.csv": fmt.Appendf(nil, "path,label\n%d.png,%s\n", n, class)})
			got[0] = packed.pack(files, options).Manifest.Classes
			got[1] = written.commit(written.writer(classified, options), ofClass(n, class)).Manifest.Classes
		}
		assert.Equal(t, [2][]string{want, want}, got)
	}
}

func TestAWriterLearnsTheCharsetAndMakesKeys(t *testing.T) {
	set := newSet(t, source.Options{})
	report := set.commit(set.writer(captioned, encode.Options{}), sample.New("", picture(0), text("be\u0301")), sample.New("", picture(1), text("ab")))
	assert.Equal(t, []string{"a", "b", "é"}, report.Manifest.Charset)

	writer := set.writer(captioned, encode.Options{Append: true})
	assert.Error(t, writer.Add(sample.New("z", picture(2), text("z"))))
	set.commit(writer, sample.New("", picture(2), text("a")))
	labels := map[string]string{}
	for _, s := range samplesIn(t, set.folder, "train") {
		labels[string(s.Key)] = string(sample.First[*sample.Text](s).Value)
	}
	assert.Equal(t, map[string]string{"000000000": "bé", "000000001": "ab", "000000002": "a"}, labels)
}

func TestAWriterAddsToAPackedSet(t *testing.T) {
	set := newSet(t, source.Options{})
	set.pack(numbered("dog/%d.png", 0, 2), encode.Options{})
	writer := set.writer(classified, encode.Options{Append: true})
	assert.ErrorContains(t, writer.Add(ofClass(2, "cat")), "pass Options.AllowNewLabels")
	writer.Close()

	writer = set.writer(classified, encode.Options{Append: true, AllowNewLabels: true})
	assert.ErrorContains(t, writer.Add(sample.New("dog/0.png", picture(9), &sample.Class{})), "another picture, label or field under this key")
	report := set.commit(writer, ofClass(1, "dog"), ofClass(2, "eel"), ofClass(3, "cat"))
	assert.Equal(t, []any{int64(2), 1, []string{"dog", "cat", "eel"}}, []any{report.Records, report.Repeated, report.Manifest.Classes})
	assert.Equal(t, placed{"train", 2}, set.places()["eel/2.png"])

	set.commit(set.writer(classified, encode.Options{Overwrite: true}), ofClass(0, "ant"), ofClass(1, "eel"))
	assert.Equal(t, map[string]placed{"ant/0.png": {"train", 3}, "eel/1.png": {"train", 2}}, set.places(), "eel keeps its id")
}

func TestAWriterKeepsSplitsApart(t *testing.T) {
	spec := append(slices.Clone(classified), sample.Field{Name: "group", Kind: "text"})
	inGroup := func(key string, n int, group string) *sample.Sample {
		return sample.New(key, picture(n), &sample.Class{}, text(group))
	}
	set := newSet(t, source.Options{})
	writer := set.writer(spec, encode.Options{})
	require.NoError(t, writer.AddTo("test", inGroup("t", 0, "a")))
	assert.ErrorContains(t, writer.Add(inGroup("relative", 1, "a")), "its group a is in test")
	report := set.commit(writer, inGroup("copy", 0, "b"), inGroup("own", 2, "b"))
	assert.ErrorContains(t, report.Copies, `sample "copy": left out of train, since the same picture is in test`)
	assert.Equal(t, map[string]placed{"t": {"test", 0}, "own": {"train", 0}}, set.places())

	set = newSet(t, source.Options{})
	writer = set.writer(spec, encode.Options{Shares: fifths})
	for n := range 200 {
		require.NoError(t, writer.Add(inGroup(fmt.Sprint(n), n, fmt.Sprint(n/2))))
	}
	assert.Empty(t, set.commit(writer).Copies)
	assert.InDelta(t, 120, set.counts()[placed{"train", 0}], 30)
	assert.Len(t, set.counts(), 3)

	usual := *encode.HeldGroups
	defer func() { *encode.HeldGroups = usual }()
	*encode.HeldGroups = 1
	writer = newSet(t, source.Options{}).writer(spec, encode.Options{})
	for n, group := range []string{"a", "b", "c", "b"} {
		require.NoError(t, writer.AddTo([]string{"test", "train"}[n/3], inGroup(fmt.Sprint(n), n, group)))
	}
	_, err := writer.Commit()
	assert.ErrorContains(t, err, `sample "3": it is in train, and its group b is in test`)
}

func TestAWriterTransformsACopyOfTheAnnotations(t *testing.T) {
	spec := sample.Spec{classified[0], {Name: "boxes", Kind: "objects", Columns: sample.Spec{{Name: "depth", Kind: "ints"}}}}
	boxes := []sample.Box{{Width: 0.1, Height: 0.1}, {X: 0.375, Y: 0.375, Width: 0.25, Height: 0.25}}
	objects := &sample.Objects{
		Boxes: slices.Clone(boxes), Classes: sample.Classes{Names: [][]byte{[]byte("edge"), []byte("centre")}},
		Columns: []sample.Value{&sample.Ints{Values: []int64{7, 8}}},
	}
	pixels := &sample.Image{Pixels: []sample.Pixels{{Width: 32, Height: 32, Channels: 1, Stride: 32, Uint8: make([]byte, 32*32)}}}
	set := newSet(t, source.Options{})
	report := set.commit(set.writer(spec, encode.Options{Transform: pipeline(t, "center-crop=16")}), sample.New("a", pixels, objects), sample.New("b", pixels, objects))
	assert.Equal(t, boxes, objects.Boxes)
	for _, s := range samplesIn(t, set.folder, "train") {
		stored := sample.First[*sample.Objects](s)
		require.Equal(t, []sample.Box{{X: 0.25, Y: 0.25, Width: 0.5, Height: 0.5}}, stored.Boxes)
		assert.Equal(t, "centre", report.Manifest.FeatureClasses["box_classes"][stored.Classes.IDs[0]])
		assert.Equal(t, []int64{8}, stored.Columns[0].(*sample.Ints).Values)
	}
}

func TestAWriterPublishesNothingWithoutCommit(t *testing.T) {
	spillAt(t, 1)
	set := newSet(t, source.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	writer, err := encode.NewWriter(ctx, set.folder, classified, encode.Options{})
	require.NoError(t, err)
	for n := range 3 {
		require.NoError(t, writer.Add(ofClass(n, "cat")))
	}
	cancel()
	_, err = writer.Commit()
	assert.ErrorIs(t, err, context.Canceled)
	assert.NoDirExists(t, set.folder)

	_, err = set.writer(classified, encode.Options{}).Commit()
	assert.ErrorContains(t, err, "there are no samples")
}

func TestCommitFindsAKeyThatRepeatsAfterManyOthers(t *testing.T) {
	usual := *encode.RecentKeySlots
	*encode.RecentKeySlots = 1
	t.Cleanup(func() { *encode.RecentKeySlots = usual })
	set := newSet(t, source.Options{})
	report := set.commit(set.writer(captioned, encode.Options{SkipBad: true}),
		sample.New("a", picture(0), text("first")), sample.New("b", picture(1), text("other")), sample.New("a", picture(2), text("second")))
	assert.ErrorContains(t, report.Problems, `sample "a": another sample of its split has this key`)
	assert.EqualValues(t, 2, report.Records)
}

func TestAWriterSurvivesEachFault(t *testing.T) {
	spillAt(t, 1)
	disk := storetest.NewMemory(t, "in", numbered("cat/%d.png", 5, 6))
	_, err := packOn(t, disk, "in", encode.Options{})
	require.NoError(t, err)
	storetest.Publisher{Disk: disk, Folder: "data", Run: func(files store.Store) error {
		writer, err := encode.NewWriter(t.Context(), "data", classified, encode.Options{Store: files, Append: true, Shards: 2})
		if err != nil {
			return err
		}
		for n := range 2 {
			_ = writer.Add(ofClass(n, "cat")) // Commit must not publish what is left after a failure.
		}
		_, err = writer.Commit()
		return err
	}}.KeepsItsPromise(t)
}

func TestAWriterRefusesAListOfSamplesToLeaveOut(t *testing.T) {
	_, err := encode.NewWriter(t.Context(), t.TempDir(), classified, encode.Options{Exclude: new(sample.KeyList)})
	assert.ErrorContains(t, err, "Options.Exclude")
}
