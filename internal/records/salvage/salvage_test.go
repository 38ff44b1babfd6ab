package salvage

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/record"
)

func salvage(t require.TestingT, file []byte) (kept [][]byte, losses []Loss) {
	s := File{Content: bytes.NewReader(file), Size: int64(len(file))}
	compression, err := s.Compression(record.None)
	require.NoError(t, err)
	keep := func(payload []byte) error { kept = append(kept, append([]byte{}, payload...)); return nil }
	require.NoError(t, s.Run(compression, keep, func(loss Loss) { losses = append(losses, loss) }))
	return kept, losses
}

// numbers returns the place of each kept payload among those written. They must be in order.
func numbers(t require.TestingT, kept, written [][]byte) (places []int) {
	next := 0
	for _, payload := range kept {
		ahead := slices.IndexFunc(written[next:], func(p []byte) bool { return bytes.Equal(p, payload) })
		require.GreaterOrEqual(t, ahead, 0, "a record was made up, repeated or moved")
		places, next = append(places, next+ahead), next+ahead+1
	}
	return places
}

var compressions = []record.Compression{record.None, record.Gzip, record.Zlib, record.Snappy}

// noise returns payloads that compress to about half.
func noise(sizes ...int) (payloads [][]byte) {
	for i, size := range sizes {
		payloads = append(payloads, garbage(size, byte(100+i)))
		for at := range size {
			payloads[i][at] %= 16
		}
	}
	return payloads
}

func garbage(size int, seed byte) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// splice draws damage: some bytes give way to others, or to none.
func splice(t *rapid.T, file []byte) (damaged []byte, from, to int) {
	from = int(rand.NewPCG(rapid.Uint64().Draw(t, "place"), 0).Uint64() % uint64(len(file)))
	to = min(len(file), from+rapid.IntRange(0, 900).Draw(t, "removed"))
	added := garbage(rapid.IntRange(0, 900).Draw(t, "added"), 7)
	if rapid.Bool().Draw(t, "zeros") {
		clear(added)
	}
	return slices.Concat(file[:from], added, file[to:]), from, to
}

func TestSalvageKeepsEveryUntouchedPlainRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payloads := noise(rapid.SliceOfN(rapid.OneOf(rapid.IntRange(20, 300), rapid.Just(20000)), 1, 30).Draw(t, "sizes")...)
		file := fixture.Records(record.None, payloads...)
		damaged, from, to := splice(t, file)
		kept, losses := salvage(t, damaged)

		places, offset, accounted := numbers(t, kept, payloads), 0, 0
		for i, payload := range payloads {
			end := offset + len(payload) + frame.Overhead
			if end <= from || offset >= to {
				require.Contains(t, places, i)
			}
			if offset = end; slices.Contains(places, i) {
				accounted += len(payload) + frame.Overhead
			}
		}
		for _, loss := range losses {
			accounted += int(loss.End - loss.Start)
		}
		require.Equal(t, len(damaged), accounted, "each byte is kept or reported")
	})
}

func TestSalvageKeepsEveryUntouchedBlock(t *testing.T) {
	compressible, random := noise(slices.Repeat([]int{3000}, 90)...), slices.Collect(slices.Chunk(garbage(270000, 1), 300))
	for _, compression := range []record.Compression{record.Gzip, record.Snappy} {
		for _, payloads := range [][][]byte{compressible, random} {
			file, writer := fixture.Records(compression, payloads...), record.NewWriter(io.Discard, compression)
			for _, payload := range payloads {
				require.NoError(t, writer.Write(payload))
			}
			require.NoError(t, writer.Close())
			blocks := append(writer.Blocks(), record.Block{First: writer.Position(), FileOffset: writer.Size()})
			rapid.Check(t, func(t *rapid.T) {
				damaged, from, to := splice(t, file)
				kept, losses := salvage(t, damaged)
				places := numbers(t, kept, payloads)
				for i, next := range blocks[1:] {
					if next.FileOffset <= int64(from) || blocks[i].FileOffset >= int64(to) {
						at, _ := slices.BinarySearch(places, int(blocks[i].First.Record))
						end, _ := slices.BinarySearch(places, int(next.First.Record))
						require.EqualValues(t, next.First.Record-blocks[i].First.Record, end-at, "%s block %d", compression, i)
					}
				}
				require.True(t, len(kept) == len(payloads) || len(losses) > 0)
			})
		}
	}
}

func TestSalvageGoesOnInsideOneDeflateStream(t *testing.T) {
	testenv.Heavy(t)
	random := rand.New(rand.NewPCG(3, 4))
	payloads := slices.Collect(slices.Chunk(garbage(40*40000, 2), 40000))
	for _, payload := range payloads { // Skewed like a JPEG's bytes, and as free of repeats.
		for i := range payload {
			payload[i] &= byte(random.Uint32() | random.Uint32())
		}
	}
	plain := fixture.Records(record.None, payloads...)
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_, _ = writer.Write(plain)
	require.NoError(t, writer.Close())
	stream := fixture.Records(record.Zlib, payloads...)

	for _, file := range [][]byte{member.Bytes(), stream} {
		for from := 0; from < len(file)-70000; from += 149993 {
			damaged := slices.Clone(file)
			clear(damaged[from : from+70000])
			kept, losses := salvage(t, damaged)
			assert.GreaterOrEqual(t, len(numbers(t, kept, payloads)), 30, "zeros from %d", from)
			assert.NotEmpty(t, losses)
		}
	}
}

func TestSalvageOfACutKeepsAllBeforeIt(t *testing.T) {
	payloads := slices.Collect(slices.Chunk(garbage(20000, 3), 200))
	for _, compression := range compressions {
		file := fixture.Records(compression, payloads...)
		kept, losses := salvage(t, file[:len(file)/2+5])
		assert.InDelta(t, 50, len(numbers(t, kept, payloads)), 3, compression)
		assert.NotEmpty(t, losses)

		kept, losses = salvage(t, file)
		assert.Equal(t, payloads, kept)
		assert.Empty(t, losses)
	}
}

func TestSalvageFindsTheCompressionBehindDamagedFirstBytes(t *testing.T) {
	payloads := noise(300, 300, 300)
	for _, compression := range compressions {
		file := fixture.Records(compression, payloads...)
		file[0] ^= 0x40
		kept, losses := salvage(t, file)
		assert.Subset(t, kept, payloads[1:], compression)
		assert.NotEmpty(t, losses)
	}
}

func TestRecordsInsideADamagedPayloadAreNotKept(t *testing.T) {
	inner := fixture.Records(record.None, noise(30, 30, 30)...)
	file := fixture.Records(record.None, inner, []byte("next"))
	file[30]++
	kept, losses := salvage(t, file)
	assert.Equal(t, [][]byte{[]byte("next")}, kept)
	assert.Equal(t, []Loss{{End: int64(len(inner) + frame.Overhead), Err: frame.ErrPayloadChecksum}}, losses)
}

func TestAGapAsLongAsTheNextRecordDoesNotHideIt(t *testing.T) {
	payloads := noise(500, 20, 30)
	file := fixture.Records(record.None, payloads...)
	kept, _ := salvage(t, slices.Delete(file, 100, 100+20+frame.Overhead))
	assert.Equal(t, payloads[1:], kept)
}

// Checking each false header's payload anew would go through 400 GB.
func TestFalseHeadersHideNoRecordAndCostLittle(t *testing.T) {
	payloads := noise(slices.Repeat([]int{50000}, 90)...)
	sound := fixture.Records(record.None, payloads...)
	kept, losses := salvage(t, slices.Concat(bytes.Repeat(frame.AppendHeader(nil, 4_000_001), 100_000), sound))
	assert.True(t, slices.EqualFunc(payloads, kept, bytes.Equal))
	assert.Equal(t, []Loss{{End: 1_200_000, Err: frame.ErrPayloadChecksum}}, losses)
}

func TestRangeCRC(t *testing.T) {
	var ranges rangeCRC
	data := garbage(100000, 4)
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, 50000).Draw(t, "from")
		to := len(data) - rapid.IntRange(0, 50000).Draw(t, "short")
		require.Equal(t, crc32.Checksum(data[from:to], frame.Castagnoli), ranges.of(data, from, to))
	})
}

type failingFile struct{ io.ReaderAt }

var errDisk = errors.New("input/output error")

func (f failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 0 {
		return 0, errDisk
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestSalvageCallsNoFailureALoss(t *testing.T) {
	for _, compression := range compressions {
		file := fixture.Records(compression, garbage(400000, 5))
		s := File{Content: bytes.NewReader(file), Size: int64(len(file))}
		assert.ErrorIs(t, s.Run(compression, func([]byte) error { return errDisk }, func(Loss) {}), errDisk)
		s.Content = failingFile{s.Content}
		assert.ErrorIs(t, s.Run(compression, func([]byte) error { return nil }, func(Loss) {}), errDisk)
	}
}

func FuzzSalvage(f *testing.F) {
	for _, compression := range compressions {
		file := fixture.Records(compression, noise(30, 0, 200)...)
		f.Add(file)
		f.Add(slices.Concat(file[:len(file)/2], file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var read [][]byte
		reader := record.NewReader(bytes.NewReader(file), record.ReaderOptions{})
		payload, err := reader.Next()
		for ; err == nil; payload, err = reader.Next() {
			read = append(read, append([]byte{}, payload...))
		}
		kept, losses := salvage(t, file)
		if errors.Is(err, io.EOF) {
			require.Equal(t, read, kept)
		}
		require.GreaterOrEqual(t, len(kept), len(read))
		for _, loss := range losses {
			require.Less(t, loss.Start, loss.End)
		}
	})
}
