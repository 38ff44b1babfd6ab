//go:build !noasm

package png

// The wide kernels are for AVX-512, so they are never chosen here.
var rowsToColumnsWideAsm, solveWideAsm, columnsToRowsWideAsm = rowsToColumnsAsm, solveAsm, columnsToRowsAsm
