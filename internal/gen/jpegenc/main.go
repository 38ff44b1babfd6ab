// Command jpegenc generates the kernels of internal/codec/jpegenc. Their plain Go
// forms there state the arithmetic.
package main

//go:generate go run . -out ../../codec/jpegenc/kernels_amd64.s -stubs ../../codec/jpegenc/kernels_amd64.go -pkg jpegenc

import (
	"fmt"
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/tfshard/tfshard/internal/gen/vector"
)

var apply = vector.Apply

const fractionBits = 4

func main() {
	ConstraintExpr("!noasm")
	subsample()
	transform()
	writeAC()
	Generate()
}

func subsample() {
	vector.Function("subsampleAVX2", "func(dst []uint8, upper, lower *uint8)",
		"subsampleAVX2 does the work of subsample for a positive multiple of 16 pixels.")
	dst, n, upper, lower := vector.Base("dst"), vector.Len("dst"), vector.Word("upper"), vector.Word("lower")
	// Neighbours go side by side, as red, green, blue and nothing for each of two squares.
	neighbours := func(name string, first int) reg.VecVirtual {
		return vector.Loaded(vector.Table[int8](name, 32, func(i int) int {
			if i%8 >= 6 {
				return -1
			}
			return first + i%16/8*6 + i%8/2 + i%2*3
		}))
	}
	early, late := neighbours("early", 0), neighbours("late", 4)
	ones := vector.Loaded(vector.Repeat[int8]("ones", 1))
	weights := []Mem{vector.Repeat[int16]("cb", -5529, -10855, 16384, 0), vector.Repeat[int16]("cr", 16384, -13720, -2664, 0)}
	bias := vector.Loaded(vector.Repeat[int32]("bias", 257<<16))
	squares := func(offset int, shuffle reg.VecVirtual) reg.VecVirtual {
		row := func(base reg.Register) reg.VecVirtual {
			rgb := vector.Halves(Mem{Base: base, Disp: offset}, Mem{Base: base, Disp: offset + 24})
			return apply(VPMADDUBSW, ones, apply(VPSHUFB, shuffle, rgb))
		}
		return apply(VPADDW, row(upper), row(lower))
	}

	Label("step")
	first, second := squares(0, early), squares(8, late)
	var planes [2]reg.VecVirtual
	for i, w := range weights {
		sum := apply(VPHADDD, apply(VPMADDWD, w, second), apply(VPMADDWD, w, first))
		planes[i] = apply(VPSRAD, U8(17), apply(VPADDD, bias, sum))
	}
	words, packed := apply(VPERMQ, U8(0b11011000), apply(VPACKSSDW, planes[1], planes[0])), XMM()
	VEXTRACTI128(U8(1), words, packed)
	VPACKUSWB(packed, words.AsX(), packed)
	VMOVDQU(packed, Mem{Base: dst})
	ADDQ(U8(48), upper)
	ADDQ(U8(48), lower)
	ADDQ(U8(16), dst)
	SUBQ(U8(16), n)
	JA(LabelRef("step"))
	VZEROUPPER()
	RET()
}

// transform holds a row of the left block in the low half of a register, and
// that of the right block in the high half.
func transform() {
	vector.Function("transformAVX2",
		"func(p *int16, nonzero *[2]uint64, samples *uint8, stride int, halves *int16, reciprocals *uint16)")
	samples, stride := vector.Word("samples"), vector.Word("stride")
	middle := vector.Repeat[int16]("middle", 128)
	rows := make([]reg.VecVirtual, 8)
	for y := range rows {
		rows[y] = apply(VPSLLW, U8(fractionBits), apply(VPSUBW, middle, apply(VPMOVZXBW, Mem{Base: samples})))
		ADDQ(stride, samples)
	}
	rows = dct(transpose(dct(rows)))

	p, halves, reciprocals := vector.Word("p"), vector.Word("halves"), vector.Word("reciprocals")
	for i, row := range rows {
		rounded := apply(VPADDW, Mem{Base: halves, Disp: 32 * i}, apply(VPABSW, row))
		magnitude := apply(VPSRLW, U8(fractionBits), apply(VPMULHUW, Mem{Base: reciprocals, Disp: 32 * i}, rounded))
		rows[i] = apply(VPSIGNW, row, magnitude)
		VMOVDQU(rows[i], Mem{Base: p, Disp: 32 * i})
	}
	markNonzero(rows)
	VZEROUPPER()
	RET()
}

var factors = map[int]Mem{}

// times multiplies by cos(angle·π/16) / 2.
func times(v reg.VecVirtual, angle int) reg.VecVirtual {
	factor := int(math.Round(math.Cos(float64(angle)*math.Pi/16) * (1 << 14)))
	if _, ok := factors[factor]; !ok {
		factors[factor] = vector.Repeat[int16](fmt.Sprint("factor", len(factors)), factor)
	}
	return apply(VPMULHRSW, factors[factor], v)
}

func butterfly(a, b reg.VecVirtual) (sum, difference reg.VecVirtual) {
	return apply(VPADDW, b, a), apply(VPSUBW, b, a)
}

func dct(in []reg.VecVirtual) []reg.VecVirtual {
	// frequency returns output k from the values that are folded for it.
	frequency := func(k int, folded ...reg.VecVirtual) reg.VecVirtual {
		sum := times(folded[0], k)
		for i := 1; i < len(folded); i++ {
			VPADDW(times(folded[i], (2*i+1)*k), sum, sum)
		}
		return sum
	}
	var sums, differences [4]reg.VecVirtual
	for i := range sums {
		sums[i], differences[i] = butterfly(in[i], in[7-i])
	}
	out := make([]reg.VecVirtual, 8)
	for k := 1; k < 8; k += 2 {
		out[k] = frequency(k, differences[:]...)
	}
	outer, outerDifference := butterfly(sums[0], sums[3])
	inner, innerDifference := butterfly(sums[1], sums[2])
	out[0], out[4] = butterfly(times(outer, 4), times(inner, 4))
	out[2], out[6] = frequency(2, outerDifference, innerDifference), frequency(6, outerDifference, innerDifference)
	return out
}

// transpose takes three perfect shuffles of the rows.
func transpose(rows []reg.VecVirtual) []reg.VecVirtual {
	for range 3 {
		var next []reg.VecVirtual
		for i := range 4 {
			next = append(next, apply(VPUNPCKLWD, rows[i+4], rows[i]), apply(VPUNPCKHWD, rows[i+4], rows[i]))
		}
		rows = next
	}
	return rows
}

// markNonzero narrows the coefficients to bytes, shuffles those into zigzag
// order, and takes a bit from each.
func markNonzero(columns []reg.VecVirtual) {
	var narrow [4]reg.VecVirtual
	for i := range narrow {
		narrow[i] = apply(VPACKSSWB, columns[2*i+1], columns[2*i])
	}
	nonzero, zero := vector.Word("nonzero"), vector.Zero()
	for part, places := range slices.Collect(slices.Chunk(transposedZigzag(), 16)) {
		gathered := zero
		for i, source := range narrow {
			if !slices.ContainsFunc(places, func(place int) bool { return place/16 == i }) {
				continue
			}
			shuffle := vector.Table[int8](fmt.Sprint("zigzag", part, "from", i), 32, func(k int) int {
				if places[k%16]/16 != i {
					return -1
				}
				return places[k%16] % 16
			})
			gathered = apply(VPOR, gathered, apply(VPSHUFB, shuffle, source))
		}
		bits := GP32()
		VPMOVMSKB(apply(VPCMPEQB, zero, gathered), bits)
		NOTL(bits)
		MOVW(bits.As16(), Mem{Base: nonzero, Disp: 2 * part})
		SHRL(U8(16), bits)
		MOVW(bits.As16(), Mem{Base: nonzero, Disp: 8 + 2*part})
	}
}

// transposedZigzag returns 8·column + row for the coefficients in the order of the stream.
func transposedZigzag() (places []int) {
	for diagonal := range 15 {
		for i := max(diagonal-7, 0); i <= min(diagonal, 7); i++ {
			column, row := i, diagonal-i
			if diagonal%2 == 1 {
				column, row = row, column
			}
			places = append(places, 8*column+row)
		}
	}
	return places
}
