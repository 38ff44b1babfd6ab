package inflate

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"
)

// ragged gives its bytes in pieces of random lengths.
type ragged struct {
	io.Reader
	random *rand.Rand
}

func (r ragged) Read(p []byte) (int, error) {
	return r.Reader.Read(p[:min(len(p), 1+r.random.IntN(1<<r.random.IntN(18)))])
}

// compressed returns text and noise, and the same as a zlib stream or as up to three gzip members.
func compressed(random *rand.Rand, isGzip bool) (plain, file []byte) {
	var out bytes.Buffer
	for members := 1 + random.IntN(3); members > 0 && (isGzip || out.Len() == 0); members-- {
		var content []byte
		for size := random.IntN(1 << random.IntN(20)); len(content) < size; {
			if content = fmt.Append(content, "row ", random.IntN(1000)); len(content)&(64<<10) != 0 {
				content = append(content, byte(random.Uint32()), byte(random.Uint32()))
			}
		}
		var w io.WriteCloser
		if level := []int{gzip.HuffmanOnly, 0, 1, 6}[random.IntN(4)]; isGzip {
			member, _ := gzip.NewWriterLevel(&out, level)
			member.Name, member.Extra, w = "name"[:random.IntN(2)*4], []byte("extra"), member
		} else {
			w, _ = zlib.NewWriterLevel(&out, level)
		}
		_, _ = w.Write(content)
		_ = w.Close()
		plain = append(plain, content...)
	}
	return plain, out.Bytes()
}

func TestAReaderAgreesWithTheLibraries(t *testing.T) {
	var reader Reader
	for seed := range uint64(120) {
		random, isGzip := rand.New(rand.NewPCG(seed, 0)), seed%2 == 0
		plain, file := compressed(random, isGzip)
		ours := func(file []byte) ([]byte, error) {
			reader.Reset(ragged{bytes.NewReader(file), random}, isGzip)
			return io.ReadAll(ragged{&reader, random})
		}
		theirs := func(file []byte) (_ []byte, err error) {
			var r io.Reader
			if isGzip {
				r, err = gzip.NewReader(bytes.NewReader(file))
			} else {
				r, err = zlib.NewReader(bytes.NewReader(file))
			}
			if err != nil {
				return nil, err
			}
			return io.ReadAll(r)
		}
		got, err := ours(file)
		require.NoError(t, err, seed)
		require.True(t, bytes.Equal(plain, got), seed)

		_, err = ours(append(bytes.Clone(file), 0))
		require.Error(t, err, seed)

		// A cut loses at most one symbol more than it must, and invents nothing.
		cut := file[:len(file)-1-random.IntN(min(len(file)-1, 1<<random.IntN(20)))]
		want, wantErr := theirs(cut)
		got, err = ours(cut)
		require.Equal(t, wantErr, err, seed)
		require.True(t, bytes.HasPrefix(plain, got), seed)
		require.GreaterOrEqual(t, len(got), len(want)-1, seed)

		file[random.IntN(len(file))] ^= 1 << random.IntN(8)
		_, wantErr = theirs(file)
		_, err = ours(file)
		require.Equal(t, wantErr == nil, err == nil, "%d: %v, %v", seed, wantErr, err)
	}
}
