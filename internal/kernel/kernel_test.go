package kernel

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// A trial is one seeded call of a kernel. All that it hands to the kernel lies beside a guard page.
type trial struct {
	*testing.T
	*rand.Rand
	atEnd bool
}

func (t trial) between(low, high int) int { return low + t.IntN(high-low+1) }
func (t trial) channels() int             { return 1 + 2*t.IntN(2) }

func (t trial) bytes(n int) []uint8 {
	samples, extremes := testenv.Guarded[uint8](t, n, t.atEnd), t.IntN(3) == 0
	for i := range samples {
		if samples[i] = uint8(t.Uint32()); extremes {
			samples[i] = 255 * (samples[i] & 1)
		}
	}
	return samples
}

func (t trial) image(width, height, channels int) *Image {
	stride := width*channels + t.IntN(2)*t.IntN(9)
	return &Image{Width: width, Height: height, Channels: channels, Stride: stride, Uint8: t.bytes((height-1)*stride + width*channels)}
}

// paint gives a kernel a random source, and a destination of as many pixels.
func (t trial) paint(channels int, kernel func(dst, src *Image)) []uint8 {
	src := t.image(t.between(1, 110), t.between(1, 40), channels)
	dst := Image{Uint8: t.bytes(src.Width * src.Height * channels)}
	kernel(&dst, src)
	return dst.Uint8
}

func (t trial) axis(filter Filter) Axis {
	a := Axis{Filter: filter, Source: t.between(1, 1<<t.between(2, 9)), Size: t.between(1, 1<<t.between(2, 7))}
	a.Length, a.From = float64(a.Source), t.IntN(2)*t.IntN(a.Size)
	a.To = t.between(a.From+1, a.Size)
	if filter.Antialiased() && a.Source > 4*a.Size {
		a.Start = t.Float64()
		a.Length -= a.Start + t.Float64()
	}
	return a
}

func (t trial) resize() (result []uint8) {
	var resizer Resizer
	for range 2 { // The second finds the tables and memory of the first.
		filter := Filter(t.IntN(5))
		x, y := t.axis(filter), t.axis(filter)
		left, right := x.Reach()
		top, bottom := y.Reach()
		for range 2 {
			resizer.Start(t.image(right-left, bottom-top, t.channels()), x, y)
			for row := range y.To - y.From {
				result = append(result, resizer.Row(row)...)
			}
		}
	}
	return result
}

func (t trial) anyShuffle() Shuffle {
	channels := t.channels()
	picks := []int{t.IntN(channels)}
	if t.IntN(2) == 0 {
		picks = []int{0, 1 % channels, 2 % channels}
	}
	return NewShuffle(channels, picks, t.IntN(2) == 0)
}

func (t trial) shuffle() []uint8 {
	shuffle, width := t.anyShuffle(), t.between(1, 70)
	dst := t.bytes(width * shuffle.out)
	shuffle.Row(dst, t.bytes(width*shuffle.in))
	return dst
}

func (t trial) scale() (result []uint8) {
	shuffle, width := t.anyShuffle(), t.between(1, 20)<<(4*t.IntN(2))
	src, row, dst := t.bytes(width*shuffle.in), t.bytes(width*shuffle.out), testenv.Guarded[float32](t, width*shuffle.out, t.atEnd)
	scale, stream := NewScale([3]float64{0.1, 0.5, t.Float64()}, [3]float64{0.2, 1, 0.3}), t.IntN(2) == 0
	if shuffle.out == 1 {
		scale = NewScale([3]float64{0.4, 0.4, 0.4}, [3]float64{0.3, 0.3, 0.3})
	}
	if !scale.Shuffled(dst, src, &shuffle, stream) {
		shuffle.Row(row, src)
		scale.Bytes(dst, row, stream)
	}
	Fence()
	for _, v := range dst {
		bits := math.Float32bits(v)
		result = append(result, uint8(bits), uint8(bits>>8), uint8(bits>>16), uint8(bits>>24))
	}
	return result
}

func (t trial) narrow() []uint8 {
	n := t.between(1, 99)
	src, dst := testenv.Guarded[float32](t, n, t.atEnd), testenv.Guarded[uint16](t, n, t.atEnd)
	for i := range src {
		src[i] = math.Float32frombits(t.Uint32() &^ (1<<t.IntN(24) - 1)) // Low zeros make ties.
	}
	[]Half{Float16, BFloat16}[t.IntN(2)].Narrow(dst, src)
	return fmt.Append(nil, dst)
}

func (t trial) interpolate() []uint8 {
	n := 4 * t.between(1, 400)
	dst, other := t.bytes(n), t.bytes(n)
	for i := range dst {
		dst[i], other[i] = dst[i]&^0x40, other[i]&^0x40 // No type then has a NaN, whose bits may differ.
	}
	Interpolate([]string{"uint8", "float32", "float16", "bfloat16"}[t.IntN(4)], dst, other, t.Float64())
	return dst
}

func (t trial) window() []uint8 {
	n := t.between(1, 99)
	src, dst := Image{Width: n, Height: 1, Channels: 1, Stride: n, Float32: testenv.Guarded[float32](t, n, t.atEnd)}, Image{Uint8: t.bytes(n)}
	for i := range src.Float32 {
		src.Float32[i] = float32(t.between(-20, 20)) / 2
	}
	src.Float32[t.IntN(n)] = float32(math.NaN())
	Window(&dst, &src, pixel.Window{Center: float64(t.between(-3, 3)), Width: float64(t.between(1, 12)), Invert: t.IntN(2) == 0})
	return dst.Uint8
}

func (t trial) warp() []uint8 {
	return t.paint(t.channels(), func(dst, src *Image) {
		n := t.NormFloat64
		new(Warper).Apply(dst, src, &Warp{
			Size: src.Bounds().Max, X: [3]float64{n() * n() * 2, n(), 30 * n()}, Y: [3]float64{n() * n() * float64(t.IntN(3)), n(), 9 * n()},
			Nearest: t.IntN(2) == 0, Fill: 255 * t.Float32(),
		})
	})
}

func (t trial) bend() []uint8 {
	return t.paint(t.channels(), func(dst, src *Image) {
		var bend Bend
		n := t.NormFloat64
		bend.Reset(src.Bounds().Max, Projection{{n(), n(), 9 * n()}, {n(), n(), 9 * n()}, {n() / 50, n() / 50, float64(t.IntN(2))}}, t.between(1, 9))
		for i := range bend.shifts {
			bend.shifts[i] = float32(3 * n())
		}
		new(Warper).Bend(dst, src, &bend, t.IntN(2) == 0, 255*t.Float32())
	})
}

func (t trial) tone(channels int, adjust func(_ *Toner, dst, src *Image, factor float32)) []uint8 {
	return t.paint(channels, func(dst, src *Image) { adjust(new(Toner), dst, src, 2*t.Float32()) })
}

var trials = map[string]func(trial) []uint8{
	"resize":  trial.resize,
	"shuffle": trial.shuffle,
	"scale":   trial.scale,
	"window":  trial.window,
	"warp":    trial.warp,
	"frame": func(t trial) []uint8 {
		return t.paint(t.channels(), func(dst, src *Image) {
			Frame(dst, src, src.Bounds().Add(image.Pt(t.between(-40, 40), t.between(-3, 3))), 255*t.Float32())
		})
	},
	"bend": trial.bend,
	"transpose": func(t trial) []uint8 {
		return t.paint(t.channels(), func(dst, src *Image) { Transpose(dst, src, Flips{t.IntN(2) == 0, t.IntN(2) == 0}) })
	},
	"contrast": func(t trial) []uint8 {
		return t.tone(t.channels(), func(toner *Toner, dst, src *Image, factor float32) {
			toner.Scale(dst, src, toner.MeanGray(src), factor)
		})
	},
	"sharpness": func(t trial) []uint8 { return t.tone(t.channels(), (*Toner).Sharpness) },
	"table": func(t trial) []uint8 {
		return t.paint(t.channels(), func(dst, src *Image) {
			table := Table{channels: src.Channels, values: [3 * 256]uint8(t.bytes(3 * 256))}
			table.Apply(dst, src)
		})
	},
	"extremes": func(t trial) []uint8 {
		return t.paint(t.channels(), func(dst, src *Image) {
			new(Blurrer).Morph(dst, src, t.between(1, 9), t.IntN(2) == 0)
			found := new(Blurrer).Find(dst, t.IntN(2) == 0)
			copy(dst.Uint8, found[:])
		})
	},
	"interpolate": trial.interpolate,
	"narrow":      trial.narrow,
	"saturation":  func(t trial) []uint8 { return t.tone(3, (*Toner).Saturation) },
	"hue": func(t trial) []uint8 {
		return t.paint(3, func(dst, src *Image) { Hue(dst, src, t.Float64()-0.5) })
	},
	"cut": func(t trial) []uint8 {
		return t.paint(t.channels(), Cut{uint8(t.Uint32()), uint8(t.Uint32()), uint8(t.Uint32())}.Apply)
	},
	"median": func(t trial) []uint8 {
		return t.paint(t.channels(), func(dst, src *Image) { new(Blurrer).Median(dst, src, 1+2*t.between(1, 8)) })
	},
	"gaussian": func(t trial) []uint8 {
		weights := NewGaussian(1 + 2*t.between(1, 9))
		if t.IntN(2) == 0 {
			weights.Set(weights.size, 0.1+t.Float64())
		}
		return t.paint(t.channels(), func(dst, src *Image) { new(Blurrer).Gaussian(dst, src, weights) })
	},
}

func TestVectorFormsEqualPlainOnes(t *testing.T) {
	if !cpu.Vector {
		t.Skip("no vector kernels here")
	}
	for name, run := range trials {
		t.Run(name, func(t *testing.T) {
			var first [200][]uint8 // By seed, what the first set of kernels gave.
			testenv.EachKernel(t, func(t *testing.T) {
				for seed := range uint64(len(first)) {
					result := run(trial{t, rand.New(rand.NewPCG(seed, 0)), seed%4 != 0})
					if first[seed] == nil {
						first[seed] = slices.Clone(result)
					}
					require.NotEmpty(t, result)
					require.True(t, bytes.Equal(first[seed], result), "seed %d", seed)
				}
			})
		})
	}
}

func TestUnitScaleIsAnExactDivision(t *testing.T) {
	src, want, got := make([]uint8, 256), make([]float32, 256), make([]float32, 256)
	for v := range src {
		src[v], want[v] = uint8(v), float32(v)/255
	}
	NewScale([3]float64{}, [3]float64{1, 1, 1}).Bytes(got, src, false)
	require.Equal(t, want, got)
}

func TestFlatImagesStayFlat(t *testing.T) {
	for filter := range Lanczos + 1 {
		for _, size := range []int{1, 7, 1000, 7001} {
			src := &Image{Width: 5000, Height: 1, Channels: 1, Stride: 5000, Uint8: slices.Repeat([]uint8{201}, 5000)}
			var resizer Resizer
			resizer.Start(src, Axis{Filter: filter, Source: 5000, Length: 5000, Size: size, To: size}, Axis{Source: 1, Length: 1, Size: 1, To: 1})
			require.Equal(t, slices.Repeat([]uint8{201}, size), resizer.Row(0))
		}
	}
}
