package diff_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/inspect/diff"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
)

// shardsOf makes another writer's shards from rows of the form "FILE KEY IMAGE LABEL", where the key - is none.
func shardsOf(into fixture.Files, folder string, compression record.Compression, rows []string) {
	payloads := map[string][][]byte{}
	for _, row := range rows {
		words := strings.Fields(row)
		features := fixture.Features{"key": words[1], "image": words[2], "label": words[3]}
		if words[1] == "-" {
			delete(features, "key")
		}
		payloads[words[0]] = append(payloads[words[0]], features.Example())
	}
	for name, records := range payloads {
		into[folder+"/"+name+".tfrecord"] = fixture.Records(compression, records...)
	}
}

func compare(t *testing.T, before, after []string, options diff.Options) *diff.Result {
	files := fixture.Files{}
	shardsOf(files, "old", record.None, before)
	shardsOf(files, "new", record.Gzip, after)
	options.Shards.Store = storetest.NewMemory(t, "data", files)
	result, err := diff.Compare(t.Context(), "data/old", "data/new", options)
	require.NoError(t, err)
	return result
}

func TestEachKindOfChange(t *testing.T) {
	type changes = []diff.Change
	for name, test := range map[string]struct {
		before, after string
		want          diff.Result
	}{
		"another order and other files": {"train a 1 x, train b 2 y", "train1 b 2 y, train2 a 1 x", diff.Result{}},
		"series with other names":       {"one-0-of-1 a 1 x", "two-0-of-1 a 1 x", diff.Result{}},
		"added and removed":             {"train a 1 x", "train b 1 x", diff.Result{Added: changes{{"b", "", "train"}}, Removed: changes{{"a", "train", ""}}}},
		"relabelled":                    {"train a 1 x", "train a 1 y", diff.Result{Relabelled: changes{{"a", "x", "y"}}}},
		"changed":                       {"train a 1 x", "train a 2 x", diff.Result{Changed: changes{{Name: "a"}}}},
		"all at once": {"train a 1 x", "test a 2 y", diff.Result{
			Moved: changes{{"a", "train", "test"}}, Relabelled: changes{{"a", "x", "y"}}, Changed: changes{{Name: "a"}},
		}},
		"to another folder":   {"train x/a 1 x", "train y/a 1 y", diff.Result{Relabelled: changes{{"y/a", "x", "y"}}}},
		"only its key":        {"train x/a 1 x", "train y/a 1 x", diff.Result{Added: changes{{"y/a", "", "train"}}, Removed: changes{{"x/a", "train", ""}}}},
		"a key in each split": {"train a 1 x, test a 2 x", "train a 1 x, test a 3 x", diff.Result{Changed: changes{{Name: "a"}}}},
		"a repeated key":      {"train a 1 x, train a 2 y, train a 3 z", "train a 3 z, train a 2 w", diff.Result{Relabelled: changes{{"a", "y", "w"}}, Removed: changes{{"a", "train", ""}}}},
		"one copy more":       {"train - 1 x", "train - 1 x, train - 1 x", diff.Result{Added: changes{{"train.tfrecord:1", "", "train"}}}},
		"no keys": {"train - 1 x, train - 2 x, train - 3 x", "train - 4 x, train - 1 y, test - 2 x", diff.Result{
			Added: changes{{"train.tfrecord:0", "", "train"}}, Removed: changes{{"train.tfrecord:2", "train", ""}},
			Relabelled: changes{{"train.tfrecord:1", "x", "y"}}, Moved: changes{{"test.tfrecord:0", "train", "test"}},
		}},
	} {
		before, after := strings.Split(test.before, ","), strings.Split(test.after, ",")
		test.want.OldRecords, test.want.NewRecords = int64(len(before)), int64(len(after))
		assert.Equal(t, &test.want, compare(t, before, after, diff.Options{}), name)
	}
}

func TestSetsAreEqualJustIfTheirRowsAreAndOrderAndMemoryDoNotMatter(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	row := rapid.Custom(func(t *rapid.T) string {
		pick := func(words ...string) string { return rapid.SampledFrom(words).Draw(t, "word") }
		return fmt.Sprintln(pick("train", "test"), pick("a", "b", "x/a"), pick("1", "2"), pick("x", "y"))
	})
	rapid.Check(t, func(r *rapid.T) {
		before := rapid.SliceOfN(row, 1, 8).Draw(r, "before")
		after := slices.Concat(before[rapid.IntRange(0, len(before)-1).Draw(r, "removed"):], rapid.SliceOfN(row, 0, 2).Draw(r, "added"))
		result := compare(t, before, after, diff.Options{})
		require.Equal(r, slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(after))), result.Equal())
		require.Equal(r, len(after)-len(before), len(result.Added)-len(result.Removed))
		defer diff.LimitMemory(600)()
		require.Equal(r, result, compare(t, rapid.Permutation(before).Draw(r, "old order"), rapid.Permutation(after).Draw(r, "new order"), diff.Options{}))
	})
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
