package rle_test

import (
	"encoding/binary"
	"encoding/json"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/dataset/rle"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func TestEveryFormGivesOneShape(t *testing.T) {
	for name, add := range map[string]func(*rle.Shape) error{
		"polygon": func(s *rle.Shape) error {
			return s.AddPolygons([][]float64{{1, 1, 3, 1, 3, 3, 1, 3}, {2, 1, 3, 1, 3, 2, 2, 2}})
		},
		"runs": func(s *rle.Shape) error { return s.AddRuns([]uint32{5, 1, 0, 1, 2, 2, 5}) },
		"text": func(s *rle.Shape) error { return s.AddText([]byte("52203")) },
	} {
		s, pixels := rle.Shape{Size: image.Pt(4, 4)}, make([]uint8, 6)
		require.NoError(t, add(&s), name)
		s.Draw(pixels, image.Rect(0, 1, 3, 3))
		assert.Equal(t, []any{"52203", 4, image.Rect(1, 1, 3, 3), []uint8{0, 1, 1, 0, 1, 1}}, []any{string(s.AppendText(nil)), s.Area(), s.Bounds(), pixels}, name)
	}
}

func TestBadShapes(t *testing.T) {
	shape := func() *rle.Shape { return &rle.Shape{Size: image.Pt(4, 4)} }
	require.EqualError(t, shape().AddRuns([]uint32{5, 2}), "its runs cover 7 pixels, and its image has 4x4")
	require.ErrorContains(t, shape().AddPolygons([][]float64{{1, 2, 3}}), "3 numbers")
	require.ErrorContains(t, shape().AddPolygons([][]float64{{1, math.NaN()}}), "coordinate NaN")
	for _, text := range []string{"5 2", "5P", "O", strings.Repeat("o", 20)} {
		assert.ErrorContains(t, shape().AddText([]byte(text)), "not COCO's compressed RLE", text)
	}
}

func TestPolygonsEqualPycocotools(t *testing.T) {
	type outline struct {
		Size     image.Point
		Polygons [][]float64
	}
	random, outlines := rand.New(rand.NewPCG(1, 2)), make([]outline, 5000)
	for i := range outlines {
		o, grid := &outlines[i], []float64{1, 10, 100, 1e9}[i%4] // Tenths fall on the ties of COCO's rounding.
		o.Size = image.Pt(1+random.IntN(200), 1+random.IntN(200))
		for range 1 + random.IntN(3) {
			var corners []float64
			for range 3 + random.IntN(8) {
				for _, side := range []int{o.Size.X, o.Size.Y} {
					corners = append(corners, math.Round((random.Float64()*1.4-0.2)*float64(side)*grid)/grid)
				}
			}
			o.Polygons = append(o.Polygons, corners)
		}
	}
	text, err := json.Marshal(outlines)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "outlines.json")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	want := strings.Fields(string(testenv.Python(t, "data-judges", "testdata/polygons.py", path)))
	for i, o := range outlines {
		shape, again := rle.Shape{Size: o.Size}, rle.Shape{Size: o.Size}
		require.NoError(t, shape.AddPolygons(o.Polygons))
		require.NoError(t, again.AddText([]byte(want[i])))
		require.Equal(t, []string{want[i], want[i]}, []string{string(shape.AppendText(nil)), string(again.AppendText(nil))}, "%v", o)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("123"), uint8(2), uint8(1))
	f.Fuzz(func(t *testing.T, text []byte, width, height uint8) {
		if shape := (rle.Shape{Size: image.Pt(int(width)+1, int(height)+1)}); shape.AddText(text) == nil {
			requireSound(t, &shape)
		}
	})
}

// FuzzPolygons takes pairs of bytes as coordinates, in eighths of a pixel. The shape must lie in its picture, and survive as text.
func FuzzPolygons(f *testing.F) {
	f.Add([]byte("\x08\x00\x08\x00\x20\x00\xf0\xff\x18\x00\x30\x00"), []byte("\x00\x00\x00\x00\xff\x7f\x00\x00\x00\x00\x10\x00"), uint8(5), uint8(4))
	f.Fuzz(func(t *testing.T, one, other []byte, width, height uint8) {
		polygons := make([][]float64, 2)
		for i, numbers := range [][]byte{one, other} {
			for ; len(numbers) >= 2; numbers = numbers[2:] {
				polygons[i] = append(polygons[i], float64(int16(binary.LittleEndian.Uint16(numbers)))/8)
			}
		}
		if shape := (rle.Shape{Size: image.Pt(int(width%32)+1, int(height)+1)}); shape.AddPolygons(polygons) == nil {
			requireSound(t, &shape)
		}
	})
}

func requireSound(t *testing.T, shape *rle.Shape) {
	again := rle.Shape{Size: shape.Size}
	require.NoError(t, again.AddText(shape.AppendText(nil)))
	require.Equal(t, shape.Area(), again.Area())
	require.True(t, shape.Bounds().In(image.Rectangle{Max: shape.Size}))
}
