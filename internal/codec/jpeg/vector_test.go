//go:build (amd64 || arm64) && !noasm

package jpeg

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/cpu"
	"github.com/tfshard/tfshard/internal/testing/testenv"
)

func guardedCopy[T any](t *testing.T, s []T, atEnd bool) []T {
	guarded := testenv.Guarded[T](t, len(s), atEnd)
	copy(guarded, s)
	return guarded
}

// requireSameOutput runs a kernel in every form, into n bytes beside a guard page.
func requireSameOutput(t *testing.T, n int, atEnd bool, kernel func(out []byte)) {
	t.Helper()
	want, got := make([]byte, n), testenv.Guarded[byte](t, n, atEnd)
	plainly(func() { kernel(want) })
	defer func(was bool) { cpu.Wide = was }(cpu.Wide)
	for _, cpu.Wide = range []bool{cpu.Wide, false} {
		clear(got)
		kernel(got)
		require.True(t, bytes.Equal(want, got), "%d bytes, wide %v", n, cpu.Wide)
	}
}

func TestLineKernels(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for n := 30; n < 140; n++ {
		for _, atEnd := range []bool{false, true} {
			line := func(n int) []byte {
				samples := testenv.Guarded[byte](t, n, atEnd)
				_, _ = random.Read(samples)
				return samples
			}
			a, b, c, near, far := line(n), line(n), line(n), line(n+2), line(n+2)
			requireSameOutput(t, 3*n, atEnd, func(out []byte) { convertYCC(out, a, b, c) })
			requireSameOutput(t, 3*n, atEnd, func(out []byte) { interleave(out, a, b, c) })
			requireSameOutput(t, n, atEnd, func(out []byte) { blendRows(out, a, b, 1+n%2) })
			requireSameOutput(t, 2*n, atEnd, func(out []byte) { blendAndDouble(out, near, far, 8, 7) })
		}
	}
}

func TestEveryChromaConvertsAlike(t *testing.T) {
	blue, red := make([]byte, 1<<16), make([]byte, 1<<16)
	for i := range blue {
		blue[i], red[i] = byte(i), byte(i>>8)
	}
	for _, luma := range []byte{0, 128, 255} {
		requireSameOutput(t, 3<<16, true, func(out []byte) { convertYCC(out, bytes.Repeat([]byte{luma}, 1<<16), blue, red) })
	}
}

func TestTransformsAgreeEvenOnOverflow(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, side := range []int{2, 4, 8} {
		for bits := range 16 {
			n, atEnd := group*(1+bits%3), bits%2 == 0
			memory, steps := testenv.Guarded[block](t, n, atEnd), &testenv.Guarded[block](t, 1, atEnd)[0]
			blocks := make([]*block, n)
			for i := range n * len(block{}) {
				blocks[i%n], memory[i%n][i/n] = &memory[i%n], int16(random.Uint32())>>bits
			}
			layouts[side].arrangeSteps(steps, bytes.Repeat([]byte{1, 2, 3, 5}, 16))
			requireSameOutput(t, n*side*side, atEnd, func(out []byte) { inverseDCT(out, n*side, blocks, steps, layouts[side]) })
		}
	}
}

// guard moves the memory that the Huffman kernels use beside guard pages, at the size last needed.
func (d *Decoder) guard(t *testing.T, atEnd bool) {
	d.stream.data = guardedCopy(t, d.stream.data, atEnd)
	d.index.starts = guardedCopy(t, d.index.starts, atEnd)
	d.index.scouts.marks = guardedCopy(t, d.index.scouts.marks, atEnd)
	d.rows.blocks = guardedCopy(t, d.rows.blocks, atEnd)
	for i := range d.renderer.planes {
		d.renderer.planes[i].ring = guardedCopy(t, d.renderer.planes[i].ring, atEnd)
	}
}

func requireInBounds(t *testing.T, data []byte) {
	want := wholeJob(t, data, 1)
	var wantErr error
	plainly(func() { wantErr = run(want) })
	for _, atEnd := range []bool{false, true} {
		d, job := new(Decoder), wholeJob(t, data, 1)
		_ = d.Decode(&job)
		d.guard(t, atEnd)
		job.Pix = testenv.Guarded[byte](t, len(want.Pix), atEnd)
		require.Equal(t, wantErr, d.Decode(&job))
		require.True(t, bytes.Equal(want.Pix, job.Pix))
	}
}

func TestHuffmanKernelsStayInBounds(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte) {
		requireInBounds(t, data)
		requireInBounds(t, data[:len(data)-20])
	})
}

// extreme returns a gray file, 1024 wide, in which a DC of 0 and an end of block are each coded as a zero bit.
// The AC word 1000000000000000 is followed by a value of 15 bits.
func extreme(rows int, scan []byte) []byte {
	header := "\xff\xd8\xff\xdb\x00\x43\x00" + strings.Repeat("\x01", 64) +
		"\xff\xc0\x00\x0b\x08" + string([]byte{byte(rows / 32), byte(8 * rows)}) + "\x04\x00\x01\x01\x11\x00" +
		"\xff\xc4\x00\x27\x00\x01" + strings.Repeat("\x00", 16) + "\x10\x01" + strings.Repeat("\x00", 14) + "\x01\x00\x0f" +
		"\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00"
	return slices.Concat([]byte(header), scan, endOfImage)
}

func TestLanesOfVeryDifferentSpeed(t *testing.T) {
	const fourShortest = "\x00"
	// After its DC, a block of six long words and an end of block takes 188 bits. Two short blocks follow.
	longAndTwo := make([]byte, 24)
	for i := range 6 {
		longAndTwo[(1+31*i)/8] |= 0x80 >> ((1 + 31*i) % 8)
	}
	slow, fast := bytes.Repeat(longAndTwo, 128), bytes.Repeat([]byte(fourShortest), 96*96)
	for _, scan := range [][]byte{slices.Concat(slow, fast), slices.Concat(fast, slow)} {
		data := extreme((3*128+4*len(fast))/128, scan)
		require.NoError(t, check(data))
		requireInBounds(t, data)
	}
}

func TestForgedEntriesStayInBounds(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte) {
		data, random := padded(data, 6000), rand.NewChaCha8([32]byte{})
		d, entries := new(Decoder), entriesOf(t, data)
		for i := 0; i < 20 && len(entries) > 0; i++ {
			job, patch := wholeJob(t, data, 1), make([]byte, len(entries))
			_, _ = random.Read(patch)
			job.Entries = forged(data, entries, patch, entryHeader)
			_ = d.Decode(&job)
			d.guard(t, i%2 == 0)
			_ = d.Decode(&job)
		}
	})
}
