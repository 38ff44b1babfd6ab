package pixel

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// checkKernel compares a kernel with a formula for output sample i, on rows of
// many lengths that lie against guard pages.
func checkKernel[D, S Integer](t *testing.T, dstChannels, srcChannels int, kernel func([]D, []S), want func(src []S, i int) int) {
	testenv.EachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{0, 1, 15, 16, 17, 31, 32, 33, 64, 100, 200_000} {
			for _, atEnd := range []bool{false, true} {
				dst, src := testenv.Guarded[D](t, n*dstChannels, atEnd), testenv.Guarded[S](t, n*srcChannels, atEnd)
				for i := range src {
					src[i] = S(r.Uint32())
				}
				kernel(dst, src)
				for i, got := range dst {
					if int(got) != want(src, i) {
						t.Fatalf("sample %d of %d is %d, not %d", i, len(dst), got, want(src, i))
					}
				}
			}
		}
	})
}

func pillowGray[T Integer](s []T, i int) int {
	return int((19595*int64(s[3*i]) + 38470*int64(s[3*i+1]) + 7471*int64(s[3*i+2]) + 32768) >> 16)
}

func TestRGBToGray(t *testing.T)   { checkKernel(t, 1, 3, RGBToGray[uint8], pillowGray) }
func TestRGBToGray16(t *testing.T) { checkKernel(t, 1, 3, RGBToGray[uint16], pillowGray) }

func TestGrayToRGB(t *testing.T) {
	checkKernel(t, 3, 1, GrayToRGB[uint8], func(s []uint8, i int) int { return int(s[i/3]) })
}

func TestGrayAlphaToRGBA(t *testing.T) {
	checkKernel(t, 4, 2, GrayAlphaToRGBA[uint8], func(s []uint8, i int) int { return int(s[i/4*2+i%4/3]) })
}

func TestNarrow(t *testing.T) {
	checkKernel(t, 1, 1, Narrow, func(s []uint16, i int) int { return int(s[i]) / 256 })
}

func TestFromBigEndian(t *testing.T) {
	checkKernel(t, 1, 2, FromBigEndian, func(s []uint8, i int) int { return 256*int(s[2*i]) + int(s[2*i+1]) })
}

func TestFromBGRA(t *testing.T) {
	for _, opaque := range []bool{false, true} {
		checkKernel(t, 4, 4, func(dst, src []uint8) { FromBGRA(dst, src, opaque) }, func(s []uint8, i int) int {
			if opaque && i%4 == 3 {
				return 255
			}
			return int(s[i&^3+[]int{2, 1, 0, 3}[i%4]])
		})
	}
}

func TestUnpack(t *testing.T) {
	for _, bits := range []int{1, 2, 4, 8} {
		checkKernel(t, 1, 1, func(dst, src []uint8) { Unpack(dst, src[:(len(dst)*bits+7)/8], bits) },
			func(s []uint8, i int) int { return int(s[i*bits/8] << (i * bits % 8) >> (8 - bits)) })
	}
}

func TestLookUp(t *testing.T) {
	var table [3*256 + 1]uint8
	for i := range table {
		table[i] = uint8(i * i / 7)
	}
	checkKernel(t, 1, 1, func(dst, src []uint8) { LookUp(dst, src, (*[256]uint8)(table[:])) },
		func(s []uint8, i int) int { return int(table[s[i]]) })
	checkKernel(t, 3, 1, func(dst, src []uint8) { LookUpRGB(dst, src, &table) },
		func(s []uint8, i int) int { return int(table[3*int(s[i/3])+i%3]) })
}

func TestRescale(t *testing.T) {
	checkKernel(t, 1, 2, func(dst []uint16, src []uint8) {
		values := testenv.Guarded[float32](t, len(dst), true)
		Rescale{Size: 2, Bits: 12, Signed: true, Slope: 3, Intercept: 7000}.Apply(values, src)
		for i, v := range values {
			dst[i] = uint16(v)
		}
	}, func(s []uint8, i int) int { return 3*(int(int8(s[2*i+1]<<4))<<4+int(s[2*i])) + 7000 })
}

func checkFlatten[T Integer](t *testing.T, background Background, behind [3]int64) {
	opaque := int64(^T(0))
	checkKernel(t, 3, 4, func(rgb, rgba []T) { Flatten(rgb, rgba, background) }, func(s []T, i int) int {
		c, alpha := int64(s[i/3*4+i%3]), int64(s[i/3*4+3])
		return int((c*alpha + behind[i%3]*(opaque-alpha) + opaque/2) / opaque)
	})
}

func TestFlatten(t *testing.T) {
	checkKernel(t, 3, 4, func(rgb, rgba []uint8) { // Mostly opaque, with a clear pixel here and there.
		for i := 3; i < len(rgba); i += 4 {
			rgba[i] = 255 * min(rgba[i]/8, 1)
		}
		Flatten(rgb, rgba, Background{})
	}, func(s []uint8, i int) int { return int(s[i/3*4+i%3] | ^s[i/3*4+3]) })
	checkFlatten[uint8](t, Background{}, [3]int64{255, 255, 255})
	checkFlatten[uint8](t, NewBackground(0, 77, 254), [3]int64{0, 77, 254})
	checkFlatten[uint16](t, NewBackground(0, 77, 255), [3]int64{0, 77 * 257, 65535})
}

func TestApplyWindow(t *testing.T) {
	values, got := []float32{-3000, -1350, -1344, -600.5, -600, 149, 150}, make([]uint8, 7)
	ApplyWindow(got, values, Window{Center: -600, Width: 1500})
	require.Equal(t, []uint8{0, 0, 1, 127, 128, 255, 255}, got)
	ApplyWindow(got, values, Window{Center: -600, Width: 1, Invert: true})
	require.Equal(t, []uint8{255, 255, 255, 255, 0, 0, 0}, got)
}

func TestRampGivesTheShadesOfTheWindow(t *testing.T) {
	testenv.EachKernel(t, func(t *testing.T) {
		const n = 1 << 16
		every, got := testenv.Guarded[uint8](t, 2*n, true), testenv.Guarded[uint8](t, n, true)
		for i := range n {
			every[2*i], every[2*i+1] = uint8(i), uint8(i>>8)
		}
		r, values, want, found := rand.New(rand.NewPCG(1, 2)), make([]float32, n), make([]uint8, n), 0
		for i := range 300 {
			layout := Rescale{Size: 2, Bits: 10 + r.IntN(7), Signed: i%2 == 0, Slope: []float64{1, 1, 0.37, 5, -1}[i%5], Intercept: -1024}
			w := Window{Center: float64(r.IntN(4000))/2 - 1000, Width: float64(1 + r.IntN(2<<r.IntN(16))), Invert: i%7 == 0}
			if i%50 == 0 { // Values this large lose their last bits.
				layout.Intercept, w.Center = 1e9, w.Center+1e9
			}
			if ramp, ok := NewRamp(layout, w, 1<<30); ok {
				layout.Apply(values, every)
				ApplyWindow(want, values, w)
				ramp.Apply(got[:101], every)
				ramp.Apply(got[101:], every[202:])
				require.True(t, slices.Equal(want, got), "%+v %+v", layout, w)
				found++
			}
		}
		require.Greater(t, found, 100)
	})
}

func TestViewSharesSamples(t *testing.T) {
	m := Image{Width: 3, Height: 3, Channels: 1, Stride: 3, Uint16: []uint16{1, 2, 3, 4, 5, 6, 7, 8, 9}}
	view := m.View(image.Rect(1, 1, 3, 3))
	m.Uint16[8] = 0
	require.Equal(t, []uint16{5, 6}, Row[uint16](&view, 0))
	require.Equal(t, []uint16{8, 0}, Row[uint16](&view, 1))
}

func TestResetReusesMemoryAcrossTypes(t *testing.T) {
	var m Image
	require.Zero(t, testing.AllocsPerRun(5, func() {
		Reset[float32](&m, 8, 8, 3)
		m.Reset(5, 4, 1)
	}))
	require.Len(t, m.Uint8, 20)
	require.Empty(t, m.Float32)
}
