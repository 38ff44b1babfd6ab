package source_test

import (
	"context"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// naming is a layout whose Reader gives classes names and no ids.
type naming struct{}

func init() { source.Register("naming", naming{}) }

func (naming) Recognizes(context.Context, *source.Tree) bool { return false }

func (layout naming) List(ctx context.Context, files *source.Tree) (source.Samples, error) {
	names := []string{"ant", "bee", "cat"}
	spec := sample.Spec{{Name: "image", Kind: "image"}, {Name: "main", Kind: "class", Classes: names}, {Name: "boxes", Kind: "objects", Classes: names}}
	items, err := files.Images(ctx)
	return source.Samples{Spec: spec, Items: items, Reader: layout}, err
}

func (naming) Read(_ context.Context, _ *source.Listing, _ *source.Item, into *sample.Sample) error {
	sample.First[*sample.Class](into).Name = []byte("cat")
	sample.First[*sample.Objects](into).Classes.Names = [][]byte{[]byte("bee"), []byte("dog")}
	return nil
}

func TestAReaderMayNameClasses(t *testing.T) {
	listing, err := source.FS(fstest.MapFS{"a.jpg": {}}, source.Options{Layout: "naming"}).List(t.Context())
	require.NoError(t, err)
	defer listing.Close()
	var s sample.Sample
	require.NoError(t, listing.Load(t.Context(), listing.Split("train")[0], &s))
	assert.EqualValues(t, 2, sample.First[*sample.Class](&s).ID)
	assert.Equal(t, []int64{1, -1}, sample.First[*sample.Objects](&s).Classes.IDs)
}
