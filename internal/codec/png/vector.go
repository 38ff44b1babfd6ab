//go:build (amd64 || arm64) && !noasm

package png

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// subtractVectors does the work of subtractPrediction for the first n bytes.
func subtractVectors(dst, row, left, above, corner []byte) (n, cost int) {
	if n = len(dst) &^ 31; !cpu.Has(cpu.PNG) || n == 0 {
		return 0, 0
	}
	return n, subtractAsm(&dst[0], &row[:n][0], &left[:n][0], &above[:n][0], &corner[:n][0], n)
}
