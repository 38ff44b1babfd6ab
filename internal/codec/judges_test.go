package codec

import (
	"encoding/binary"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func glob(t testing.TB, elem ...string) []string {
	paths, err := filepath.Glob(filepath.Join(elem...))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func read(t testing.TB, elem ...string) []byte {
	data, err := os.ReadFile(filepath.Join(elem...))
	require.NoError(t, err)
	return data
}

// pillow runs a command of pillow.py, and returns the folder that it wrote to.
func pillow(t *testing.T, command string, paths ...string) string {
	folder := t.TempDir()
	testenv.Python(t, "torch", "testdata/pillow.py", append([]string{command, folder}, paths...)...)
	return folder
}

// difference returns the largest and the mean squared difference of two images.
func difference(t *testing.T, a, b []uint8) (largest int, meanSquare float64) {
	require.Len(t, b, len(a))
	for i := range a {
		d := int(max(a[i], b[i]) - min(a[i], b[i]))
		largest, meanSquare = max(largest, d), meanSquare+float64(d*d)
	}
	return largest, meanSquare / float64(len(a))
}

// requireCropsAgree compares a random crop of a job with that part of its whole image.
func requireCropsAgree(t *testing.T, job Job) {
	r, whole := rand.New(rand.NewPCG(1, uint64(len(job.Data)))), decoded(t, job)
	corner := image.Pt(r.IntN(whole.Width), r.IntN(whole.Height))
	job.Crop = image.Rectangle{corner, corner.Add(image.Pt(1+r.IntN(whole.Width-corner.X), 1+r.IntN(whole.Height-corner.Y)))}
	want, got := whole.View(job.Crop), decoded(t, job)
	require.Equal(t, want.Bounds(), got.Bounds())
	for y := range want.Height {
		require.Equal(t, want.Row(y), got.Row(y))
	}
}

func requireAsInPillow(t *testing.T, paths []string) {
	expected := pillow(t, "decode", paths...)
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			data := read(t, path)
			require.NoError(t, check(data))
			for suffix, job := range map[string]Job{".rgb": {Data: data}, ".gray": {Data: data, Gray: true}} {
				largest, _ := difference(t, read(t, expected, name+suffix), decoded(t, job).Uint8)
				assert.Zero(t, largest, suffix)
				requireCropsAgree(t, job)
			}
		})
	}
}

func TestPngSuite(t *testing.T) {
	folder := testenv.Corpus(t, "images", "pngsuite")
	for _, path := range glob(t, folder, "x*.png") {
		data := read(t, path)
		assert.ErrorIs(t, check(data), ErrMalformed, path)
		assert.ErrorIs(t, decode(Job{Data: data}), ErrMalformed, path)
	}
	requireAsInPillow(t, glob(t, folder, "[^x]*.png"))
}

func TestPhotosComeOutUpright(t *testing.T) {
	requireAsInPillow(t, glob(t, testenv.Corpus(t, "images", "exif"), "*.jpg"))
}

func TestWebPOfRareOptions(t *testing.T) {
	requireAsInPillow(t, glob(t, "webp", "testdata", "*.webp"))
}

func TestFilesThatPillowWrites(t *testing.T) {
	paths := glob(t, pillow(t, "write", testenv.Corpus(t, "images", "exif", "Landscape_1.jpg")), "*")
	requireAsInPillow(t, paths)
	for _, path := range paths {
		data := read(t, path)
		if Sniff(data) == TIFF { // Its writer pads the end.
			data = data[:len(data)-16]
		}
		if Sniff(data) == PNM && data[1] < '4' { // Text may be cut within its last number.
			data = data[:len(data)-4]
		}
		for _, n := range []int{20, len(data) / 3, len(data) * 9 / 10, len(data) - 1} {
			assert.ErrorIs(t, check(data[:n]), ErrMalformed, "%s cut at %d of %d", filepath.Base(path), n, len(data))
		}
	}
}

func TestPublishedFiles(t *testing.T) {
	// Pillow refuses or misreads these. Most have a twin that shows the same picture.
	twins := map[string]string{
		"rgb32bf.bmp": "rgb24.bmp", "pal4rle.bmp": "pal4.bmp", "BigTIFFMotorola.tif": "BigTIFF.tif", "minisblack-2c-8b-alpha.tiff": "",
	}
	var others []string
	for _, path := range glob(t, testenv.Corpus(t, "formats"), "[^d]*", "*") {
		data := read(t, path)
		require.NoError(t, check(data), path)
		h, _ := ReadHeader(data)
		if twin, found := twins[filepath.Base(path)]; twin != "" {
			assert.Equal(t, decoded(t, Job{Data: read(t, filepath.Dir(path), twin)}), decoded(t, Job{Data: data}), path)
		} else if !found && !h.Measured {
			others = append(others, path)
		}
	}
	requireAsInPillow(t, others)
}

// requireAsJudged compares all frames of each file with what a judge put beside it: NAME.values and NAME.rgb.
func requireAsJudged(t *testing.T, paths []string, valuesJob func(Header) Job) {
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, judged := read(t, path), glob(t, path+".*")
			require.NoError(t, check(data))
			require.ErrorIs(t, check(data[:len(data)-10]), ErrMalformed)
			require.ErrorIs(t, check(data[:len(data)/2]), ErrMalformed)
			h, _ := ReadHeader(data)
			frames := func(job Job) (all []byte) {
				var d Decoder
				for job.Data, job.Out = data, new(pixel.Image); job.Frame < h.Frames; job.Frame++ {
					require.NoError(t, d.Decode(&job))
					all, _ = binary.Append(append(all, job.Out.Uint8...), binary.LittleEndian, job.Out.Float32)
				}
				return all
			}
			if slices.Contains(judged, path+".values") {
				require.True(t, slices.Equal(read(t, path+".values"), frames(valuesJob(h))), "the values differ")
			}
			if !slices.Contains(judged, path+".rgb") {
				require.ErrorContains(t, decode(Job{Data: data}), "raw=")
				return
			}
			largest, _ := difference(t, read(t, path+".rgb"), frames(Job{}))
			require.Zero(t, largest)
			requireCropsAgree(t, Job{Data: data, Gray: true})
		})
	}
}

func TestTIFFAgreesWithTifffile(t *testing.T) {
	folder := t.TempDir()
	testenv.Python(t, "data-judges", "testdata/scientific.py", folder)
	requireAsJudged(t, glob(t, folder, "*.tif"), func(h Header) Job { return Job{Bands: h.channels} })
}

func TestJPEGEncoderMatchesPillowInSizeAndError(t *testing.T) {
	sources := []string{testenv.Corpus(t, "images", "exif", "Landscape_1.jpg"), testenv.Corpus(t, "images", "jpeg", "video-001.jpeg")}
	folder := pillow(t, "encode", sources...)
	originals := map[string]*pixel.Image{}
	for _, source := range sources {
		for _, quality := range []int{20, 75, 90, 100} {
			for _, mode := range []string{"L", "RGB"} {
				name := fmt.Sprint(filepath.Base(source), ".", quality, ".", mode)
				originals[name] = decoded(t, Job{Data: read(t, source), Gray: mode == "L"})
				data, err := new(Encoder).Append(nil, originals[name], JPEG, quality)
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(filepath.Join(folder, name+".ours"), data, 0o600))
				assert.LessOrEqual(t, float64(len(data)), 1.02*float64(len(read(t, folder, name))), name)
			}
		}
	}
	shown := pillow(t, "decode", glob(t, folder, "*")...)
	for name, original := range originals {
		suffix := map[int]string{1: ".gray", 3: ".rgb"}[original.Channels]
		_, theirs := difference(t, original.Uint8, read(t, shown, name+suffix))
		_, ours := difference(t, original.Uint8, read(t, shown, name+".ours"+suffix))
		assert.LessOrEqual(t, ours, 1.02*theirs, name)
	}
}

func TestDICOMAgreesWithPydicom(t *testing.T) {
	corpus, folder := testenv.Corpus(t, "dicom"), t.TempDir()
	testenv.Python(t, "data-judges", "testdata/medical.py", folder, corpus)
	requireAsJudged(t, glob(t, folder, "*.dcm"), func(Header) Job { return Job{Gray: true, Deep: true} })
}
