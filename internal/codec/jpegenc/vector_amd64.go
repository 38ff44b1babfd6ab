//go:build !noasm

package jpegenc

import "github.com/tfshard/tfshard/internal/kernel/cpu"

// Each function here runs the vector kernel for the plain function of the same name, or reports that it cannot.
// It checks the bounds that the kernel relies on.

func subsampleVector(dst, upper, lower []uint8) bool {
	if cpu.Has(cpu.JPEGEncoding) {
		subsampleAVX2(dst, &upper[:3*len(dst)][0], &lower[:3*len(dst)][0])
	}
	return cpu.Has(cpu.JPEGEncoding)
}

func transformVector(p *pair, nonzero *[2]uint64, samples []uint8, stride int, q *quantizer) bool {
	if cpu.Has(cpu.JPEGEncoding) {
		transformAVX2(&p[0], nonzero, &samples[:7*stride+16][0], stride, &q.halves[0], &q.reciprocals[0])
	}
	return cpu.Has(cpu.JPEGEncoding)
}

func (w *blockWriter) writeACVector(b *block, nonzero uint64, codes *codeTable) bool {
	if cpu.Has(cpu.JPEGEncoding) {
		buffer := w.buffer[:w.count/8+maxBlockBytes-8]
		w.bits, w.count = writeACBMI2(&buffer[0], w.bits, w.count, &b[0], nonzero, &zigzagPlaces[0], &values[0], (*uint64)(&codes[0]))
	}
	return cpu.Has(cpu.JPEGEncoding)
}
