package main

import . "github.com/tfshard/tfshard/internal/gen/neon" //nolint:revive,staticcheck // Reads as assembly.

// See band.go in internal/codec/png for the method. A column of a band fills two vectors.
const columnBytes = 32

func pngKernels() {
	transposeBand("rowsToColumnsAsm", true)
	transposeBand("columnsToRowsAsm", false)
	solve()
	subtract()
}

func transposeBand(name string, toColumns bool) {
	Kernel(name, "(columns [][32]byte, rows *byte, stride int)", func() {
		columns, rows, stride, columnStride := Base("columns"), Arg("rows"), Arg("stride"), X.Of("MOVD", columnBytes)
		Repeat(Len("columns"), 16, func() {
			row := X.Of("MOVD", rows)
			Repeat(X.Of("MOVD", 2), 1, func() {
				if column := X.Of("MOVD", columns); toColumns {
					transposeTile(column, row, columnStride, stride)
				} else {
					transposeTile(row, column, stride, columnStride)
				}
				Do("ADD", 16, columns)
			})
			Do("ADD", 15*columnBytes, columns)
			Do("ADD", 16, rows)
		})
	})
}

func solve() {
	Kernel("solveAsm", "(columns [][32]byte, above *byte, masks *byte, anyAverage bool, pixelBytes int)", func() {
		column, above, masks, anyAverage, pixel := Base("columns"), Arg("above"), Arg("masks"), Arg("anyAverage"), Left(Arg("pixelBytes"), 5)
		usesLeft, usesAbove, isAverage := B16.Read(2, masks), B16.Read(2, masks), B16.Read(2, masks)
		upper := X.Of("ADD", "$const_uppersOffset", column)
		leftColumn, leftUpper := X.Of("SUB", pixel, column), X.Of("SUB", pixel, upper)
		Repeat(Len("columns"), 1, func() {
			x, left, corner, first := B16.List(2), B16.Read(2, leftColumn), B16.Read(2, leftUpper), B16.List(1)
			Do("VLD1", At(column, 0), x)
			Do("VLD1R.P", At(above, 1), first)
			// Each lane takes the byte of the lane before, and the first that of the row above.
			up := B16.List(2)
			Do("VEXT", 15, left[0], first[0], up[0])
			Do("VEXT", 15, left[1], left[0], up[1])
			IfNotZero(anyAverage, func() {
				for h := range x {
					Do("VADD", B16.Of("VAND", isAverage[h], B16.Of("VUHADD", left[h], up[h])), x[h], x[h])
				}
			})
			for h := range x {
				Do("VAND", usesAbove[h], up[h], up[h])
				Do("VADD", paeth(B16.Of("VAND", usesLeft[h], left[h]), up[h], B16.Of("VAND", usesLeft[h], corner[h])), x[h], x[h])
			}
			Write(upper, up...)
			Write(column, x...)
		})
	})
}

// paeth returns the predictor without leaving 8 bits. The larger of a and b wins if it is at
// least twice as far above c as the smaller is below, and the other way round. Otherwise c wins.
func paeth(a, b, c Reg) Reg {
	high, low := B16.Of("VUMAX", a, b), B16.Of("VUMIN", a, b)
	rise, fall := B16.Of("VUQSUB", c, high), B16.Of("VUQSUB", low, c)
	// where takes winner where far is at least twice near, and otherwise rest.
	where := func(far, near, winner, rest Reg) Reg {
		choice := B16.Of("VCMHS", near, B16.Of("VUSHR", 1, far))
		Do("VBSL", rest, winner, choice)
		return choice
	}
	return where(rise, fall, high, where(fall, rise, low, c))
}

func subtract() {
	Kernel("subtractAsm", "(dst, row, left, above, corner *byte, n int) (cost int)", func() {
		dst, row, left, above, corner, costs := Arg("dst"), Arg("row"), Arg("left"), Arg("above"), Arg("corner"), D2.Zero()
		next := func(line Reg) Reg { return B16.Read(1, line)[0] }
		Repeat(Arg("n"), 16, func() {
			difference := B16.Of("VSUB", paeth(next(left), next(above), next(corner)), next(row))
			Write(dst, difference)
			Do("VUADALP", S4.Of("VUADDLP", H8.Of("VUADDLP", B16.Of("VABS", difference))), costs)
		})
		Return("cost", X.Of("VMOV", D2.Of("VADDP", costs, costs).Lane(0)))
	})
}
