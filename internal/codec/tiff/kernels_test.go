package tiff

import (
	"bytes"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/tiff/lzw"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// randomLZW returns valid codes. The newest is likely, so some strings grow long.
func randomLZW(r *rand.Rand, codes int) (data []byte) {
	var held, count uint
	for next, lengthens := uint(258), r.IntN(10); codes > 0; codes-- {
		code, width := r.UintN(next), uint(bits.Len(next))
		if r.IntN(10) < lengthens {
			code = next - 1
		}
		if next++; code == 257 {
			code = 0
		} else if code == 256 || next == 4095 {
			code, next = 256, 258
		}
		for held, count = held<<width|code, count+width; count >= 8; count -= 8 {
			data = append(data, byte(held>>(count-8)))
		}
	}
	return data
}

func TestLZWAgreesWithTheLibraryAndStaysInBounds(t *testing.T) {
	testenv.EachKernel(t, func(t *testing.T) {
		r, table := rand.New(rand.NewPCG(1, 2)), new(lzwTable)
		for i := range 200 {
			data := randomLZW(r, 3+r.IntN(1<<r.IntN(15)))
			want, _ := io.ReadAll(lzw.NewReader(bytes.NewReader(data), lzw.MSB, 8))
			src := testenv.Guarded[byte](t, len(data), true)
			copy(src, data)
			require.Error(t, table.expand(testenv.Guarded[byte](t, lzwPrefix+len(want)+1+lzwSlack, true), src))
			want = want[:len(want)>>(i%2)]
			buffer := testenv.Guarded[byte](t, lzwPrefix+len(want)+lzwSlack, i%4 < 2)
			require.NoError(t, table.expand(buffer, src))
			require.True(t, slices.Equal(want, buffer[lzwPrefix:][:len(want)]))
			src[r.IntN(len(src))] = 255
			_ = table.expand(buffer, src) // Damage may or may not be found, but must not reach a guard page.
		}
	})
}

func TestPredictorOfBytes(t *testing.T) {
	testenv.EachKernel(t, func(t *testing.T) {
		for i := range 200 {
			channels := 1 + i%5
			n := channels * (1 + i/5)
			src, got, want := testenv.Guarded[byte](t, n, true), testenv.Guarded[byte](t, n, true), make([]byte, n)
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(src)
			accumulate(want, src, channels)
			accumulateBytes(got, src, channels)
			require.Equal(t, want, got)
		}
	})
}
