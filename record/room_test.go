package record_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/record"
)

func TestRoomChangesOnlyWhereLargePayloadsLie(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var file bytes.Buffer
		writer := record.NewWriter(&file, []record.Compression{record.None, record.Snappy}[seed%2])
		for i := range 8 {
			payload := make([]byte, []int{70_000, 0, 100, 32<<10 - 1, 32 << 10, 300_000}[min(i, 1)*random.IntN(6)])
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(payload)
			require.NoError(t, writer.Write(payload))
		}
		require.NoError(t, writer.Close())
		stream := file.Bytes()
		if at := 80_000 + random.IntN(len(stream)); at < len(stream) && seed%3 == 0 {
			stream[at]++
		} else if seed%3 == 1 {
			stream = stream[:len(stream)-random.IntN(6)]
		}

		var room []byte
		plain := record.NewReader(bytes.NewReader(stream), record.ReaderOptions{})
		direct := record.NewReader(iotest.DataErrReader(bytes.NewReader(stream)), record.ReaderOptions{Room: func(size int) ([]byte, error) {
			room = make([]byte, size)
			return room, nil
		}})
		for more := true; more; {
			want, wantErr := plain.Next()
			got, err := direct.Next()
			require.True(t, bytes.Equal(want, got), seed)
			require.Equal(t, wantErr, err, seed)
			if err == nil && direct.Position().Record == 1 {
				require.Same(t, &room[0], &got[0])
			}
			more = err == nil || err != io.EOF && plain.Recover() && direct.Recover() //nolint:errorlint // Next returns it bare.
		}
		require.Equal(t, plain.Checksum(), direct.Checksum())
	}
}
