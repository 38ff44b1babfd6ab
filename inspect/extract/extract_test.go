package extract_test

import (
	"bytes"
	"encoding/csv"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/extract"
	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

func pack(t *testing.T, from source.Source) string {
	t.Helper()
	data := t.TempDir()
	_, err := encode.Pack(t.Context(), from, data, encode.Options{})
	require.NoError(t, err)
	return data
}

func repack(t *testing.T, extracted string) string {
	return pack(t, source.At(filepath.Join(extracted, "pack.yml"), source.Options{}))
}

func stream(records ...fixture.Features) *inspect.Input {
	var payloads [][]byte
	for _, features := range records {
		payloads = append(payloads, features.Example())
	}
	return inspect.Stream("in", bytes.NewReader(fixture.Records(record.None, payloads...)), record.ReaderOptions{})
}

func TestPackingTheExtractedFilesGivesTheSameBytes(t *testing.T) {
	files := fixture.Files{}
	for i, name := range []string{"train/cat/a.png", "train/cat/A.png", "train/dog/bare", "test/dog/=1+1.png"} {
		files[name] = fixture.PNG(4, 4, i)
	}
	files["table.csv"] = []byte(`path,label,Split,tags,size,note,patient,volume,box,kinds
train/cat/a.png,=SUM(A1),1,red|old,-1.5,"a,""b""",p1,v1,0.1 0.2 0.3 0.4 0 0 1 1,z|y
train/cat/A.png,'quoted,1,red|old,-1.5,"a,""b""",p1,v1,
train/dog/bare, 007 ,3,,,@me,p2,v2,
test/dog/=1+1.png,,4,new,1e-9,"two
lines",p3,v3,0.5 0.5 0.25 0.25,z
`)
	files["kinds.txt"] = []byte("none\nz\ny\n")
	folder := files.Write(t)
	for _, flags := range []string{
		"",
		"bytes=png label-from=none",
		"labels=table.csv allow-empty-labels=true columns=Split:int,tags:classes,size:float,note:text group-column=patient boxes=box",
		"labels=table.csv allow-disjoint-classes=true label-column=patient label-kind=class volume-column=volume columns=tags:classes,note:class",
		"labels=table.csv label-from=none volume-column=volume columns=tags:classes boxes=box box-class-column=kinds box-classes=kinds.txt",
	} {
		t.Run(flags, func(t *testing.T) {
			var options source.Options
			for flag := range strings.FieldsSeq(flags) {
				name, value, _ := strings.Cut(flag, "=")
				require.NoError(t, options.Set(name, value))
			}
			data, extracted := pack(t, source.Folder(folder, options)), t.TempDir()
			in, err := inspect.Open(t.Context(), data, shard.Options{})
			require.NoError(t, err)
			report, err := extract.Run(t.Context(), in, extracted, extract.Options{})
			require.NoError(t, err)
			assert.Empty(t, report.LeftOut)
			assert.Equal(t, fixture.Read(t, data), fixture.Read(t, repack(t, extracted)))
		})
	}
}

func TestNoKeyLeavesTheFolderOrReplacesASample(t *testing.T) {
	keys := []string{
		"a.png", "a.png", "a~2.png", "a.png/b.png", "a.png/c.png", "d.png/e.png", "d.png", "../up.png", "/top.png", `..\back.png`, "x/../a.png", ".hidden.png", "/", "",
		" a.png", "a.png ", "#a.png", "__MACOSX/a.png", "Thumbs.db/a.png", "A.png", "labels.csv/f.png", "pack.yml", "\x00\n\xff.png", "=cmd.png", "\u00e9.png", "e\u0301.png", strings.Repeat("é", 200), strings.Repeat("é", 201), strings.Repeat("d/", 3000),
	}
	var records []fixture.Features
	for i, key := range keys {
		records = append(records, fixture.Features{"image": fixture.PNG(2, 2, i), "key": key, "label": i})
	}
	parent := t.TempDir()
	folder := filepath.Join(parent, "out")
	_, err := extract.Run(t.Context(), stream(records...), folder, extract.Options{})
	require.NoError(t, err)

	files := fixture.Read(t, parent)
	rows, err := csv.NewReader(bytes.NewReader(files["out/labels.csv"])).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{"path'", "label", "split", "key'"}, rows[0])
	assert.Contains(t, rows, []string{"'=cmd.png", "23", "default", "'=cmd.png"})
	assert.Len(t, files, len(keys)+3)

	in, err := inspect.Open(t.Context(), repack(t, folder), shard.Options{})
	require.NoError(t, err)
	var s input.Sample
	ids := map[int64]bool{}
	require.NoError(t, in.Files[0].Walk(t.Context(), nil, func(r input.Record) error {
		require.NoError(t, s.Read(r))
		id := sample.First[*sample.Class](&s.Sample).ID
		ids[id] = true
		assert.Equal(t, fixture.PNG(2, 2, int(id)), sample.First[*sample.Image](&s.Sample).Files[0])
		return nil
	}))
	assert.Len(t, ids, len(keys))
}

func TestPackingTheExtractedFilesKeepsKeysAndIDs(t *testing.T) {
	for name, c := range map[string]struct {
		schema.Description
		labels []any
	}{
		"a charset's order":       {schema.Description{Charset: []string{"z", "<nul>", "b", "a"}}, []any{"ab", "b"}},
		"numbers sorted as text":  {schema.Description{Classes: []string{"10", "2"}}, []any{0, 1}},
		"numbers that skip an id": {schema.Description{Classes: []string{"1", "2"}}, []any{0, 1}},
		"a feature's classes":     {schema.Description{Classes: []string{"b", "a"}, FeatureClasses: map[string][]string{"tags": {"z", "unused", "a"}}}, []any{0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			c.Features = map[string]string{"image": "bytes", "key": "bytes", "label": map[bool]string{true: "bytes", false: "int64"}[c.Charset != nil], "tags": "int64"}
			var payloads [][]byte
			for i, key := range []string{"a.png", "a.png/b.png"} { // A file and a folder cannot share a name.
				payloads = append(payloads, fixture.Features{"image": fixture.PNG(2, 2, i), "key": key, "label": c.labels[i], "tags": []int64{2, 0}}.Example())
			}
			data, extracted := t.TempDir(), t.TempDir()
			require.NoError(t, fixture.Publish(t.Context(), data, publishing.Options{}, shard.Manifest{Description: c.Description}, record.None, payloads))
			in, err := inspect.Open(t.Context(), data, shard.Options{})
			require.NoError(t, err)
			_, err = extract.Run(t.Context(), in, extracted, extract.Options{})
			require.NoError(t, err)

			again, err := inspect.Open(t.Context(), repack(t, extracted), shard.Options{})
			require.NoError(t, err)
			got := again.Files[0].Manifest()
			assert.Equal(t, []any{c.Charset, c.Classes, c.FeatureClasses}, []any{got.Charset, got.Classes, got.FeatureClasses})
			var repacked [][]byte
			require.NoError(t, again.Files[0].Walk(t.Context(), nil, func(r input.Record) error {
				repacked = append(repacked, bytes.Clone(r.Payload))
				return nil
			}))
			assert.ElementsMatch(t, payloads, repacked)
		})
	}
}

func TestWhatNoColumnCanHoldIsListed(t *testing.T) {
	data, image := t.TempDir(), fixture.PNG(2, 2, 0)
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: "target", Kind: "image"}, {Name: "captions", Kind: "texts"}, {Name: "seg", Kind: "mask"}}
	writer, err := encode.NewWriter(t.Context(), data, spec, encode.Options{})
	require.NoError(t, err)
	defer writer.Close()
	ids, err := (&sample.Image{Pixels: []sample.Pixels{{Width: 2, Height: 2, Channels: 1, Stride: 2, Uint8: make([]byte, 4)}}}).Encoded()
	require.NoError(t, err)
	for _, captions := range [][][]byte{{[]byte("one")}, {[]byte("one"), []byte("two")}} {
		picture := &sample.Image{Files: [][]byte{image}}
		require.NoError(t, writer.Add(sample.New("", picture, picture, &sample.Texts{Values: captions}, &sample.Mask{File: ids[0]})))
	}
	_, err = writer.Commit()
	require.NoError(t, err)
	in, err := inspect.Open(t.Context(), data, shard.Options{})
	require.NoError(t, err)
	report, err := extract.Run(t.Context(), in, t.TempDir(), extract.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"seg", "target"}, report.LeftOut)
}

func TestANegativeClassIsRefusedAndNotRenumbered(t *testing.T) {
	_, err := extract.Run(t.Context(), stream(fixture.Features{"image": fixture.PNG(2, 2, 0), "label": -2}), t.TempDir(), extract.Options{})
	assert.ErrorContains(t, err, "its class is -2")
}

func TestClassIDsSurviveNamesInAnotherOrder(t *testing.T) {
	sample := func(id int, name string) fixture.Features {
		return fixture.Features{"image/encoded": fixture.PNG(2, 2, id), "image/class/label": id, "image/class/text": name, "image/filename": name, "image/format": "png"}
	}
	folder := t.TempDir()
	report, err := extract.Run(t.Context(), stream(sample(1, "tench"), sample(2, "crane"), sample(3, "crane")), folder, extract.Options{})
	require.NoError(t, err)
	assert.Equal(t, &extract.Report{Records: 3, Renamed: 3, LeftOut: []string{"image/format"}, Recipe: filepath.Join(folder, "pack.yml")}, report)
	files := fixture.Read(t, folder)
	assert.Equal(t, "path,label,split,key\ncrane.png,crane,default,crane\ncrane~2.png,crane (3),default,crane\ntench.png,tench,default,tench\n", string(files["labels.csv"]))
	set, err := shard.Open(t.Context(), repack(t, folder), shard.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"0", "tench", "crane", "crane (3)"}, set.Manifest.Classes)
}

func TestAFailureLeavesNothingAndAFullFolderIsRefused(t *testing.T) {
	records := []fixture.Features{{"image": fixture.PNG(2, 2, 0), "key": "a/b.png", "label": "x"}, {"image": fixture.PNG(2, 2, 0), "label": "\xff"}}
	folder := filepath.Join(t.TempDir(), "out")
	_, err := extract.Run(t.Context(), stream(records...), folder, extract.Options{})
	require.ErrorContains(t, err, "in: record 1")
	assert.NoDirExists(t, folder)

	report, err := extract.Run(t.Context(), stream(records...), folder, extract.Options{SkipBad: true})
	require.NoError(t, err)
	assert.Len(t, report.Skipped, 1)
	before := fixture.Read(t, folder)
	_, err = extract.Run(t.Context(), stream(records[0]), folder, extract.Options{})
	require.ErrorContains(t, err, "not empty")
	assert.Equal(t, before, fixture.Read(t, folder))
}

func TestPlainNumbersStayNumbersThoughTheirFieldNamesClasses(t *testing.T) {
	data, extracted := t.TempDir(), t.TempDir()
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: "grade", Kind: "ints", Classes: []string{"low"}}}
	writer, err := encode.NewWriter(t.Context(), data, spec, encode.Options{})
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, writer.Add(sample.New("a.png", &sample.Image{Files: [][]byte{fixture.PNG(2, 2, 0)}}, &sample.Ints{Values: []int64{0, 7}})))
	_, err = writer.Commit()
	require.NoError(t, err)
	in, err := inspect.Open(t.Context(), data, shard.Options{})
	require.NoError(t, err)
	_, err = extract.Run(t.Context(), in, extracted, extract.Options{})
	require.NoError(t, err)
	assert.Equal(t, "path,split,grade\na.png,train,0 7\n", string(fixture.Read(t, extracted)["labels.csv"]))
}
