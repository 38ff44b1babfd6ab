package webp

import (
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
)

// samples returns drawings that libwebp encoded with the options in their names.
// Package codec holds them to Pillow's pixels.
func samples(t testing.TB) (files [][]byte) {
	paths, _ := filepath.Glob("testdata/*.webp")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		files = append(files, data)
	}
	return files
}

// pixels returns a part of a file's canvas, without gaps.
func pixels(d *Decoder, data []byte, part image.Rectangle) (rows [][]uint8, err error) {
	img, err := d.Decode(data, part)
	for y := 0; err == nil && y < img.Height; y++ {
		rows = append(rows, slices.Clone(img.Row(y)))
	}
	return rows, err
}

// requireConsistent compares Check with Decode, the vector kernels with the
// plain ones, a used decoder with a new one, and a crop with the whole.
func requireConsistent(t *testing.T, used *Decoder, data []byte, r *rand.Rand) (valid bool) {
	f, err := Parse(data)
	if err != nil || f.Size.X*f.Size.Y > 1<<16 {
		return false
	}
	canvas := image.Rectangle{Max: f.Size}
	whole, err := pixels(used, data, canvas)
	require.Equal(t, err, used.Check(data))

	vector := cpu.Vector
	cpu.Vector = false
	plain, plainErr := pixels(new(Decoder), data, canvas)
	cpu.Vector = vector
	require.Equal(t, plainErr, err)
	require.True(t, slices.EqualFunc(plain, whole, slices.Equal))
	if err != nil {
		return false
	}
	crop := image.Rect(r.IntN(f.Size.X), r.IntN(f.Size.Y), r.IntN(f.Size.X), r.IntN(f.Size.Y))
	crop.Max = crop.Max.Add(image.Pt(1, 1))
	cropped, err := pixels(used, data, crop)
	require.NoError(t, err)
	for y, row := range cropped {
		channels := len(row) / crop.Dx()
		if channels*f.Size.X == len(whole[0]) { // A crop inside an inset frame may have no alpha.
			require.Equal(t, whole[crop.Min.Y+y][channels*crop.Min.X:][:len(row)], row)
		}
	}
	return true
}

func TestAllPathsAgree(t *testing.T) {
	var d Decoder
	r, refused := rand.New(rand.NewPCG(1, 2)), 0
	for _, data := range samples(t) {
		for range 30 {
			require.True(t, requireConsistent(t, &d, data, r))
			damaged := slices.Clone(data)
			damaged[12+r.IntN(1+r.IntN(len(data)-12))] ^= 1 << r.IntN(8)
			if !requireConsistent(t, &d, damaged, r) {
				refused++
			}
		}
	}
	require.Positive(t, refused)
}

// The sizes of the chunks are mended, so only the image's own data can show the cut.
func TestShortDataIsRefused(t *testing.T) {
	var d Decoder
	for _, data := range samples(t) {
		f, err := Parse(data)
		require.NoError(t, err)
		for n := 0; n < len(f.frame)-3; n += 1 + n/20 {
			require.Error(t, d.Check(fileOf(f.lossless, f.frame[:n])), "%d of %d", n, len(f.frame))
		}
		require.NoError(t, d.Check(fileOf(f.lossless, f.frame)))
	}
}

func fileOf(lossless bool, frame []byte) []byte {
	chunk := func(name string, body []byte) []byte {
		return slices.Concat([]byte(name), []byte{byte(len(body)), byte(len(body) >> 8), 0, 0}, body)
	}
	return chunk("RIFF", append([]byte("WEBP"), chunk(map[bool]string{false: "VP8 ", true: "VP8L"}[lossless], frame)...))
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	var d Decoder
	files := samples(t)
	decodeAll := func() {
		for _, data := range files {
			_, _ = d.Decode(data, image.Rect(1, 1, 17, 17))
			_ = d.Check(data)
		}
	}
	decodeAll()
	require.Zero(t, testing.AllocsPerRun(3, decodeAll))
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	var d Decoder
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= 12 {
			requireConsistent(t, &d, data, rand.New(rand.NewPCG(1, uint64(len(data)))))
		}
	})
}
