package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// checkListing asserts what holds of any listing, and that each sample which loads fits the spec.
func checkListing(t *testing.T, listing *source.Listing) {
	require.NotZero(t, len(listing.Items)+len(listing.Problems), "an empty source is an error")
	seen := map[[2]string]bool{}
	for i := range listing.Items {
		item := &listing.Items[i]
		require.False(t, seen[[2]string{item.Split, item.Key}], "%q is twice in %s", item.Key, item.Split)
		seen[[2]string{item.Split, item.Key}] = true
		require.True(t, item.Key != "" && item.Split != "" && utf8.ValidString(item.Label), "%+v", item)

		var loaded sample.Sample
		if listing.Load(t.Context(), item, &loaded) != nil {
			continue
		}
		require.EqualValues(t, item.Size, len(bytes.Join(sample.First[sample.Flat](&loaded).List().Bytes, nil)))
		require.NoError(t, (&sample.Checker{SkipPixels: true}).Check(listing.Spec(), &loaded))
	}
}

func FuzzTable(f *testing.F) {
	cases := []struct{ name, settings, text string }{
		{"t.csv", "labels=t.csv", "\ufeffTitle\r\nPath;Label\r\n;\r\nb\\c.png;\"x;\"\"y\"\r\n"},
		{"t.tsv", "labels=t.tsv header=path,label encoding=windows-1252", "a.png\t\"caf\xe9\nb/c\t2\n"},
		{"t.txt", "labels=t.txt", "# note\na.png two words\nd e.png 007\n"},
		{"t.jsonl", "labels=t.jsonl columns=tags:classes,n:int", `{"path":"a.png","label":1e5,"tags":["x","y"],"n":null}`},
		{"t.csv", "labels=t.csv columns=tags:classes,x:floats split-column=s group-column=g", "path,label,tags,x,s,g\na.png,1,\"['p', 'q']\",1 2.5,val,7\n"},
		{"t.csv", "labels=t.csv volume-column=v slice-column=n boxes=box box-pixels=true", "path,label,v,n,box\na.png,1,A,2,0 0 1 1\nb/c.png,1,A,1,\n"},
		{"t.txt", "split-lists=train=t.txt,test=t.txt", "a.png 0\nb/c 1\n"},
		{"set/a.txt", "label-file=.txt", "one line\r\n"},
	}
	for i, c := range cases {
		f.Add(uint8(i), c.text)
	}
	images := pictures("set/a.png", "set/b/c.png", "set/d e.png", "set/e\u0301.png")
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		c := cases[int(choice)%len(cases)]
		if listing, err := open(t, with(images, c.name, text), "set", c.settings); err == nil {
			checkListing(t, listing)
		}
	})
}

func FuzzArchive(f *testing.F) {
	files := with(pictures("cat/1.png", "dog/2.png"), "dog/2.cls", "3")
	for _, archive := range archivesOf(f, files) {
		f.Add(archive)
	}
	f.Add(tarOf(f, files, tar.Header{Name: "cat/" + strings.Repeat("n", 100) + ".png", Typeflag: tar.TypeSymlink, Linkname: "1.png"}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		listing, err := open(t, fixture.Files{"set": archive}, "set", "")
		if err != nil {
			return
		}
		checkListing(t, listing)
		for _, item := range listing.Items {
			require.True(t, fs.ValidPath(strings.ToValidUTF8(item.Key, "?")), item.Key)
		}
	})
}

func FuzzYAML(f *testing.F) {
	recipe, err := os.ReadFile("../recipes/dtd.yml")
	require.NoError(f, err)
	const databases = "Databases: {D: ['none/{uri}', 'set/**/{uri}.*']}\n"
	f.Add(string(recipe), "", "")
	f.Add("source: set\nsplit-lists: {train: a.lst}\nlabels: a.map\n", "1.png\n", "1.png cat\n")
	f.Add(databases+"Protocols: {D: {T: {P: {train: {uri: a.lst, label: a.map}}}}}", "1\n2\n", "1 cat\n2 dog\n")
	f.Add(databases+"Protocols: {D: {T: {P: {dev: [{uri: [1, 2], label: [a, b]}]}}}, X: {T: {P: {test: {D.T.P: development}}}}}", "", "")
	images := pictures("set/1.png", "set/b/2.png")
	f.Fuzz(func(t *testing.T, yaml, ids, labels string) {
		for _, settings := range []string{"", "protocol=X.T.P"} {
			if listing, err := open(t, with(images, "a.yml", yaml, "a.lst", ids, "a.map", labels), "a.yml", settings); err == nil {
				checkListing(t, listing)
			}
		}
	})
}

// FuzzRows replaces one file of a set whose samples are rows: of arrays, of CIFAR, of a metadata file or of a WebDataset.
func FuzzRows(f *testing.F) {
	const columns = `{"key": "k", "label": 1, "boxes": [0, 0, 1, 1], "size": {"w": 2}, "tags": ["a"]}`
	arrays, picture := with(nil, "x.npy", npy("|u1", "2, 1, 1", "ab"), "y.npy", npy("<U1", "2,", "a\x00\x00\x00b\x00\x00\x00")), pictures("1.png")
	beside := func(files fixture.Files, name string) func(testing.TB, string) fixture.Files {
		return func(_ testing.TB, text string) fixture.Files { return with(files, name, text) }
	}
	inTar := func(t testing.TB, text string) fixture.Files {
		return fixture.Files{"a-0.tar": tarOf(t, with(picture, "1.json", text))}
	}
	cases := []struct {
		files func(t testing.TB, text string) fixture.Files
		seed  string
	}{
		{beside(arrays, "x.npy"), npy("<f4", "2, 1, 1, 1", "\x00\x00\x00\x00\x00\x00\x80\x3f")},
		{beside(arrays, "y.npy"), npy(">i2", "2, 1", "\x00\x01\x00\x00")},
		{beside(nil, "a.npz"), string(zipOf(f, arrays, zip.Store))},
		{beside(with(nil, "batches.meta.txt", "a\nb\n"), "test_batch.bin"), strings.Repeat("\x01", 3073)},
		{beside(with(nil, "test_batch.bin", strings.Repeat("\x01", 3073)), "batches.meta.txt"), "a\nb\n"},
		{beside(picture, "metadata.csv"), "file_name,label,objects\n1.png,a,\"{'bbox': [[0, 0, 1, 2]], 'label': ['x']}\"\n"},
		{beside(picture, "metadata.jsonl"), `{"file_name": "1.png", "text": "a", "objects": {"bbox": [[0, 0, 1, 2]], "category": [1]}}`},
		{inTar, columns},
		{beside(inTar(f, columns), "tfshard.json"), `{"classes": {"label": ["a", "b"]},
			"fields": [{"name": "image", "kind": "image"}, {"name": "label", "kind": "class"}, {"name": "boxes", "kind": "objects"}],
			"features": [{"name": "label", "kind": 3, "single": true}, {"name": "boxes", "kind": 2}]}`},
	}
	for i, c := range cases {
		listing, err := open(f, c.files(f, c.seed), ".", "")
		require.NoError(f, err, i)
		require.NoError(f, listing.Load(f.Context(), &listing.Items[0], new(sample.Sample)), i)
		f.Add(uint8(i), c.seed)
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		listing, err := open(t, cases[int(choice)%len(cases)].files(t, text), ".", "")
		if err != nil {
			return
		}
		spec := listing.Spec()
		require.NoError(t, spec.Validate())
		for i := range listing.Items {
			var loaded sample.Sample
			if listing.Load(t.Context(), &listing.Items[i], &loaded) == nil && (&sample.Checker{SkipPixels: true}).Check(spec, &loaded) == nil {
				require.Equal(t, listing.Items[i].Key, string(loaded.Key))
			}
		}
	})
}

// FuzzOptions gives any text to one option of a source.
func FuzzOptions(f *testing.F) {
	cases := []string{
		"label-regex=^[^_]+", "group-regex=_(.)", "root=a", "bytes=png,*", "labels=t.csv columns=n:int,tags:classes", "labels=t.csv header=path,label,n,tags",
		"labels=t.csv boxes=n,n,n,n", "labels=t.csv columns=tags:classes separator=|", "split-lists=train=t.csv,test=t.csv", "labels=t.csv encoding=gbk",
	}
	for i, settings := range cases {
		_, value, _ := strings.Cut(settings[strings.LastIndex(settings, " ")+1:], "=")
		cases[i] = strings.TrimSuffix(settings, value)
		f.Add(uint8(i), value)
	}
	files := with(pictures("set/a/x_1.png", "set/b/y_2.png"), "t.csv", "path,label,n,tags\na/x_1.png,p,1,u|v\nb/y_2.png,q,0,\n")
	f.Fuzz(func(t *testing.T, choice uint8, value string) {
		settings := cases[int(choice)%len(cases)]
		name := strings.TrimSuffix(settings[strings.LastIndex(settings, " ")+1:], "=")
		if value = strings.Join(strings.Fields(value), ""); new(source.Options).Set(name, value) != nil {
			return
		} else if listing, err := open(t, files, "set", settings+value); err == nil {
			checkListing(t, listing)
		}
	})
}
