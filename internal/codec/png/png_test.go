package png

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"image/color"
	stdpng "image/png"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func noise(r *rand.Rand, n int) []byte {
	data, mask := make([]byte, n), byte(1<<(1+r.IntN(8))-1)
	for i := range data {
		data[i] = byte(r.Uint32()) & mask
	}
	return data
}

func randomHeader(r *rand.Rand, maxSide int) Header {
	for {
		h := Header{
			Width: 1 + r.IntN(maxSide), Height: 1 + r.IntN(maxSide),
			Depth: 1 << r.IntN(5), colorType: uint8(r.IntN(7)), interlaced: r.IntN(4) == 0,
		}
		if int(validDepths[h.colorType])&h.Depth != 0 {
			return h
		}
	}
}

// randomRows returns filtered rows. Any bytes will do after the filter's number.
func randomRows(r *rand.Rand, h Header) (rows []byte) {
	filters := noise(r, 1+r.IntN(6))
	for _, p := range h.passes() {
		_, height, stride := p.layout(&h)
		for range height {
			rows = append(append(rows, filters[r.IntN(len(filters))]%5), noise(r, stride-1)...)
		}
	}
	return rows
}

// fileOf wraps rows in chunks, with a random palette and transparency.
func fileOf(r *rand.Rand, h Header, rows []byte) []byte {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(h.Width)), uint32(h.Height))
	header = append(header, byte(h.Depth), h.colorType, 0, 0, byte(len(h.passes())/7))
	data := appendChunk([]byte(signature), "IHDR", header)
	if h.colorType&hasPalette != 0 {
		data = appendChunk(data, "PLTE", noise(r, 3<<h.Depth))
		data = appendChunk(data, "tRNS", noise(r, r.IntN(1<<h.Depth)))
	} else if h.colorType&hasAlpha == 0 && r.IntN(2) == 0 {
		data = appendChunk(data, "tRNS", bytes.Repeat([]byte{0, 1}, h.channels()))
	}
	var compressed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&compressed, zlib.BestSpeed)
	_, _ = w.Write(rows)
	_ = w.Close()
	for body := range slices.Chunk(compressed.Bytes(), 1+r.IntN(2*compressed.Len())) {
		data = appendChunk(data, "IDAT", body)
	}
	return appendChunk(data, "IEND", nil)
}

func randomFile(r *rand.Rand, maxSide int) []byte {
	h := randomHeader(r, maxSide)
	return fileOf(r, h, randomRows(r, h))
}

func colorAt(img *pixel.Raster, x, y int) color.Color {
	at, channels := y*img.Stride+x*img.Channels, img.Channels
	bytes := img.Uint8
	if img.Palette != nil {
		bytes, at, channels = img.Palette, 4*int(bytes[at]), 4
	}
	s := []uint16{0xffff, 0xffff, 0xffff, 0xffff}
	for c := range channels {
		if len(bytes) > 0 {
			s[c] = 257 * uint16(bytes[at+c])
		} else {
			s[c] = img.Uint16[at+c]
		}
	}
	if channels < 3 {
		return color.NRGBA64{s[0], s[0], s[0], s[1]}
	}
	return color.NRGBA64{s[0], s[1], s[2], s[3]}
}

func requireSameAsLibrary(t *testing.T, got *pixel.Raster, data []byte) {
	want, err := stdpng.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	require.Equal(t, want.Bounds(), got.Bounds())
	for y := range got.Height {
		for x := range got.Width {
			if a, b := want.At(x, y), colorAt(got, x, y); color.RGBA64Model.Convert(a) != color.RGBA64Model.Convert(b) {
				t.Fatalf("pixel (%d, %d) is %v, not %v", x, y, b, a)
			}
		}
	}
}

func TestEveryFormEqualsTheStandardLibrary(t *testing.T) {
	testenv.EachKernel(t, func(t *testing.T) {
		var d Decoder
		r := rand.New(rand.NewPCG(1, 2))
		for i := range 400 {
			data := randomFile(r, []int{4, 40, 40, 150}[i%4])
			got, err := d.Decode(data, math.MaxInt)
			require.NoError(t, err)
			requireSameAsLibrary(t, &got, data)
			require.NoError(t, d.Check(data))
		}
	})
}

func TestPredictFollowsTheStandard(t *testing.T) {
	distance := func(a, b int) int { return max(a-b, b-a) }
	for i := range 1 << 24 {
		a, b, c := i&255, i>>8&255, i>>16
		want := a
		for _, other := range [2]int{b, c} {
			if distance(a+b-c, other) < distance(a+b-c, want) {
				want = other
			}
		}
		if got := predict(byte(a), byte(b), byte(c)); int(got) != want {
			t.Fatalf("predict(%d, %d, %d) = %d, not %d", a, b, c, got, want)
		}
	}
}

func requireRefused(t *testing.T, data []byte, message string) {
	t.Helper()
	var d Decoder
	_, err := d.Decode(data, math.MaxInt)
	require.ErrorContains(t, err, message)
	require.ErrorContains(t, d.Check(data), message)
}

func TestEveryCutAndFlipIsRefused(t *testing.T) {
	data := randomFile(rand.New(rand.NewPCG(3, 4)), 12)
	for i := range data {
		requireRefused(t, data[:i], "unexpected EOF")
		data[i] ^= 4
		requireRefused(t, data, "")
		data[i] ^= 4
	}
}

func TestBadRowsAreRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, side := range []int{5, 600} { // The larger takes several of Check's windows.
		h := Header{Width: side, Height: side, Depth: 8, colorType: hasColor}
		rows := randomRows(r, h)
		require.NoError(t, new(Decoder).Check(fileOf(r, h, rows)))
		requireRefused(t, fileOf(r, h, rows[:len(rows)-1]), "ends before the last row")
		requireRefused(t, fileOf(r, h, append(rows, 0)), "more pixel data")
		requireRefused(t, fileOf(r, h, append(rows, rows...)), "more pixel data")
		rows[len(rows)-1-3*side] = 5
		requireRefused(t, fileOf(r, h, rows), "invalid filter 5")
	}
}

func TestClaimedSizeIsNotAllocated(t *testing.T) {
	for _, side := range []int{16000, 1<<31 - 1} {
		data := fileOf(rand.New(rand.NewPCG(7, 8)), Header{Width: side, Height: side, Depth: 16, colorType: 6}, make([]byte, 100))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		requireRefused(t, data, "ends before the last row")
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
	}
}

func TestEncodedImagesReadBack(t *testing.T) {
	first := map[int][]byte{}
	testenv.EachKernel(t, func(t *testing.T) {
		var e Encoder
		r := rand.New(rand.NewPCG(9, 10))
		for i := range 60 {
			var img pixel.Raster
			if width, height, channels := 1+r.IntN(70), 1+r.IntN(20), 1+i%2*2; i%3 == 0 {
				pixel.Reset[uint16](&img.Image, width, height, channels)
				pixel.FromBigEndian(img.Uint16, noise(r, 2*len(img.Uint16)))
			} else {
				img.Reset(width, height, channels)
				copy(img.Uint8, noise(r, len(img.Uint8)))
			}
			data := e.Append(nil, &img.Image)
			requireSameAsLibrary(t, &img, data)
			if first[i] == nil {
				first[i] = data
			}
			require.Equal(t, first[i], data)
		}
	})
}

// FuzzDecode repairs the chunks' checksums, so that changes reach what lies behind them.
func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(11, 12))
	for range 30 {
		f.Add(randomFile(r, 20))
	}
	var d Decoder
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.Clone(data)
		for rest := data[min(len(data), len(signature)):]; firstChunk(rest) != nil; {
			c := firstChunk(rest)
			rest = rest[len(appendChunk(rest[:0], string(c.name()), c.body())):]
		}
		checked := d.Check(data)
		_, err := d.Decode(data, math.MaxInt)
		require.Equal(t, checked == nil, err == nil, "Check says %v, and Decode says %v", checked, err)
	})
}

func TestTheTopRowsAloneAreThoseOfTheWhole(t *testing.T) {
	var whole, top Decoder
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		data := randomFile(r, 60)
		want, err := whole.Decode(data, math.MaxInt)
		require.NoError(t, err)
		rows := 1 + r.IntN(want.Height)
		got, err := top.Decode(data, rows)
		require.NoError(t, err)
		for y := range rows {
			line := image.Rect(0, y, want.Width, y+1)
			wanted, found := want.View(line), got.View(line)
			found.Stride = wanted.Stride
			require.Equal(t, wanted, found)
		}
	}
}
