package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

func TestAnArchiveListsWhatItsFolderDoes(t *testing.T) {
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	files := with(pictures("set/train/cat/1.png", "set/train/dog/é.png", "set/test/dog/3", "__MACOSX/set/._1.png"), "set/meta/t.txt", "test/dog/3 rex\n")
	for _, settings := range []string{"", "labels=meta/t.txt"} {
		folder, err := open(t, files, "set", settings)
		require.NoError(t, err)
		for name, content := range archivesOf(t, files) {
			t.Run(name, func(t *testing.T) {
				archive, err := open(t, fixture.Files{"download": content}, "download", settings)
				require.NoError(t, err)
				require.Equal(t, folder.Items, archive.Items)
				for i, item := range archive.Items {
					assert.Equal(t, files["set/"+item.Key], filesOf(t, archive, i)[0])
				}
			})
		}
	}
	left, err := os.ReadDir(spool)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestWebDatasetsGiveTheirOwnLabels(t *testing.T) {
	// Two tars end to end, as cat makes them.
	joined := slices.Concat(tarOf(t, with(pictures("a/1.jpg"), "a/1.cls", "10")), tarOf(t, with(pictures("b/2.jpg"), "b/2.cls", "2\n")))
	listing, err := open(t, fixture.Files{"set.tar": joined}, "set.tar", "")
	require.NoError(t, err)
	assert.Equal(t, []string{`key=["a/1.jpg"] label=[10]`, `key=["b/2.jpg"] label=[2]`}, examples(t, listing))

	listing, err = open(t, fixture.Files{"set.tar": tarOf(t, with(pictures("1.jpg"), "1.txt", "a dog", "1.json", "{}"))}, "set.tar", "")
	require.NoError(t, err)
	assert.Equal(t, []string{`key=["1.jpg"] label=["a dog"]`}, examples(t, listing))
}

func TestNoNameOrLinkLeadsOutOfAnArchive(t *testing.T) {
	archive := tarOf(t, pictures("cat/1.png", "../cat/2.png", "/dog/3.png"),
		tar.Header{Name: "cat/soft.png", Typeflag: tar.TypeSymlink, Linkname: "../dog/3.png"},
		tar.Header{Name: "dog/hard.png", Typeflag: tar.TypeLink, Linkname: "cat/1.png"},
		tar.Header{Name: "cat/out.png", Typeflag: tar.TypeSymlink, Linkname: "../../outside.png"},
		tar.Header{Name: "cat/hard-out.png", Typeflag: tar.TypeLink, Linkname: "outside.png"},
		tar.Header{Name: "cat/loop.png", Typeflag: tar.TypeSymlink, Linkname: "loop.png"})
	listing, err := open(t, with(pictures("outside.png"), "set.tar", string(archive)), "set.tar", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"train cat/1.png cat", "train cat/soft.png cat", "train dog/3.png dog", "train dog/hard.png dog"}, lines(listing))
	assert.Equal(t, filesOf(t, listing, 2), filesOf(t, listing, 1))
	assert.Len(t, listing.Problems, 4)

	listing, err = open(t, fixture.Files{"set.zip": zipOf(t, pictures(`cat\1.png`, `dog\2.png`, `..\3.png`), zip.Store)}, "set.zip", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"train cat/1.png cat", "train dog/2.png dog"}, lines(listing))
	assert.ErrorContains(t, listing.Problems, "leads outside the archive")
}

func TestAnArchiveThatIsCutAnywhereIsRefusedOrWhole(t *testing.T) {
	for name, content := range archivesOf(t, pictures("cat/1.png", "dog/2.png")) {
		for length := 0; length < len(content); length += 32 {
			if listing, err := open(t, fixture.Files{name: content[:length]}, name, ""); err == nil {
				require.True(t, name == "set.tar" && length >= len(content)-512, "%s cut at %d", name, length)
				require.Len(t, listing.Items, 2)
			} else if length >= 64 && name != "set.tar" {
				require.ErrorContains(t, err, "cut short", "%s cut at %d", name, length)
			}
		}
	}
}

func TestATarThatIsCutAfterALongNameIsRefused(t *testing.T) {
	for _, format := range []tar.Format{tar.FormatPAX, tar.FormatGNU} {
		var content bytes.Buffer
		w := tar.NewWriter(&content)
		for _, name := range []string{"a", strings.Repeat("b", 200)} {
			require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Format: format}))
		}
		for length := 512; length <= content.Len(); length += 128 {
			_, err := open(t, fixture.Files{"set.tar": content.Bytes()[:length]}, "set.tar", "")
			require.ErrorContains(t, err, "cut short", "%v cut at %d", format, length)
		}
	}
}

func TestAnArchiveMayHaveAPrefixOrPadding(t *testing.T) {
	archives := archivesOf(t, pictures("cat/1.png", "dog/2.png"))
	for name, content := range (fixture.Files{
		"set.zip":  append([]byte("#!/bin/sh\n"), zipOf(t, pictures("cat/1.png", "dog/2.png"), zip.Deflate)...),
		"short.gz": append(bytes.Clone(archives["set.tar.gz"]), 0, 0),
		"long.gz":  append(bytes.Clone(archives["set.tar.gz"]), make([]byte, 10_000)...),
	}) {
		listing, err := open(t, fixture.Files{name: content}, name, "")
		require.NoError(t, err, name)
		require.Len(t, listing.Items, 2, name)
		assert.NoError(t, listing.Load(t.Context(), &listing.Items[1], new(sample.Sample)), name)
	}
}

func TestLoadRefusesADamagedOrOversizedMember(t *testing.T) {
	archive := bytes.Replace(zipOf(t, pictures("cat/1.png"), zip.Store), []byte("IEND"), []byte("IENd"), 1)
	listing, err := open(t, fixture.Files{"set.zip": archive}, "set.zip", "root=.")
	require.NoError(t, err)
	assert.ErrorContains(t, listing.Load(t.Context(), &listing.Items[0], new(sample.Sample)), "checksum is wrong")
	listing.MaxSize = 10
	assert.ErrorContains(t, listing.Load(t.Context(), &listing.Items[0], new(sample.Sample)), "a record may have 10")
}

func TestMemoryDoesNotGrowWithAnArchivesBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("it compresses 64 MB")
	}
	const size = 1 << 20
	files, blank := fixture.Files{}, make([]byte, size)
	for n := range 64 {
		files[strconv.Itoa(n)] = blank
	}
	archives := archivesOf(t, files)
	t.Chdir(archives.Write(t))
	for name := range archives {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		listing, err := source.At(name, source.Options{Bytes: []string{"*"}, LabelFrom: "none"}).List(t.Context())
		require.NoError(t, err)
		var loaded sample.Sample
		for i := range listing.Items {
			require.NoError(t, listing.Load(t.Context(), &listing.Items[i], &loaded))
		}
		require.NoError(t, listing.Close())
		runtime.ReadMemStats(&after)
		assert.Less(t, int(after.TotalAlloc-before.TotalAlloc), len(files)*size/2, name)
	}
}
