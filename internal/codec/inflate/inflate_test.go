package inflate

import (
	"bytes"
	"errors"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zlib"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
)

// sample returns bytes with skewed literals, and matches of all lengths and distances.
func sample(r *rand.Rand, size int) []byte {
	data, matchOdds, spread := make([]byte, 0, size), 1+r.IntN(40), float64(int(1)<<r.IntN(8))
	for len(data) < size {
		if len(data) == 0 || r.IntN(matchOdds+1) > 0 {
			data = append(data, byte(int(r.ExpFloat64()*spread)))
			continue
		}
		distance := 1 + r.IntN(min(len(data), 2<<r.IntN(15)))
		for range r.IntN(2 << r.IntN(9)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

// deflate compresses at a random level, in several blocks.
func deflate(t testing.TB, r *rand.Rand, data []byte) []byte {
	var out bytes.Buffer
	w, err := zlib.NewWriterLevel(&out, r.IntN(12)-2)
	require.NoError(t, err)
	cut := r.IntN(len(data) + 1)
	_, first := w.Write(data[:cut])
	flushed := w.Flush()
	_, second := w.Write(data[cut:])
	require.NoError(t, errors.Join(first, flushed, second, w.Close()))
	return out.Bytes()
}

// inflateThrough decompresses input through a buffer that slides when it is full.
func inflateThrough(buffer, input []byte) (output []byte, err error) {
	var s Stream
	s.Reset(input)
	for n := 0; err == nil; {
		start := copy(buffer, buffer[max(n-History, 0):n])
		n, err = s.Fill(buffer, start)
		output = append(output, buffer[start:n]...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return output, err
}

func requireSameAsLibrary(t *testing.T, buffer, input []byte) {
	var want []byte
	library, wantErr := zlib.NewReader(bytes.NewReader(input))
	if wantErr == nil {
		want, wantErr = io.ReadAll(library)
	}
	got, err := inflateThrough(buffer, input)
	if len(input) > 1 && input[1]&0x20 != 0 {
		require.Error(t, err, "a preset dictionary")
		return
	}
	require.Equal(t, wantErr == nil, err == nil, "the library says %v, and we say %v", wantErr, err)
	require.True(t, err != nil || bytes.Equal(want, got))
}

func TestAgreesWithLibraryOnWholeAndDamagedStreams(t *testing.T) {
	testenv.EachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for i := range 150 {
			compressed := deflate(t, r, sample(r, r.IntN(4<<r.IntN(17))))
			input := testenv.Guarded[byte](t, len(compressed), i%2 == 0)
			buffer := testenv.Guarded[byte](t, History+Slack+1+r.IntN(50_000), i%4 < 2)
			copy(input, compressed)
			requireSameAsLibrary(t, buffer, input)
			for range 4 {
				copy(input, compressed)
				input[r.IntN(min(len(input), 4<<r.IntN(12)))] ^= 1 << r.IntN(8)
				requireSameAsLibrary(t, buffer, input)
			}
		}
	})
}

func TestEveryCutIsNoticed(t *testing.T) {
	r, buffer := rand.New(rand.NewPCG(3, 4)), make([]byte, 2*History)
	for range 12 {
		compressed := deflate(t, r, sample(r, 700))
		for n := range compressed {
			_, err := inflateThrough(buffer, compressed[:n])
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}
	}
}

func TestAdler32(t *testing.T) {
	testenv.EachKernel(t, func(t *testing.T) {
		for _, size := range []int{0, 1, 63, 64, 65, adlerRun, adlerRun + 1, 100_000} {
			for _, data := range [][]byte{sample(rand.New(rand.NewPCG(5, 6)), size), bytes.Repeat([]byte{255}, size)} {
				guarded := testenv.Guarded[byte](t, size, true)
				copy(guarded, data)
				require.Equal(t, adler32.Checksum(data), Adler32(guarded))
			}
		}
	})
}

func FuzzInflate(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 20 {
		f.Add(deflate(f, r, sample(r, r.IntN(2000))))
	}
	buffer := testenv.Guarded[byte](f, 2*History, true)
	f.Fuzz(func(t *testing.T, input []byte) { requireSameAsLibrary(t, buffer, input) })
}
