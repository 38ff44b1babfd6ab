package codec

import (
	"encoding/binary"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
		for _, n := range []int{20, len(data) / 3, len(data) * 9 / 10, len(data) - 1} {
			assert.ErrorIs(t, check(data[:n]), ErrMalformed, "%s cut at %d of %d", filepath.Base(path), n, len(data))
		}
	}
}

func TestSoundFilesAreReadRightOrCalledUnsupported(t *testing.T) {
	var readable []string
	for _, path := range glob(t, testenv.Corpus(t, "formats"), "*", "*") {
		if err := check(read(t, path)); err == nil {
			readable = append(readable, path)
		} else {
			assert.ErrorIs(t, err, ErrUnsupported, path)
		}
	}
	require.Contains(t, readable, testenv.Corpus(t, "formats", "tiff", "strike.tif"))
	requireAsInPillow(t, readable)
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
	testenv.Python(t, "torch", "testdata/medical.py", folder, corpus)
	for _, path := range glob(t, folder, "*.dcm") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, judged := read(t, path), glob(t, path+".*")
			require.NoError(t, check(data))
			require.ErrorIs(t, check(data[:len(data)-1]), ErrMalformed)
			require.ErrorIs(t, check(data[:len(data)/2]), ErrMalformed)
			if slices.Contains(judged, path+".values") {
				values, err := binary.Append(nil, binary.LittleEndian, decoded(t, Job{Data: data, Gray: true, Deep: true}).Float32)
				require.NoError(t, err)
				require.True(t, slices.Equal(read(t, path+".values"), values))
			}
			if !slices.Contains(judged, path+".rgb") {
				require.ErrorContains(t, decode(Job{Data: data}), "window=CENTRE:WIDTH")
				return
			}
			largest, _ := difference(t, read(t, path+".rgb"), decoded(t, Job{Data: data}).Uint8)
			require.LessOrEqual(t, largest, strings.Count(path, "ybr.dcm"))
			requireCropsAgree(t, Job{Data: data, Gray: true})
		})
	}
}
