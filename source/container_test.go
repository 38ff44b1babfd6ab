package source_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
	_ "github.com/tfshard/tfshard/source/parquet"
)

func npy(kind, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", kind, shape)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + data
}

func gzipped(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close() // A Buffer cannot fail.
	return out.String()
}

// lmdbOf returns a database with one leaf. The keys, each followed by its value, must ascend.
func lmdbOf(pairs ...string) string {
	const pageSize, leaf = 512, 2
	le, file := binary.LittleEndian, make([]byte, 3*pageSize)
	for meta := range slices.Chunk(file[:2*pageSize], pageSize) {
		le.PutUint64(meta[16:], 1<<32|0xBEEFC0DE)
		le.PutUint32(meta[40:], pageSize)
		meta[120], meta[128] = byte(len(pairs)/2), leaf
	}
	page, end := file[leaf*pageSize:], pageSize
	page[0], page[10], page[12] = leaf, 2, byte(16+len(pairs))
	for i := 0; i < len(pairs); i += 2 {
		end -= 8 + len(pairs[i]+pairs[i+1])
		le.PutUint16(page[16+i:], uint16(end))
		page[end], page[end+6] = byte(len(pairs[i+1])), byte(len(pairs[i]))
		copy(page[end+8:], pairs[i]+pairs[i+1])
	}
	return string(file)
}

// hubFile returns a Parquet file with a row group for each label.
func hubFile(labels ...int64) string {
	type picture struct {
		Bytes []byte `parquet:"bytes"`
	}
	type objects struct {
		Boxes    []float32 `parquet:"bbox,list"`
		Category []int64   `parquet:"category,list"`
	}
	type row struct {
		Image   picture  `parquet:"image"`
		Label   int64    `parquet:"label"`
		Objects objects  `parquet:"objects"`
		Tags    []string `parquet:"tags,list"`
	}
	var out bytes.Buffer
	names := `{"_type": "ClassLabel", "names": ["dog", "cat"]}`
	features := `{"info": {"features": {"label": ` + names + `, "objects": [{"category": ` + names + `}]}}}`
	writer := parquet.NewGenericWriter[row](&out, parquet.KeyValueMetadata("huggingface", features), parquet.MaxRowsPerRowGroup(1), parquet.Compression(&parquet.Snappy))
	for i, label := range labels {
		_, _ = writer.Write([]row{{picture{fixture.PNG(4, 4, i)}, label, objects{[]float32{1, 0, 2, 4}, []int64{1}}, []string{"a", "b"}[:i]}})
	}
	_ = writer.Close() // A Buffer cannot fail.
	return out.String()
}

func containerFiles(t testing.TB) fixture.Files {
	png := string(fixture.PNG(2, 2, 1))
	shard := string(tarOf(t, with(pictures("1.jpg", "1.left.png"), "1.json", `{"caption": "a dog", "size": {"w": 2}}`)))
	return with(pictures("meta/train/a.png", "meta/train/b.png", "meta/test/a.png"),
		"hub/data/train-00000-of-00001.parquet", hubFile(1, 0), "hub/data/extra-00000-of-00001.parquet", hubFile(-1),
		"lmdb/val/data.mdb", lmdbOf("image-000000001", png, "label-000000001", "exit", "num-samples", "1"),
		"mnist/t10k-images-idx3-ubyte.gz", gzipped("\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02ab"),
		"mnist/t10k-labels-idx1-ubyte.gz", gzipped("\x00\x00\x08\x01\x00\x00\x00\x01\x07"),
		"keras.npz", string(zipOf(t, with(nil, "x_val.npy", npy("|u1", "1, 3, 1, 5", "rrrrrgggggbbbbb"), "y_val.npy", npy(">i2", "1, 1", "\x00\x02")), zip.Deflate)),
		"cifar/test.bin", "\x01\x00"+strings.Repeat("r", 1024)+strings.Repeat("g", 1024)+strings.Repeat("b", 1024), "cifar/fine_label_names.txt", "apple\n",
		"tars/train-08.tar", shard, "tars/train-09.tar", shard, "tars/val-00.tar.gz", gzipped(shard),
		"meta/train/metadata.csv", "file_name,label,code\na.png,cat,007\nb.png,cat,8\n",
		"meta/test/metadata.jsonl", `{"file_name": "a.png", "label": "cat", "code": "9"}`)
}

func TestContainersNeedNoOptions(t *testing.T) {
	const box = `box_classes=[1] boxes=[0.25 0 0.5 1] `
	left := fmt.Sprintf(` label=["a dog"] left=[%q] size.w=[2]`, fixture.PNG(2, 2, 1))
	files := containerFiles(t)
	for at, want := range map[string]struct {
		splits, pixels string
		examples       []string
	}{
		"hub": {"extra train", "", []string{
			box + `key=["data/extra-00000-of-00001/000000"] tags=[]`,
			box + `key=["data/train-00000-of-00001/000000"] label=[1] tags=[]`,
			box + `key=["data/train-00000-of-00001/000001"] label=[0] tags=["a"]`,
		}},
		"lmdb":                            {"val", "", []string{`key=["val/image-000000001"] label=["exit"]`}},
		"mnist/t10k-images-idx3-ubyte.gz": {"test", "ab", []string{`key=["t10k-images/000000.png"] label=[7]`}},
		"keras.npz":                       {"val", "rgbrgb", []string{`key=["keras/x_val/000000.png"] label=[2]`}},
		"cifar":                           {"test", "rgbrgb", []string{`coarse_label=[1] key=["test/000000.png"] label=[0]`}},
		"tars/train-{08..09}.tar":         {"train", "", []string{`key=["train-08/1.jpg"]` + left, `key=["train-09/1.jpg"]` + left}},
		"tars/*.gz":                       {"val", "", []string{`key=["val-00/1.jpg"]` + left}},
		"meta": {"test train", "", []string{
			`code=["9"] key=["test/a.png"] label=[0]`, `code=["007"] key=["train/a.png"] label=[0]`, `code=["8"] key=["train/b.png"] label=[0]`,
		}},
	} {
		t.Run(at, func(t *testing.T) {
			listing, err := open(t, files, at, "")
			require.NoError(t, err)
			require.Empty(t, listing.Problems)
			assert.Equal(t, strings.Fields(want.splits), listing.Splits())
			assert.Equal(t, want.examples, examples(t, listing))
			if want.pixels != "" {
				assert.Equal(t, want.pixels, string(sample.First[*sample.Image](load(t, listing, 0)).Pixels[0].Uint8[:len(want.pixels)]))
			}
			assert.Equal(t, want.examples, examples(t, onAWorker(t, files.Write(t)+"/"+at)))
		})
	}
}

// onAWorker lists a source, and opens it as another process would.
func onAWorker(t *testing.T, path string) *source.Listing {
	listing, err := source.At(path, source.Options{}).List(t.Context())
	require.NoError(t, err)
	defer listing.Close()
	var items []*source.Item
	for i := range listing.Items {
		items = append(items, &listing.Items[i])
	}
	part, err := listing.Part(items)
	require.NoError(t, err)
	var sent bytes.Buffer
	var received source.Part
	require.NoError(t, gob.NewEncoder(&sent).Encode(part))
	require.NoError(t, gob.NewDecoder(&sent).Decode(&received))
	opened, err := received.Open(t.Context(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	return opened
}

func TestContainersAreReadInArchivesAndFollowOptions(t *testing.T) {
	for name, archive := range archivesOf(t, with(nil, "set/a.parquet", hubFile(1, 0))) {
		listing, err := open(t, fixture.Files{name: archive}, name, "label-from=none columns=tags:classes")
		require.NoError(t, err, name)
		assert.Equal(t, `box_classes=[1] boxes=[0.25 0 0.5 1] key=["a/000001"] tags=[0]`, examples(t, listing)[1])
		assert.Equal(t, [][]byte{fixture.PNG(4, 4, 1)}, filesOf(t, listing, 1))
	}
}

func TestABadContainerIsNamedWithTheCause(t *testing.T) {
	files := containerFiles(t)
	half := func(name string) string { return string(files[name][:len(files[name])*3/4]) }
	for _, c := range [][]string{
		{"a.parquet: it ends at byte", "set/a.parquet", hubFile(0)[:200]},
		{"several configurations", "set/a/train-0.parquet", hubFile(0), "set/b/train-0.parquet", hubFile(0)},
		{"data.mdb: it is cut short or damaged: it ends at byte 1152, and needs page 2", "set/data.mdb", half("lmdb/val/data.mdb")},
		{"its num-samples is 2, and it has 1 images", "set/data.mdb", lmdbOf("image-1", "?", "num-samples", "2")},
		{"page 2 is damaged", "set/data.mdb", lmdbOf("b", "", "a", "")},
		{"x.npy: it is cut short: its shape [2000000000 9 9]", "set/x.npy", npy("|u1", "2000000000, 9, 9", "")},
		{"y.npy: its shape is [2], and there are 1 images", "set/x.npy", npy("|u1", "1, 1, 1", "a"), "set/y.npy", npy("|u1", "2,", "ab")},
		{"x.npy: it holds pickled Python objects", "set/x.npy", npy("|O", "1,", "?")},
		{"download the binary version", "set/data_batch_1", "?"},
		{"ubyte.gz: it is damaged or cut short", "set/images-idx3-ubyte.gz", half("mnist/t10k-images-idx3-ubyte.gz")},
		{"test.bin: it is cut short in row 0", "set/test.bin", half("cifar/test.bin")},
		{"a-1.tar: the archive is cut short", "set/a-1.tar", string(files["tars/train-08.tar"][:1500])},
	} {
		_, err := open(t, with(nil, c[1:]...), "set", "")
		assert.ErrorContains(t, err, c[0])
	}
	_, err := open(t, files, "tars/train-{08..10}.tar", "")
	assert.ErrorContains(t, err, "train-10.tar: file does not exist")
}

func TestMetadataAsPeopleSaveIt(t *testing.T) {
	for text, want := range map[string]string{
		"metadata.csv File_Name;label;weight\na.png; cat;0,5\nb.png;cat;1\n":                                `key=["a.png"] label=[0] weight=[0.5]`,
		"metadata.csv file_name,objects\n.\\a.png,\"{'bbox': [[0, 0, 1, 2]], 'label': ['x']}\"\n":           `box_classes=[0] boxes=[0 0 0.5 1] key=["a.png"]`,
		"metadata.csv file_name,text\na.png,[1]\nb.png,{}\n":                                                `key=["a.png"] label=["[1]"]`,
		`metadata.jsonl {"file_name": "a.png", "text": "007", "objects": {"bbox": [["0", "0", "1", "2"]]}}`: `boxes=[0 0 0.5 1] key=["a.png"] label=["007"]`,
	} {
		name, content, _ := strings.Cut(text, " ")
		listing, err := open(t, with(inSet("a.png b.png"), "set/"+name, content), "set", "")
		require.NoError(t, err, text)
		require.Empty(t, listing.Problems)
		assert.Equal(t, want, examples(t, listing)[0])
	}
}

func TestAColumnOfNumbersStaysOne(t *testing.T) {
	for cell, want := range map[string]string{
		"NaN": `key=["d.png"]`, " n/a": `key=["d.png"]`, ".5": `key=["d.png"] n=[0.5]`, "007": `key=["d.png"] n=["007"]`,
		`"[1, NaN, -Infinity]"`: `key=["d.png"] n=[1 NaN -Inf]`, "oops": `its n is "oops", in a column of numbers`,
	} {
		listing, err := open(t, with(inSet("a.png b.png c.png d.png"), "set/metadata.csv", "file_name,n\na.png,1\nb.png,2\nc.png,3\nd.png,"+cell), "set", "")
		require.NoError(t, err, cell)
		assert.Contains(t, fmt.Sprint(examples(t, listing), listing.Problems), want)
		assert.Equal(t, cell == "007", strings.Contains(examples(t, listing)[0], `n=["1"]`), cell)
	}
	listing, err := open(t, with(inSet("a.png"), "set/metadata.jsonl", `{"file_name": "a.png", "gap": NaN, "n": Infinity, "text": "NaN"}`), "set", "")
	require.NoError(t, err)
	assert.Equal(t, []string{`key=["a.png"] label=["NaN"] n=[+Inf]`}, examples(t, listing))
}

func TestGuessedLabelsFollowTheSetThatTheyJoin(t *testing.T) {
	for labels, kind := range map[string]string{"a.png,cat\nb.png,dog": "class", "a.png,1\nb.png,1": "text"} {
		folder := with(pictures("a.png", "b.png"), "metadata.csv", "file_name,label\n"+labels).Write(t)
		listing, _, err := source.At(folder, source.Options{}).(source.Origin).ListOnDisk(t.Context(), sample.Spec{{Name: sample.Label, Kind: kind}}, nil)
		require.NoError(t, err)
		spec := listing.Spec()
		assert.Equal(t, kind, spec[spec.Index(sample.Label)].Kind)
		require.NoError(t, listing.Close())
	}
}

func TestANullKeepsItsPlaceInAListOfNumbers(t *testing.T) {
	var file bytes.Buffer
	writer := parquet.NewWriter(&file, parquet.NewSchema("", parquet.Group{"image": parquet.Leaf(parquet.ByteArrayType), "n": parquet.List(parquet.Optional(parquet.Int(64)))}))
	image, null := parquet.ValueOf(fixture.PNG(2, 2, 1)).Level(0, 0, 0), parquet.NullValue()
	_, err := writer.WriteRows([]parquet.Row{{image, null.Level(0, 1, 1), parquet.ValueOf(int64(3)).Level(1, 2, 1)}, {image, null.Level(0, 0, 1)}})
	require.NoError(t, errors.Join(err, writer.Close()))
	listing, err := open(t, with(nil, "a.parquet", file.String()), "a.parquet", "")
	require.NoError(t, err)
	assert.Equal(t, []string{`key=["a/000000"] n=[NaN 3]`, `key=["a/000001"] n=[]`}, examples(t, listing))
}

func TestBoxesThatFitOnlyAsCornersAreQuestioned(t *testing.T) {
	for objects, isCorners := range map[string]bool{
		`[[5, 5, 9, 9]]`: true, `[[1, 1, 4, 4]], "area": [9]`: true, `[[1, 1, 4, 4]], "area": [16]`: false, `[[5, 5, 9, 9], [5, 5, 2, 2]]`: false,
	} {
		files := with(nil, "set/a.png", string(fixture.PNG(10, 10, 1)), "set/metadata.jsonl", `{"file_name": "a.png", "objects": {"bbox": `+objects+`}}`)
		_, err := open(t, files, "set", "")
		assert.Equal(t, isCorners, strings.Contains(fmt.Sprint(err), "fit two corners"), objects)
		_, err = open(t, files, "set", "box-format=xywh")
		assert.NoError(t, err)
	}
}

func TestArraysOfAnyTypeAndOrder(t *testing.T) {
	for file, want := range map[string]string{
		npy(">i4", "1, 1, 2", "\x00\x00\x00a\x00\x00\x00\xff"):                      "a\xff",
		npy("|b1", "1, 1, 2", "\x01\x00"):                                           "\xff\x00",
		strings.Replace(npy("|u1", "2, 2, 3", "a.d.b.e.c.f."), "False", "True ", 1): "abcdef",
	} {
		listing, err := open(t, with(nil, "x.npy", file), "x.npy", "")
		require.NoError(t, err)
		assert.Equal(t, want, string(sample.First[*sample.Image](load(t, listing, 0)).Pixels[0].Uint8[:len(want)]))
	}
	floats := func(count int) string { return strings.Repeat("\x00\x00\xc2\x42", count) } // 97, as 'a' is.
	for file, same := range map[string]string{
		npy("|i1", "1, 1, 2", "a\xfe"):                     npy("<f4", "1, 1, 2", floats(1)+"\x00\x00\x00\xc0"),
		npy("|u1", "1, 6, 6, 5", strings.Repeat("a", 180)): npy("<f4", "1, 6, 6, 5", floats(180)),
	} {
		listing, err := open(t, with(nil, "set/x_1.npy", file, "set/x_2.npy", same), "set", "")
		require.NoError(t, err)
		require.Len(t, filesOf(t, listing, 0), 1)
		assert.Equal(t, filesOf(t, listing, 1), filesOf(t, listing, 0))
	}
}

func TestNoChangedByteOfParquetCostsMuchMemory(t *testing.T) {
	file := hubFile(1)
	for at := range len(file) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if listing, err := open(t, with(nil, "a.parquet", file[:at]+"\xff"+file[at+1:]), "a.parquet", ""); err == nil && len(listing.Items) > 0 {
			_ = listing.Load(t.Context(), &listing.Items[0], &sample.Sample{}) // It may fail, or not notice.
		}
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20), "byte %d", at)
	}
}

func TestTrialsAndTurns(t *testing.T) {
	files := with(nil, "a.wav", "A", "b.wav", "B", "ids.lst", "a\n", "t.trial", "0 a b\n1 a a\n",
		"t.rttm", "SPKR-INFO a 1 <NA> <NA> <NA> unknown zoe <NA>\nSPEAKER a 1 0.5 2 <NA> <NA> zoe <NA> <NA>\nSPEAKER a 1 3 1 <NA> <NA> al <NA> <NA>\n",
		"database.yml", "Databases: {D: '{uri}.wav'}\nProtocols: {D: {T: {P: {test: {uri: ids.lst, trial: t.trial, turns: t.rttm}}}}}")
	listing, err := open(t, files, "database.yml", "bytes=wav subset=test_trial")
	require.NoError(t, err)
	assert.Equal(t, []string{`data=["A"] key=["a a"] label=[1] partner=["A"]`, `data=["A"] key=["a b"] label=[0] partner=["B"]`}, examples(t, listing))
	listing, err = open(t, files, "database.yml", "bytes=wav label-from=none columns=turns.start:floats,turns.end:floats,turns.speaker:classes")
	require.NoError(t, err)
	assert.Equal(t, []string{`data=["A"] key=["a"] turns.end=[2.5 4] turns.speaker=[1 0] turns.start=[0.5 3]`}, examples(t, listing))
}

func TestContainersOfTheirOwnLibraries(t *testing.T) {
	const count = 400 // Enough for branches and large values in LMDB.
	pictures := fixture.Files{}
	for i := range count {
		pictures[fmt.Sprint(i)] = fixture.JPEG(1+i%90, 60, i)
	}
	folder := t.TempDir()
	testenv.Python(t, "data-judges", "testdata/write_containers.py", pictures.Write(t), folder)
	for name := range strings.FieldsSeq("snappy.parquet zstd.parquet gzip.parquet none.parquet lmdb a.tar") {
		listing := onAWorker(t, folder+"/"+name)
		require.Len(t, listing.Items, count, name)
		for i, item := range listing.Items {
			require.Equal(t, fmt.Sprint("w", i), item.Label, name)
			require.Equal(t, [][]byte{pictures[fmt.Sprint(i)]}, filesOf(t, listing, i), name)
		}
	}
}

// FuzzContainer lists and loads any bytes under the name of each container.
func FuzzContainer(f *testing.F) {
	files := containerFiles(f)
	names := []string{"hub/data/train-00000-of-00001.parquet", "lmdb/val/data.mdb", "x.npy", "images-idx3-ubyte"}
	files["x.npy"], files["images-idx3-ubyte"] = []byte(npy("<f4", "1, 1, 1", "abcd")), []byte("\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01a")
	for i, name := range names {
		f.Add(uint8(i), files[name])
	}
	f.Add(uint8(0), bytes.ReplaceAll(files[names[0]], []byte("tags"), []byte("\xf9ags")))
	f.Fuzz(func(t *testing.T, kind uint8, content []byte) {
		listing, err := open(t, with(nil, "set/"+names[int(kind)%len(names)], string(content)), "set", "")
		if err != nil {
			assert.ErrorContains(t, err, "set")
			return
		}
		var loaded sample.Sample
		for i := range listing.Items {
			if listing.Load(t.Context(), &listing.Items[i], &loaded) == nil {
				assert.Equal(t, listing.Items[i].Key, string(loaded.Key))
			}
		}
	})
}
