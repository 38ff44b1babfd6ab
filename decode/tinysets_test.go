package decode_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
)

const tinyCount = 12

// tinyKind is a kind of data set, with the steps and options that only it can take.
type tinyKind struct {
	name                    string
	fields                  sample.Spec
	depth                   int
	sizes, changes, mixings []string
	extras                  func(*decode.Options)

	images, masks [][]byte
	sets          map[bool][]*shard.Set // By whether they have bad records.
}

func (k *tinyKind) GoString() string { return k.name }

func tinyKinds(t *testing.T) []*tinyKind {
	kinds := []*tinyKind{
		{
			name: "objects", sizes: []string{"mosaic=16", "mosaic=24x16", "mosaic=20"}, changes: []string{"min-box=2:visible=0.3"},
			fields: sample.Spec{
				{Name: sample.Boxes, Kind: "objects", Outlines: true, Ignorable: true, Keypoints: []string{"left_eye", "right_eye"}},
				{Name: sample.Segmentation, Kind: "mask"},
			},
			extras: func(o *decode.Options) { o.InstanceMasks = true },
		},
		{
			name: "classes", fields: sample.Spec{{Name: sample.Label, Kind: "class", Optional: true}},
			mixings: []string{"mixup=1", "cutmix=1", "mixup-cutmix=1:1:smoothing=0.1"}, extras: func(o *decode.Options) { o.Decoding.FullScale = true },
		},
		{
			name: "text", fields: sample.Spec{{Name: sample.Label, Kind: "text"}},
			extras: func(o *decode.Options) { o.Dense, o.WidthReduction = true, 4 },
		},
		{
			name: "volumes", fields: sample.Spec{{Name: sample.Boxes, Kind: "objects", Stack: true}}, depth: 3,
			extras: func(o *decode.Options) { o.Decoding.Masks = true },
		},
	}
	var images, masks [][]byte
	for n := range tinyCount {
		ids := image.NewGray(image.Rect(0, 0, 19+n*5%13, 17+n*3%11))
		for i := range ids.Pix {
			ids.Pix[i] = uint8((i/7 + n) % 3)
		}
		var mask bytes.Buffer
		require.NoError(t, png.Encode(&mask, ids))
		picture := []func(width, height, seed int) []byte{fixture.PNG, fixture.JPEG}[n%2](ids.Rect.Dx(), ids.Rect.Dy(), n)
		images, masks = append(images, picture), append(masks, mask.Bytes())
	}
	for _, k := range kinds {
		k.images, k.masks, k.sets = images, masks, map[bool][]*shard.Set{}
		k.publish(t, record.None, "cat", "dog", "fox")
		k.publish(t, record.Gzip, "dog", "cat", "elk")
		k.publish(t, record.Zlib, "cat", "dog", "fox")
	}
	return kinds
}

func (k *tinyKind) spec(classes ...string) sample.Spec {
	spec := slices.Concat(sample.Spec{{Name: "image", Kind: "image", Stack: k.depth > 0}}, k.fields,
		sample.Spec{{Name: "tags", Kind: "classes", Classes: classes}, {Name: "weight", Kind: "floats", Count: 1}})
	if spec[1].Kind == "text" {
		spec[1].Charset = []string{"0", "1", "2"}
	} else {
		spec[1].Classes = classes
	}
	return spec
}

// fill makes sample n in the memory of an earlier one.
func (k *tinyKind) fill(spec sample.Spec, n int, into *sample.Sample) {
	into.Key = fmt.Append(into.Key[:0], n)
	for i, value := range into.Values {
		switch v := value.(type) {
		case *sample.Image:
			v.Files = slices.Repeat(k.images[n:n+1], 1+n%max(k.depth, 1))
		case *sample.Mask:
			v.Reset(k.masks[n])
		case *sample.Class:
			v.ID = []int64{0, 1, 2, 0, 0, 1, 0, -1, 2, 0, 0, 1}[n]
		case *sample.Text:
			v.Value = append(v.Value[:0], "01201"[:1+n%5]...)
		case *sample.Classes:
			v.IDs = append(v.IDs[:0], int64(n%3))
		case *sample.Floats:
			v.Values = append(v.Values[:0], float32(n%4))
		case *sample.Objects:
			fillObjects(&spec[i], n, v)
		}
	}
}

func fillObjects(field *sample.Field, n int, v *sample.Objects) {
	v.Reset(field)
	for i := range n % 3 {
		box := sample.Box{X: 0.1 + 0.3*float32(i), Y: 0.03 * float32(n), Width: 0.37, Height: 0.43}
		v.Boxes, v.Classes.IDs = append(v.Boxes, box), append(v.Classes.IDs, int64(n+i)%3)
		if field.Outlines {
			v.Ignored = append(v.Ignored, n%4 == 1)
			v.Keypoints = append(v.Keypoints, sample.Keypoint{X: box.X, Y: 0.4, Visibility: sample.Visible}, sample.Keypoint{X: 0.45, Y: box.Y, Visibility: sample.Visible})
			v.AddOutline().Polygons = [][]float64{{2, 2, 14, float64(n), 9, 15}}
		}
	}
}

// publish adds a sound set and a bad one, each both local and remote. The bad one has a record that
// is no Example, an image that fails only when it is decoded and, unless it is compressed, a wrong checksum.
func (k *tinyKind) publish(t *testing.T, compression record.Compression, classes ...string) {
	spec, packed := k.spec(classes...), t.TempDir()
	writer, err := encode.NewWriter(t.Context(), packed, spec, encode.Options{Shards: 1})
	require.NoError(t, err)
	defer writer.Close()
	for n := range tinyCount {
		var s sample.Sample
		spec.Fit(&s)
		k.fill(spec, n, &s)
		require.NoError(t, writer.Add(&s))
	}
	_, err = writer.Commit()
	require.NoError(t, err)
	set, err := shard.Open(t.Context(), packed, shard.Options{})
	require.NoError(t, err)
	var payloads [][]byte
	require.NoError(t, fetch.Whole(set.Shards...)[0].Walk(t.Context(), func(r fetch.Record) error {
		payloads = append(payloads, slices.Clone(r.Payload))
		return nil
	}))
	for _, bad := range []bool{false, true} {
		folder, manifest := t.TempDir(), shard.Manifest{Description: set.Manifest.Description}
		require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, manifest, compression, payloads[:5], payloads[5:6], payloads[6:]))
		files := fixture.Read(t, folder)
		if last := files["train-00002-of-00003.tfrecord"]; bad && compression == record.None {
			last[100]++
			files.Add(t, folder)
		}
		local, err := shard.Open(t.Context(), folder, shard.Options{})
		require.NoError(t, err)
		remote, err := shard.Open(t.Context(), "mem://bucket/set", shard.Options{Store: storetest.NewMemory(t, "mem://bucket/set", files)})
		require.NoError(t, err)
		k.sets[bad], payloads[3] = append(k.sets[bad], local, remote), []byte("\xff")
		for _, payload := range payloads {
			if at := bytes.Index(payload, k.images[4]); at >= 0 {
				clear(payload[at+45 : at+len(k.images[4])])
			}
		}
	}
}

// drawInput chooses among shards, a mix of them, and a program's own samples.
func (k *tinyKind) drawInput(t *rapid.T, bad bool) func(decode.Options) (*decode.Loader, error) {
	ctx, sets := context.Background(), k.sets[bad]
	i := rapid.IntRange(0, len(sets)-1).Draw(t, "set")
	switch rapid.SampledFrom([]string{"shards", "shards", "mix", "samples"}).Draw(t, "input") {
	case "shards":
		return func(o decode.Options) (*decode.Loader, error) { return decode.NewLoader(ctx, sets[i], o) }
	case "mix":
		return func(o decode.Options) (*decode.Loader, error) {
			return decode.NewMixLoader(ctx, []decode.Ingredient{{Set: sets[i], Share: 2}, {Set: sets[(i+3)%len(sets)], Share: 1}}, o)
		}
	}
	spec := k.spec("cat", "dog", "fox")
	load := func(_ context.Context, n int, into *sample.Sample) error {
		if k.fill(spec, n, into); bad && n == 3 {
			return errors.New("it is bad")
		}
		return nil
	}
	return func(o decode.Options) (*decode.Loader, error) {
		return decode.NewSampleLoader(ctx, spec, tinyCount, load, o)
	}
}
