package source_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"io"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// drawn gives each sample a picture, and the length of its key in its last field.
type drawn struct{}

func (drawn) Read(_ context.Context, _ *source.Listing, item *source.Item, into *sample.Sample) error {
	sample.First[*sample.Image](into).Files = [][]byte{fixture.PNG(2, 2, 0)}
	sample.First[*sample.Ints](into).Values = []int64{int64(len(item.Key))}
	return nil
}

func TestAListingOfYourOwnHoldsOnlyWhatCanBeReadBack(t *testing.T) {
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: "label", Kind: "text"}, {Name: "length", Kind: "ints"}}
	listing, err := source.NewListing(source.Samples{Spec: spec, Reader: drawn{}, Items: []source.Item{
		{Key: "a", Label: "e\u0301", Group: "g"}, {Key: "bb", Label: "x", Group: "h"}, {Key: "bb", Label: "x", Split: "train", Group: "h"},
		{Key: "c", Label: "\xff"}, {Key: "d", Split: "a-b"}, {Key: "\xff"}, {},
	}})
	require.NoError(t, err)
	assert.Equal(t, []string{"train"}, listing.Splits())
	assert.Equal(t, []string{`group=["g"] key=["a"] label=["é"] length=[1]`, `group=["h"] key=["bb"] label=["x"] length=[2]`}, examples(t, listing))
	wanted := []string{"no key", "bb: another sample of train has this key", "c: its label is not UTF-8", "cannot name a split", "is not UTF-8"}
	require.Len(t, listing.Problems, len(wanted))
	for i, want := range wanted {
		assert.ErrorContains(t, listing.Problems[i], want)
	}

	for _, found := range []source.Samples{{Spec: spec}, {Spec: sample.Spec{{Name: "x", Kind: "smell"}}, Reader: drawn{}}} {
		_, err = source.NewListing(found)
		assert.Equal(t, problem.Usage, problem.KindOf(err))
	}
}

func TestLoadingAllocatesNothing(t *testing.T) {
	files := with(pictures("a.png"), "t.csv", "path,label,n,kind,box\na.png,x,3,car,0 0 1 1\n")
	listing, err := open(t, fixture.Files{"set.tar": tarOf(t, files)}, "set.tar", "labels=t.csv label-column=label columns=n:int boxes=box box-class-column=kind")
	require.NoError(t, err)
	loaded, ctx := load(t, listing, 0), t.Context()
	assert.Zero(t, testing.AllocsPerRun(10, func() { err = listing.Load(ctx, &listing.Items[0], loaded) }))
	assert.NoError(t, err)
}

// pairs is a layout of containers: all.pairs holds samples of two bytes each.
type pairs struct{ File string }

func init() {
	source.Register("pairs", pairs{})
	gob.Register(pairs{})
}

func (pairs) Recognizes(_ context.Context, files *source.Tree) bool {
	_, found := files.Find("all.pairs")
	return found
}

func (pairs) List(_ context.Context, files *source.Tree) (source.Samples, error) {
	file, _ := files.Find("all.pairs")
	found := source.Samples{Spec: sample.Spec{{Name: "pair", Kind: "bytes"}, {Name: "label", Kind: "class"}}, Reader: pairs{file.Key}}
	for n := range int(file.Size / 2) {
		item := source.Item{Key: strconv.Itoa(n), Label: strconv.Itoa(2 * n), Size: 2}
		item.Attach(int64(2*n), file.Key)
		found.Items = append(found.Items, item)
	}
	return found, nil
}

func (p pairs) Read(ctx context.Context, from *source.Listing, item *source.Item, into *sample.Sample) error {
	file, err := from.Open(ctx, p.File)
	if err != nil {
		return err
	}
	defer file.Close()
	pair := make([]byte, 2)
	sample.First[*sample.Bytes](into).Values = [][]byte{pair}
	_, err = file.(io.ReaderAt).ReadAt(pair, item.Data().(int64))
	return err
}

func TestALayoutOfContainersLoadsInAnotherProcess(t *testing.T) {
	files := with(nil, "all.pairs", "aabbcc")
	folder := with(files, "set.tar", string(tarOf(t, files))).Write(t)
	for _, at := range []string{folder, filepath.Join(folder, "set.tar")} {
		whole, err := source.At(at, source.Options{}).List(t.Context())
		require.NoError(t, err)
		part, err := whole.Part(whole.Split("train")[1:])
		require.NoError(t, err)
		require.NoError(t, whole.Close())

		var wire bytes.Buffer
		var received source.Part
		require.NoError(t, gob.NewEncoder(&wire).Encode(part))
		require.NoError(t, gob.NewDecoder(&wire).Decode(&received))
		listing, err := received.Open(t.Context(), nil)
		require.NoError(t, err)
		assert.Equal(t, []string{`key=["1"] label=[2] pair=["bb"]`, `key=["2"] label=[4] pair=["cc"]`}, examples(t, listing))
		require.NoError(t, listing.Close())
	}
}
