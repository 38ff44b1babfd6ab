package decode_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
)

var paintedSpec = sample.Spec{
	{Name: "image", Kind: "image"},
	{Name: sample.Boxes, Kind: "objects", Outlines: true, Keypoints: []string{"centre"}},
	{Name: sample.Segmentation, Kind: "mask"},
}

const paintedCount = 8

// painted makes sample n: a black picture with a rectangle in each quarter. A rectangle is
// fully green, and its red is its class, which is also its id in the mask.
func painted(_ context.Context, n int, into *sample.Sample) error {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	whole := image.Rect(0, 0, 60+random.IntN(60), 60+random.IntN(60))
	picture, ids, objects := image.NewRGBA(whole), image.NewGray(whole), new(sample.Objects)
	draw.Draw(picture, whole, image.Black, image.Point{}, draw.Src)
	width, height := float32(whole.Dx()), float32(whole.Dy())
	for quarter := range 4 {
		corner, class := image.Pt(quarter%2*whole.Dx()/2+3+random.IntN(6), quarter/2*whole.Dy()/2+3+random.IntN(6)), uint8(1+4*n+quarter)
		r := image.Rectangle{corner, corner.Add(image.Pt(12+random.IntN(8), 12+random.IntN(8)))}
		draw.Draw(picture, r, image.NewUniform(color.RGBA{class, 255, 0, 255}), image.Point{}, draw.Src)
		draw.Draw(ids, r, image.NewUniform(color.Gray{class}), image.Point{}, draw.Src)
		box := sample.Box{X: float32(r.Min.X) / width, Y: float32(r.Min.Y) / height, Width: float32(r.Dx()) / width, Height: float32(r.Dy()) / height}
		objects.Boxes, objects.Classes.IDs = append(objects.Boxes, box), append(objects.Classes.IDs, int64(class))
		objects.Keypoints = append(objects.Keypoints, sample.Keypoint{X: box.X + box.Width/2, Y: box.Y + box.Height/2, Visibility: sample.Visible})
		x0, y0, x1, y1 := float64(r.Min.X), float64(r.Min.Y), float64(r.Max.X), float64(r.Max.Y)
		objects.AddOutline().Polygons = [][]float64{{x0, y0, x1, y0, x1, y1, x0, y1}}
	}
	var pictureFile, maskFile bytes.Buffer
	err := errors.Join(png.Encode(&pictureFile, picture), png.Encode(&maskFile, ids))
	*into = *sample.New(fmt.Sprint(n), file(pictureFile.Bytes()), objects, &sample.Mask{File: maskFile.Bytes()})
	return err
}

func packPainted(t require.TestingT, folder string, options encode.Options) string {
	writer, err := encode.NewWriter(context.Background(), folder, paintedSpec, options)
	require.NoError(t, err)
	defer writer.Close()
	for n := range paintedCount {
		var s sample.Sample
		require.NoError(t, errors.Join(painted(context.Background(), n, &s), writer.Add(&s)))
	}
	_, err = writer.Commit()
	require.NoError(t, err)
	return folder
}

func TestAnnotationsStayOnTheirPixels(outer *testing.T) {
	steps := []string{
		"flip", "vflip", "transpose", "letterbox=96x80:fill=0", "scale-jitter=100:scale=0.7-1.6", "resize=90x70", "resize-short=80", "center-crop=75",
		"crop-or-pad=80", "random-resized-crop=80:scale=0.5-1", "pad=1/2/3/9", "rotate=90:expand", "rotate=-20:expand", "random-rotate=180",
		"random-affine=scale=0.7-1.5:translate=0.2", "random-affine=degrees=30:scale=0.8-1.3:shear=15", "jitter=5:stretch=0.8-1.2:fill=0",
		"shear-x=0.2", "translate-y=-9", "perspective=0.3", "elastic",
	}
	rapid.Check(outer, func(t *rapid.T) {
		some := func(most int) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(steps), 0, most).Draw(t, "steps"), ",")
		}
		options := decode.Options{
			BatchSize: 3, Seed: rapid.Uint64().Draw(t, "seed"), PadStride: 16, InstanceMasks: true,
			Transform: pipeline(outer, some(1)+rapid.SampledFrom([]string{",", ",mosaic=90:fill=0,"}).Draw(t, "mosaic")+some(2)),
		}
		loader, err := decode.NewSampleLoader(outer.Context(), paintedSpec, paintedCount, painted, options)
		require.NoError(t, err)
		if rapid.IntRange(0, 4).Draw(t, "packed") == 0 {
			loader = newLoader(t, packPainted(t, outer.TempDir(), encode.Options{Transform: pipeline(outer, some(2))}), options)
		}
		batch, err := firstBatch(outer, loader)
		require.NoError(t, err)
		for i := range batch.Len() {
			require.NoError(t, findPainted(batch, i), options.Transform)
		}
	})
}

// findPainted checks that the pure pixels of each object lie under its box and its masks, and that those lie on nothing else.
func findPainted(batch *decode.Batch, i int) error {
	height, width := batch.Images.Shape[1], batch.Images.Shape[2]
	pixels, ids := batch.Images.Uint8[3*i*height*width:], sample.Elements[uint8](batch.Array(sample.Segmentation))[i*height*width:][:height*width]
	boxes, classes, rows := sample.Elements[float32](batch.Array("boxes")), sample.Elements[int64](batch.Array("box_classes")), batch.Array("boxes").Starts
	outlines, points := sample.Elements[uint8](batch.Array("instance_masks")), sample.Elements[float32](batch.Array("keypoints"))
	for at, id := range ids {
		x, y, red, green := float32(at%width)+0.5, float32(at/width)+0.5, pixels[3*at], pixels[3*at+1]
		var boxed, outlined bool
		for row := int(rows[i]); row < int(rows[i+1]); row++ {
			const slack = 1.5 // A mask that was stored has whole pixels, and may since have grown.
			b, own := boxes[4*row:], classes[row] == int64(id)
			boxed = boxed || own && b[0]-slack <= x && x <= b[2]+slack && b[1]-slack <= y && y <= b[3]+slack
			outlined = outlined || own && outlines[row*height*width+at] == 1
		}
		if isObject := id != 0 && id != 255; green == 255 && id != red || isObject && (!boxed || !outlined) {
			return fmt.Errorf("at %v, %v the colour is %d, %d and the id %d; boxed: %t, outlined: %t", x, y, red, green, id, boxed, outlined)
		}
	}
	for row := int(rows[i]); row < int(rows[i+1]); row++ {
		x, y := int(points[3*row]), int(points[3*row+1])
		shown := false // The point may be just beside a cut, so it is enough to find the object near it.
		for near := range 25 {
			at := min(max(y+near/5-2, 0), height-1)*width + min(max(x+near%5-2, 0), width-1)
			shown = shown || ids[at] == uint8(classes[row]) && pixels[3*at+1] > 127
		}
		if points[3*row+2] > 0 && !shown {
			return fmt.Errorf("the centre of object %d is at %d, %d, where it is not painted", classes[row], x, y)
		}
	}
	return nil
}

func TestMosaicsDependOnSeedEpochAndSampleAlone(t *testing.T) {
	// mosaics returns what each sample becomes in two epochs.
	mosaics := func(loader *decode.Loader) (all map[string]string, second decode.State) {
		all = map[string]string{}
		for batch, err := range loader.Epochs(t.Context(), 2) {
			require.NoError(t, err)
			classes := batch.Array("box_classes")
			for i, key := range batch.Keys {
				own := sample.Elements[int64](classes)[classes.Starts[i]:classes.Starts[i+1]]
				all[fmt.Sprint(batch.Epoch, "/", key)] = fmt.Sprint(own) + string(batch.Images.Uint8[i*40*40*3:][:40*40*3])
			}
			if second.Settings == nil {
				second = batch.State()
			}
		}
		return all, second
	}
	options := decode.Options{BatchSize: 3, Workers: 1, Seed: 5, Transform: pipeline(t, "mosaic=40,random-affine=scale=0.5-1:fill=114")}
	want, _ := mosaics(newLoader(t, packPainted(t, t.TempDir(), encode.Options{}), options))
	assert.NotEqual(t, want["0/3"], want["1/3"])

	for _, compression := range []record.Compression{record.None, record.Gzip, record.Zlib} {
		folder := packPainted(t, t.TempDir(), encode.Options{Compression: compression})
		options.BatchSize, options.Workers, options.Resume = 2, 3, nil
		got, state := mosaics(newLoader(t, folder, options))
		require.True(t, assert.ObjectsAreEqual(want, got), compression)
		options.Resume = &state
		rest, _ := mosaics(newLoader(t, folder, options))
		require.Len(t, rest, len(want)-2)
		for key := range rest {
			require.True(t, want[key] == rest[key], compression)
		}
	}
}

func TestAWarpThatChangesNothingLeavesAMosaicAsItIs(t *testing.T) {
	var want []uint8
	for _, warp := range []string{"", "rotate=0", "random-rotate=9:chance=0", "shear-x=0", "translate-x=0"} {
		loader, err := decode.NewSampleLoader(t.Context(), paintedSpec, paintedCount, painted, decode.Options{Transform: pipeline(t, "mosaic=40,"+warp)})
		require.NoError(t, err)
		batch, err := firstBatch(t, loader)
		require.NoError(t, err)
		if want == nil {
			want = batch.Images.Uint8
		}
		assert.True(t, bytes.Equal(want, batch.Images.Uint8), warp)
	}
}

func TestAMosaicPassesOverBadPartners(t *testing.T) {
	options := decode.Options{SkipBad: true, Transform: pipeline(t, "mosaic=40")}
	loader, err := decode.NewSampleLoader(t.Context(), paintedSpec, paintedCount, func(ctx context.Context, n int, into *sample.Sample) error {
		if n%2 == 1 {
			return errors.New("lost")
		}
		return painted(ctx, n, into)
	}, options)
	require.NoError(t, err)
	batch, err := firstBatch(t, loader)
	require.NoError(t, err)
	assert.Equal(t, []string{"0", "2", "4", "6"}, slices.Sorted(slices.Values(batch.Keys)))
}

func TestStepsRefuseFieldsThatTheyCannotServe(t *testing.T) {
	folder := publish(t, record.None, numbered(square, 2))
	for spec, want := range map[string]string{
		"mosaic=8": `four samples cannot share the field "label"`, "iou-crop:chance=0.5": "needs boxes", "min-box=2": "needs boxes", "mosaic=8,mosaic=8": "only one mosaic",
	} {
		_, err := tryLoader(folder, shard.Options{}, decode.Options{Transform: pipeline(t, spec)})
		assert.ErrorContains(t, err, want)
	}
}

func TestPaddingToAStride(t *testing.T) {
	for _, spec := range []string{"gray", "transpose,chw"} {
		options := decode.Options{BatchSize: 2, Shuffle: decode.ShuffleNone, PadStride: 32, PadValue: 7, Transform: pipeline(t, spec)}
		loader, err := decode.NewSampleLoader(t.Context(), paintedSpec, paintedCount, painted, options)
		require.NoError(t, err)
		batch, err := firstBatch(t, loader)
		require.NoError(t, err)
		sizes, shape := sample.Elements[int32](batch.Array("image_sizes")), batch.Array(sample.Segmentation).Shape
		assert.ElementsMatch(t, []int{int(max(sizes[0], sizes[2])+31) / 32 * 32, int(max(sizes[1], sizes[3])+31) / 32 * 32}, shape[1:])
		ids := sample.Elements[uint8](batch.Array(sample.Segmentation))
		assert.Equal(t, len(ids)-int(sizes[0]*sizes[1]+sizes[2]*sizes[3]), bytes.Count(ids, []byte{255}))
		for i, id := range ids[:len(ids)/2] {
			require.True(t, id != 255 || batch.Images.Uint8[i] == 7, spec)
		}
	}
}

func TestAMosaicCanEndBeforeTheLastEpoch(t *testing.T) {
	folder := packPainted(t, t.TempDir(), encode.Options{})
	lastEpoch := func(steps string) (pixels []uint8) {
		for batch, err := range newLoader(t, folder, decode.Options{BatchSize: 2, Transform: pipeline(t, steps)}).Epochs(t.Context(), 2) {
			require.NoError(t, err)
			if batch.Epoch == 1 {
				pixels = append(pixels, batch.Images.Uint8...)
			}
		}
		return pixels
	}
	assert.True(t, bytes.Equal(lastEpoch("letterbox=40"), lastEpoch("mosaic=40:epochs=0-0,letterbox=40:epochs=1-")))
}
