package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // Reads as assembly.
	. "github.com/mmcloughlin/avo/reg"     //nolint:revive // Reads as assembly.

	"github.com/tfshard/tfshard/internal/gen/vector"
)

// A direction moves groups of four lines, each of 16 pixels and parallel to the
// edges, between memory and the low lanes of four vectors.
type direction struct {
	load  func() four
	store func(four)
	move  func(groups int) // By one, forwards or back.
}

func rows(first, second, stride Register) direction {
	triple := tripled(stride)
	low, high := rowsFrom(first, stride, triple), rowsFrom(second, stride, triple)
	return direction{
		load: func() (v four) {
			for i := range v {
				v[i] = YMM()
				VMOVQ(low[i], v[i].AsX())
				VMOVHPS(high[i], v[i].AsX(), v[i].AsX())
			}
			return v
		},
		store: func(v four) {
			for i := range v {
				VMOVQ(v[i].AsX(), low[i])
				VMOVHPS(v[i].AsX(), high[i])
			}
		},
		move: func(groups int) {
			step := GP64()
			IMUL3Q(I32(4*groups), stride, step)
			ADDQ(step, first)
			ADDQ(step, second)
		},
	}
}

func columns(first, second, stride Register) direction {
	transposed := vector.Table[uint8]("transposed", 32, func(i int) int { return i%4*4 + i%16/4 })
	triple, bases := tripled(stride), []Register{first, GP64(), second, GP64()}
	LEAQ(Mem{Base: first, Index: stride, Scale: 4}, bases[1])
	LEAQ(Mem{Base: second, Index: stride, Scale: 4}, bases[3])
	return direction{
		load: func() (v four) {
			for i, base := range bases {
				for k, row := range rowsFrom(base, stride, triple) {
					if pixels := apply(VPBROADCASTD, row); k == 0 {
						v[i] = pixels
					} else {
						VPBLENDD(U8(1<<k), pixels, v[i], v[i])
					}
				}
				VPSHUFB(transposed, v[i], v[i])
			}
			return v.zip(VPUNPCKLDQ, VPUNPCKHDQ, VPUNPCKLQDQ, VPUNPCKHQDQ)
		},
		store: func(v four) {
			for i, pixels := range v.zip(VPUNPCKLBW, VPUNPCKHBW, VPUNPCKLWD, VPUNPCKHWD) {
				for k, row := range rowsFrom(bases[i], stride, triple) {
					VPEXTRD(U8(k), pixels.AsX(), row)
				}
			}
		},
		move: func(groups int) {
			for _, base := range bases {
				ADDQ(I32(4*groups), base)
			}
		},
	}
}

func smooth(name string, newDirection func(first, second, stride Register) direction) {
	vector.Function(name, "func(first, second *uint8, stride, edges int, outer, inner, rough, busy uint8)")
	d, edges := newDirection(word("first"), word("second"), word("stride")), word("edges")
	d.move(-1)
	before := d.load()
	cross := func(limit string) {
		d.move(1)
		after := d.load()
		smoothEdge(before, after, limit)
		d.move(-1)
		d.store(before)
		d.move(1)
		for i := range before {
			VMOVDQA(after[i], before[i])
		}
	}
	cross("outer")
	Label("edge")
	DECQ(edges)
	JS(LabelRef("done"))
	cross("inner")
	JMP(LabelRef("edge"))
	Label("done")
	d.store(before)
	VZEROUPPER()
	RET()
}

func bytes(value int) Mem { return words(value & 255 * 0x101) }

// smoothEdge filters in place. limit names the parameter that applies: outer or inner.
func smoothEdge(before, q four, limit string) {
	p := four{before[3], before[2], before[1], before[0]}
	gap := func(a, b VecVirtual) VecVirtual { return apply(VPOR, apply(VPSUBUSB, a, b), apply(VPSUBUSB, b, a)) }
	gaps := func(i int) VecVirtual { return apply(VPMAXUB, gap(p[i], p[i+1]), gap(q[i], q[i+1])) }
	atMost := func(a, b VecVirtual) VecVirtual { return apply(VPCMPEQB, a, apply(VPMINUB, b, a)) }
	signed := func(v VecVirtual) VecVirtual { return apply(VPXOR, bytes(128), v) }

	beside := gaps(0)
	even := atMost(apply(VPMAXUB, beside, apply(VPMAXUB, gaps(1), gaps(2))), broadcast(VPBROADCASTB, "rough"))
	busy, nearest := atMost(broadcast(VPBROADCASTB, "busy"), beside), gap(p[0], q[0])
	jump := apply(VPADDUSB, apply(VPADDUSB, nearest, nearest), apply(VPSRLW, U8(1), apply(VPAND, bytes(254), gap(p[1], q[1]))))
	chosen := apply(VPANDN, even, atMost(broadcast(VPBROADCASTB, limit), jump))

	step, difference := apply(VPSUBSB, signed(q[1]), signed(p[1])), apply(VPSUBSB, signed(p[0]), signed(q[0]))
	if limit == "inner" {
		VPAND(busy, step, step)
	}
	for range 3 {
		VPADDSB(difference, step, step)
	}
	VPAND(chosen, step, step)

	move := func(i int, rise, fall VecVirtual) {
		VPXOR(bytes(128), apply(VPADDSB, rise, signed(p[i])), p[i])
		VPXOR(bytes(128), apply(VPSUBSB, fall, signed(q[i])), q[i])
	}
	// eighth gives (v + bias) >> 3, raised by 16. No instruction shifts signed bytes.
	eighth := func(v VecVirtual, bias int) VecVirtual {
		return apply(VPAND, bytes(31), apply(VPSRLW, U8(3), signed(apply(VPADDSB, bytes(bias), v))))
	}
	less := func(v VecVirtual, n int) VecVirtual { return apply(VPSUBB, bytes(n), v) }
	if limit == "inner" {
		fall := eighth(step, 4)
		move(0, less(eighth(step, 3), 16), less(fall, 16))
		second := apply(VPANDN, less(apply(VPAVGB, bytes(0), fall), 8), busy)
		move(1, second, second)
		return
	}
	calm := apply(VPANDN, step, busy)
	VPAND(busy, step, step)
	for i := range 3 {
		share := func(unpack any) VecVirtual {
			return apply(VPSRAW, U8(7), apply(VPMADDUBSW, apply(unpack, bytes(1), calm), vector.Loaded(words(63<<8+27-9*i))))
		}
		if change := apply(VPACKSSWB, share(VPUNPCKHBW), share(VPUNPCKLBW)); i == 0 {
			move(i, apply(VPOR, change, less(eighth(step, 3), 16)), apply(VPOR, change, less(eighth(step, 4), 16)))
		} else {
			move(i, change, change)
		}
	}
}
