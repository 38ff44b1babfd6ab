package main

import (
	"fmt"

	. "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.
)

// A pass is the inverse DCT in one direction. Each of its vectors holds one
// frequency, or one sample, of four or eight lines.
type pass struct {
	even, odd []Reg // Weights.
	rounding  Reg
	// finish scales the sum, or the difference, of two vectors into a half of out.
	finish func(operation string, a, b, out Reg)
}

func newPasses() (columns, rows pass) {
	w := append(Lanes(10703, 4433, -10704, 11363, 9633, 6437, 2260), Lanes(-2259, -11362, -6436, 2261, -11363)...)
	even, odd := []Reg{w[0], w[1], w[1], w[2]}, []Reg{
		w[3], w[4], w[5], w[6],
		w[4], w[7], w[8], w[9],
		w[5], w[8], w[10], w[4],
		w[6], w[9], w[4], w[11],
	}
	columns = pass{even, odd, S4.Splat(1 << 10), func(operation string, a, b, out Reg) {
		Do("VSQSHRN", 11, S4.Of(operation, b, a), out)
	}}
	// This drops 16 bits, which leaves rowBits.
	rows = pass{even, odd, S4.Splat(1<<17 + 128<<18), func(operation string, a, b, out Reg) { Do(operation+"HN", b, a, out) }}
	return columns, rows
}

const rowBits = 2

// transform takes four or eight frequencies in the order of a layout, and returns as many samples.
func (p pass) transform(frequencies []Reg) []Reg {
	side, samples := len(frequencies), make([]Reg, len(frequencies))
	for i := range samples {
		samples[i] = frequencies[0].New()
	}
	for h := range side / 4 {
		weigh := func(weights, frequencies []Reg) Reg {
			sum := S4.Of("VSMULL", weights[0], frequencies[0].Half(h))
			for i := 1; i < len(frequencies); i++ {
				Do("VSMLAL", weights[i], frequencies[i].Half(h), sum)
			}
			return sum
		}
		mirror := func(i int, a, b Reg) {
			p.finish("VADD", a, b, samples[i].Half(h))
			p.finish("VSUB", a, b, samples[side-1-i].Half(h))
		}
		mean := S4.Of("VADD", p.rounding, S4.Of("VSSHLL", 13, frequencies[0].Half(h)))
		middle := S4.Of("VSSHLL", 13, frequencies[1].Half(h))
		for i, operation := range []string{"VADD", "VSUB"} {
			a, b := S4.Of(operation, middle, mean), weigh(p.even[2*i:], frequencies[2:4])
			if side == 4 {
				mirror(i, a, b)
				continue
			}
			mirror(i, S4.Of("VADD", b, a), weigh(p.odd[4*i:], frequencies[4:]))
			mirror(3-i, S4.Of("VSUB", b, a), weigh(p.odd[4*(3-i):], frequencies[4:]))
		}
	}
	return samples
}

const blockParameters = "(out *byte, stride int, blocks []*block, steps *block)"

// eachBlockOf emits the loop of a transform. Its body gets the dequantized rows of a
// block, and a function that stores the next row of samples from a lane.
func eachBlockOf(side int, row Shape, body func(rows []Reg, store func(Reg))) {
	out, stride, blocks := Arg("out"), Arg("stride"), Base("blocks")
	Repeat(Len("blocks"), 1, func() {
		block, steps, line := X.Of("MOVD.P", At(blocks, 8)), Arg("steps"), X.Of("MOVD", out)
		var rows []Reg
		for range side / 2 {
			b, q := row.ReadChannels(2, block), row.ReadChannels(2, steps)
			rows = append(rows, row.Of("VMUL", q[0], b[0]), row.Of("VMUL", q[1], b[1]))
		}
		body(rows, func(lane Reg) { Do("VST1.P", lane, Indexed(line, stride)) })
		Do("ADD", side, out)
	})
}

// inverse emits the transform of a side, which takes so many rounds of Zip to turn.
func inverse(side, rounds int, row Shape) {
	Kernel(fmt.Sprintf("inverse%dx%[1]dAsm", side), blockParameters, func() {
		down, across := newPasses()
		eachBlockOf(side, row, func(rows []Reg, store func(Reg)) {
			columns := across.transform(Zip(rounds, down.transform(rows)))
			packed := make([]Reg, side/2) // Two columns each, and then two rows.
			for i := range packed {
				if side == 4 {
					packed[i] = B8.Of("VSQSHRUN", rowBits, D2.Of("VZIP1", columns[2*i+1].As(D2), columns[2*i].As(D2)).As(H8))
					continue
				}
				packed[i] = B16.New()
				Do("VSQSHRUN", rowBits, columns[2*i], packed[i].Half(0))
				Do("VSQSHRUN", rowBits, columns[2*i+1], packed[i].Half(1))
			}
			for _, twoRows := range Zip(rounds, packed) {
				lanes := twoRows.As(map[int]Shape{4: S2, 8: D2}[side])
				store(lanes.Lane(0))
				store(lanes.Lane(1))
			}
		})
	})
}

func inverse2x2() {
	Kernel("inverse2x2Asm", blockParameters, func() {
		// Each coefficient's signs in the four samples.
		signs := H4.Read(4, Table(H4, 16, func(i int) int {
			return []int{1, 1, 1, 1, 1, 1, -1, -1, 1, -1, 1, -1, 1, -1, -1, 1}[i]
		}))
		rounding := S4.Splat(4 + 128<<3)
		eachBlockOf(2, H4, func(rows []Reg, store func(Reg)) {
			sums := B16.Of("VMOV", rounding.As(B16)).As(S4)
			for i, sign := range signs {
				Do("VSMLAL", rows[i%2].Lane(i/2), sign, sums)
			}
			samples := B8.Of("VUQXTN", H4.Of("VSQSHRUN", 3, sums).As(H8)).As(H4)
			store(samples.Lane(0))
			store(samples.Lane(1))
		})
	})
}
