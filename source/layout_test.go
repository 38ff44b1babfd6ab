package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// inSet gives a picture for each of the names, which spaces separate, below the folder "set".
func inSet(names string) fixture.Files {
	return pictures(strings.Fields(strings.ReplaceAll(" "+names, " ", " set/"))...)
}

func TestUnreadPicturesAreSamplesThatKeepTheirClass(t *testing.T) {
	dicom := "\x08\x00\x05\x00CS\x0a\x00ISO_IR 100\x08\x00\x16\x00UI\x1a\x001.2.840.10008.5.1.4.1.1.2\x00"
	listing, err := open(t, with(inSet("stop/1.png"), "set/yield/a.ppm", "P6\n1 1\n255\nabc", "set/zone/b.jp2", "?", "set/scan/IM2", dicom), "set", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"scan", "stop", "yield", "zone"}, classes(listing, "label"))
	assert.Zero(t, listing.Ignored)
	assert.ErrorContains(t, listing.Load(t.Context(), &listing.Items[3], new(sample.Sample)), "b.jp2: unsupported JPEG 2000")
}

func TestSplitFoldersAreKnownByTheirRealNames(t *testing.T) {
	for names, want := range map[string]string{
		"training/0/1.png testing/0/1.png":                                 "test train: 0",
		"TrainSet/a/1.png valid_set/a/1.png eval/a/1.png":                  "eval train valid: a",
		"train2017/a/1.png val2017/a/1.png":                                "train val: a",
		"seg_train/seg_train/a/1.png seg_test/seg_test/a/1.png":            "test train: a",
		"train/a/1.png test_a/a/1.png test_b/a/1.png":                      "test_a test_b train: a",
		"train/train/1.png train/bus/1.png test/train/1.png":               "test train: bus train",
		"bus/1.png car/1.png train/1.png":                                  "train: bus car train",
		"resting/1.png training/1.png":                                     "train: resting training",
		"bullet_train/1.png test_tube/1.png zebra/1.png":                   "train: bullet_train test_tube zebra",
		"bullet_train/1.png freight_train/1.png":                           "train: bullet_train freight_train",
		"cat/a/1.png cat/b/1.png dog/a/1.png dog/c/1.png":                  "train: cat dog",
		"constraint/1.png protest/1.png":                                   "train: constraint protest",
		"mask/1.png no_mask/1.png":                                         "train: mask no_mask",
		"train/n1/images/1.png train/n2/images/1.png val/n1/images/1.png ": "train val: n1 n2",
	} {
		listing, err := open(t, inSet(strings.TrimSpace(names)), "set", "")
		require.NoError(t, err, names)
		assert.Empty(t, listing.Problems, names)
		assert.Equal(t, want, strings.Join(listing.Splits(), " ")+": "+strings.Join(classes(listing, "label"), " "), names)
		assert.Equal(t, "folders", listing.Layout)
	}
}

func TestDoubtfulFoldersAreQuestionedUntilTheUserSays(t *testing.T) {
	for _, c := range []struct{ names, want, answer string }{
		{"train/n1/images/1.png train/n2/images/1.png val/images/1.png", `"images" would be a class`, "layout=folders allow-disjoint-classes=true"},
		{"train/ann/1.png train/bo/1.png test/cy/1.png", "test shares no class with train", "allow-disjoint-classes=true"},
		{"images/1.png images/2.png", `"images" would be a class`, "label-from=folder"},
		{"part0/1.png part1/2.png", "parts of the set", "layout=folders"},
		{"cat/train/1.png cat/test/1.png dog/train/1.png", "would be mixed", "layout=folders"},
		{"prueba/cat/1.png prueba/dog/1.png ajuste/cat/1.png ajuste/dog/1.png", "folders of the same names (cat, dog)", "layout=folders"},
		{"food/images/pie/1.png food/images/ribs/1.png", "name the folder food/images/ as", "root=food/images"},
		{"valid/1.png invalid/1.png", "outside the split folders", "layout=folders"},
	} {
		listing, err := open(t, inSet(c.names), "set", "")
		if err == nil {
			err = listing.Problems.Err()
		}
		assert.ErrorContains(t, err, c.want, c.names)
		listing, err = open(t, inSet(c.names), "set", c.answer)
		require.NoError(t, err, c.names)
		assert.Len(t, listing.Items, len(strings.Fields(c.names)), c.names)
	}
}

func TestLayoutsThatAreNotReadAreRefusedByName(t *testing.T) {
	files := with(inSet("a/1.png b/1.png"), "set/gt/gt_1.txt", "\ufeff1,1,9,1,9,9,1,9,Exit\n")
	_, err := open(t, files, "set", "")
	assert.ErrorContains(t, err, "ICDAR")
	for _, settings := range []string{"label-from=none", "label-from=folder", "layout=folders", "label-regex=."} {
		_, err := open(t, files, "set", settings)
		assert.NoError(t, err, settings)
	}
}

func TestOtherFilesAmongClassFoldersAreNoLayout(t *testing.T) {
	files := with(inSet("cat/1.png cat/2.png dog/1.png"), "set/cat/1.txt", "2 cats", "set/info.json", `{"images": 3}`, "set/a.xml", "<annotation/>", "set/a.yml", "names: 2")
	listing, err := open(t, files, "set", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"cat", "dog"}, classes(listing, "label"))

	listing, err = open(t, with(nil, "set/a/1.wav", "?", "set/a/1_gt.wav", "?", "set/a/1.txt", "0 .5 .5 1 1", "set/b/1.txt", "?"), "set", "bytes=*")
	require.NoError(t, err)
	assert.Len(t, listing.Items, 4)
}

func TestCaptionsSurviveTheFoldersOfAWebDataset(t *testing.T) {
	captioned := func(a, b string) fixture.Files {
		return with(inSet(a+"/0.jpg "+b+"/1.jpg"), "set/"+a+"/0.txt", "a dog", "set/"+b+"/1.txt", "a cat")
	}
	for _, folders := range [][2]string{{"part0", "part1"}, {"00000", "00001"}, {"all", "all"}} {
		files := captioned(folders[0], folders[1])
		for _, at := range []string{"set", "set.tar"} {
			listing, err := open(t, with(files, "set.tar", string(tarOf(t, files))), at, "")
			require.NoError(t, err, folders)
			assert.Equal(t, []string{"train " + folders[0] + "/0.jpg a dog", "train " + folders[1] + "/1.jpg a cat"}, lines(listing))
		}
	}
	_, err := open(t, captioned("cat", "dog"), "set", "")
	assert.ErrorContains(t, err, "folders that may be classes")
}

func TestAFurtherPictureTakesNoLabelOfAWebDataset(t *testing.T) {
	files := with(pictures("s0.jpg", "s0.extra.png", "s1.left.png", "s1.right.png", "v.1.png", "v.2.png"), "s0.cls", "0", "s1.cls", "1", "v.1.cls", "1", "v.2.cls", "2")
	listing, err := open(t, fixture.Files{"set.tar": tarOf(t, files)}, "set.tar", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"train s0.jpg 0", "train v.1.png 1", "train v.2.png 2"}, lines(listing))
	require.Len(t, listing.Problems, 3)
	assert.ErrorContains(t, listing.Problems[0], "s0.extra.png: it is a further picture")
}

func TestNumbersAfterALabelAreNoPartOfIt(t *testing.T) {
	for _, c := range []struct{ after, settings, want, refusal string }{
		{"\tn01\t0\t32\t44\t62", "label-kind=class", "n01", ""},
		{"\tsea lion\t0.5", "", "sea lion", ""},
		{" Boeing 737", "label-kind=class", "Boeing 737", ""},
		{" 1 2 3", "", "1 2 3", ""},
		{" 1 2 3", "label-kind=class", "", "further columns"},
		{"\tcat\tindoor", "label-kind=class", "", "further columns"},
		{" cat 0 0 9 9", "", "", "further columns"},
		{" cat 0 0 9 9", "header=path,label,a,b,c,d", "cat", ""},
	} {
		for _, option := range []string{"labels=t.txt ", "split-lists=train=t.txt "} {
			listing, err := open(t, with(inSet("a.png b.png"), "t.txt", fmt.Sprintf("a.png%s\nb.png%[1]s\n", c.after)), "set", option+c.settings)
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal, c.after)
				continue
			}
			require.NoError(t, err, c.after)
			assert.Equal(t, []string{"train a.png " + c.want, "train b.png " + c.want}, lines(listing))
		}
	}
}

func TestALayoutThatIsUnknownOrContradictedIsAWrongCall(t *testing.T) {
	for _, settings := range []string{"layout=klingon", "layout=table", "layout=lists", "layout=protocol", "layout=folders label-regex=."} {
		_, err := open(t, inSet("cat/1.png"), "set", settings)
		assert.Equal(t, problem.Usage, problem.KindOf(err), settings)
	}
}
