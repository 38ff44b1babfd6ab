package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// pictures gives each name an image of its own.
func pictures(names ...string) fixture.Files {
	files := fixture.Files{}
	for i, name := range names {
		files[name] = fixture.PNG(2, 2, i)
	}
	return files
}

// with returns a copy of files that has more, given as a name and then its text.
func with(files fixture.Files, pairs ...string) fixture.Files {
	longer := fixture.Files{}
	maps.Copy(longer, files)
	for pair := range slices.Chunk(pairs, 2) {
		longer[pair[0]] = []byte(pair[1])
	}
	return longer
}

// open lists a path among files that are held in memory. The settings are like "labels=t.csv root=images".
func open(t testing.TB, files fixture.Files, at, settings string) (*source.Listing, error) {
	t.Helper()
	// No folder can be made there, so a recipe's URL fails before any request.
	options := source.Options{Store: &storetest.Memory{}, DownloadFolder: os.DevNull}
	for name, content := range files {
		require.NoError(t, options.Store.MakeFolder(t.Context(), path.Dir(name)))
		require.NoError(t, fileio.WriteFile(t.Context(), options.Store, name, content))
	}
	set(t, &options, settings)
	listing, err := source.At(at, options).List(t.Context())
	if err == nil {
		t.Cleanup(func() { require.NoError(t, listing.Close()) })
	}
	return listing, err
}

func set(t testing.TB, options *source.Options, settings string) {
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		require.NoError(t, options.Set(name, value))
	}
}

// lines gives each item as "split key label".
func lines(listing *source.Listing) (lines []string) {
	for _, item := range listing.Items {
		lines = append(lines, item.Split+" "+item.Key+" "+item.Label)
	}
	return lines
}

// tarOf stores the files in reverse order of their names, after the given headers.
func tarOf(t testing.TB, files fixture.Files, headers ...tar.Header) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, header := range headers {
		require.NoError(t, writer.WriteHeader(&header))
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		_, _ = writer.Write(files[name]) // Close reports a failure.
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

func zipOf(t testing.TB, files fixture.Files, method uint16) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		member, err := writer.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		require.NoError(t, err)
		_, _ = member.Write(files[name])
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

// archivesOf returns the files as an archive of each kind, by its name.
func archivesOf(t testing.TB, files fixture.Files) fixture.Files {
	plain := tarOf(t, files)
	compress := func(open func(io.Writer) io.WriteCloser) []byte {
		var compressed bytes.Buffer
		writer := open(&compressed)
		_, _ = writer.Write(plain)
		require.NoError(t, writer.Close())
		return compressed.Bytes()
	}
	return fixture.Files{
		"set.tar": plain, "stored.zip": zipOf(t, files, zip.Store), "deflated.zip": zipOf(t, files, zip.Deflate),
		"set.tar.gz":  compress(func(to io.Writer) io.WriteCloser { return gzip.NewWriter(to) }),
		"set.tar.zst": compress(func(to io.Writer) io.WriteCloser { writer, _ := zstd.NewWriter(to); return writer }),
	}
}

func load(t *testing.T, listing *source.Listing, i int) *sample.Sample {
	var loaded sample.Sample
	require.NoError(t, listing.Load(t.Context(), &listing.Items[i], &loaded))
	return &loaded
}

func filesOf(t *testing.T, listing *source.Listing, i int) [][]byte {
	return sample.First[*sample.Image](load(t, listing, i)).Files
}

func field(listing *source.Listing, name string) sample.Field {
	spec := listing.Spec()
	return spec[spec.Index(name)]
}

func classes(listing *source.Listing, name string) []string { return field(listing, name).Classes }

// examples spells each sample's features, but for its image. One sample's memory serves for all.
func examples(t *testing.T, listing *source.Listing) (spelled []string) {
	var loaded sample.Sample
	spec := listing.Spec()
	for i := range listing.Items {
		var example proto.Builder
		var view proto.View
		require.NoError(t, listing.Load(t.Context(), &listing.Items[i], &loaded))
		require.NoError(t, (&sample.Checker{SkipPixels: true}).Check(spec, &loaded))
		example.Bytes("key", loaded.Key)
		for n, value := range loaded.Values {
			require.NoError(t, value.Store(&spec[n], &example))
		}
		require.NoError(t, view.Parse(example.Append(nil)))
		var features []string
		for name, value := range view.All() {
			switch {
			case value.Kind() == proto.Int64:
				features = append(features, fmt.Sprintf("%s=%d", name, value.AppendInts(nil)))
			case value.Kind() == proto.Float:
				features = append(features, fmt.Sprintf("%s=%v", name, value.AppendFloats(nil)))
			case string(name) != "image":
				features = append(features, fmt.Sprintf("%s=%q", name, value.AppendBytes(nil)))
			}
		}
		spelled = append(spelled, strings.Join(slices.Sorted(slices.Values(features)), " "))
	}
	return spelled
}
