package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

func images(t *testing.T, names ...string) string { return pictures(names...).Write(t) }

func list(t *testing.T, folder string, options source.Options) *source.Listing {
	listing, err := source.Folder(folder, options).List(t.Context())
	require.NoError(t, err)
	return listing
}

func TestClassesAreNumberedOverAllSplits(t *testing.T) {
	listing := list(t, images(t, "Train/dog/2020/a.png", "Train/cafe\u0301/b.png", "val/dog/c.png", "val/caf\u00e9/d.png", "val/ant/e.png"), source.Options{})
	assert.Equal(t, []string{"ant", "café", "dog"}, classes(listing, "label"))
	assert.Equal(t, []string{"train", "val"}, listing.Splits())

	var loaded sample.Sample
	require.NoError(t, listing.Load(t.Context(), listing.Split("train")[1], &loaded))
	assert.Equal(t, sample.New("Train/dog/2020/a.png", &sample.Image{Files: [][]byte{fixture.PNG(2, 2, 0)}}, &sample.Class{ID: 2, Name: []byte("dog")}), &loaded)
}

func TestImagesAreKnownByContentOrExtension(t *testing.T) {
	folder := images(t, "a/no-extension", "a/wrong.txt", "a/.hidden.png", ".git/x.png", "__MACOSX/a/x.png", "a/@eaDir/x.png", "a/DICOMDIR")
	fixture.Files{"a/Thumbs.db": {1}, "a/notes.txt": []byte("BM is no bitmap"), "a/broken.HEIC": {1}}.Add(t, folder)
	listing := list(t, folder, source.Options{})
	assert.Equal(t, []string{"train a/broken.HEIC a", "train a/no-extension a", "train a/wrong.txt a"}, lines(listing))
	assert.Equal(t, 7, listing.Ignored)
}

func TestLinksAreFollowedWithoutLooping(t *testing.T) {
	outer := images(t, "set/a/1.png", "elsewhere/2.png")
	for link, target := range map[string]string{"b": "../elsewhere", "a/self": ".", "a/up": "../..", "a/3.png": "1.png", "gone": "nowhere"} {
		require.NoError(t, os.Symlink(target, filepath.Join(outer, "set", link)))
	}
	listing := list(t, filepath.Join(outer, "set"), source.Options{})
	assert.Equal(t, []string{"train a/1.png a", "train a/3.png a", "train b/2.png b"}, lines(listing))
	assert.ErrorContains(t, listing.Problems, "gone: the link is broken")
}

func TestLabelPatterns(t *testing.T) {
	folder := images(t, "test/é7_1.png")
	for pattern, want := range map[string]string{`.*?(?=_)`: "é7", `^\w+?_(\d)`: "1", `(?P<text>.)(.)`: "é"} {
		assert.Equal(t, []string{"test test/é7_1.png " + want}, lines(list(t, folder, source.Options{LabelPattern: pattern})))
	}
}

func TestBadLabelsAreAllListed(t *testing.T) {
	folder := images(t, "ba_1.png", "_2.png", "three.png", "\xff_4.png")
	listing := list(t, folder, source.Options{LabelPattern: `.*?(?=_)`})
	require.Len(t, listing.Problems, 3)
	for i, want := range []string{"is empty", "does not match", "not UTF-8"} {
		assert.ErrorContains(t, listing.Problems[i], want)
	}
	assert.Equal(t, []string{"a", "b"}, field(listing, "label").Charset)
	assert.Len(t, list(t, folder, source.Options{LabelPattern: `.*?(?=_)`, AllowEmptyLabels: true}).Items, 2)
}

func TestAmbiguousLayoutsAreExplained(t *testing.T) {
	for want, names := range map[string][]string{
		"Options.LabelPattern":      {"1.png", "train/2.png"},
		`the class "images"`:        {"images/cat/1.png", "images/dog/2.png"},
		"outside the split folders": {"cat/1.png", "test/dog/2.png"},
		"2.png: it is in no class":  {"cat/1.png", "2.png"},
		"no images here":            {},
	} {
		listing, err := source.Folder(images(t, names...), source.Options{}).List(t.Context())
		if err == nil {
			err = listing.Problems.Err()
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestAWrongOrEndlessPatternIsAWrongCall(t *testing.T) {
	folder := images(t, strings.Repeat("a", 60)+".png")
	for _, pattern := range []string{`(`, `^(a|aa|(?=a)a)+(?=\1b)`} {
		_, err := source.Folder(folder, source.Options{LabelPattern: pattern}).List(t.Context())
		assert.Equal(t, problem.Usage, problem.KindOf(err), pattern)
	}
}

func TestTheLockAndTheStageOfAPackAreNotPassedOver(t *testing.T) {
	listing, err := open(t, with(pictures("set/cat/1.png"), "set/out/.tfshard-lock", "", "set/out/.tfshard-stage/shard", "", "set/.other", ""), "set", "")
	require.NoError(t, err)
	assert.Equal(t, 1, listing.Ignored)
}
