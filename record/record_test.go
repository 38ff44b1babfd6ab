package record

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/problem"
)

var compressions = []Compression{None, Gzip, Zlib, Snappy}

func write(t require.TestingT, compression Compression, payloads ...[]byte) ([]byte, *Writer) {
	var file bytes.Buffer
	writer := NewWriter(&file, compression)
	for _, payload := range payloads {
		require.NoError(t, writer.Write(payload))
	}
	require.NoError(t, writer.Close())
	return file.Bytes(), writer
}

func readAll(reader *Reader) (payloads [][]byte, err error) {
	for {
		payload, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return payloads, nil
		} else if err != nil {
			return payloads, err
		}
		payloads = append(payloads, append([]byte{}, payload...))
	}
}

func open(file []byte) *Reader { return NewReader(bytes.NewReader(file), ReaderOptions{}) }

// drain calls step until it fails, and returns nil for a clean end.
func drain(step func() error) (err error) {
	for err == nil {
		err = step()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// noise returns payloads that compress to about half.
func noise(sizes ...int) (payloads [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range sizes {
		payload := make([]byte, size)
		for i := range payload {
			payload[i] = byte(random.IntN(16))
		}
		payloads = append(payloads, payload)
	}
	return payloads
}

func TestFramingMatchesTensorFlowsBytes(t *testing.T) {
	file, _ := write(t, None, []byte("hello"), nil)
	assert.Equal(t, "0500000000000000eab2043e68656c6c6fbb1f1c19"+"000000000000000029039807d8ea82a2", hex.EncodeToString(file))
}

func TestRoundTrip(t *testing.T) {
	// A length of 35,615 starts like gzip, and one of 376 like zlib.
	size := rapid.OneOf(rapid.IntRange(0, 300), rapid.SampledFrom([]int{376, 35615, 0x088b1f, blockSize, windowSize - frame.Overhead}))
	rapid.Check(t, func(t *rapid.T) {
		compression := rapid.SampledFrom(compressions).Draw(t, "compression")
		payloads := noise(rapid.SliceOfN(size, 1, 5).Draw(t, "sizes")...)
		file, writer := write(t, compression, payloads...)
		require.EqualValues(t, len(file), writer.Size())

		reader := NewReader(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(file))), ReaderOptions{})
		got, err := readAll(reader)
		require.NoError(t, err)
		require.True(t, slices.EqualFunc(payloads, got, bytes.Equal))
		require.Equal(t, compression, reader.Compression())
		require.Equal(t, writer.Checksum(), reader.Checksum())

		checker, skipper := open(file), open(file)
		require.NoError(t, drain(checker.Check))
		require.Equal(t, writer.Checksum(), checker.Checksum())
		require.NoError(t, drain(skipper.Skip))
		require.Equal(t, writer.Position(), skipper.Position())
	})
}

func TestNoRecords(t *testing.T) {
	for _, compression := range compressions {
		file, _ := write(t, compression)
		got, err := readAll(open(file))
		assert.NoError(t, err, compression)
		assert.Empty(t, got)
	}
}

func TestACutIsDamageUnlessBetweenPlainRecords(t *testing.T) {
	for _, compression := range compressions {
		file, _ := write(t, compression, noise(40, 0, 4200)...)
		for length := 1; length < len(file); length++ {
			if length > 100 && length < len(file)-20 && length%97 != 0 {
				continue
			}
			want := frame.ErrTruncated
			if compression == None && (length == 56 || length == 72) {
				want = nil
			}
			_, err := readAll(open(file[:length]))
			require.ErrorIs(t, err, want, "%s cut at %d", compression, length)
			require.ErrorIs(t, drain(open(file[:length]).Check), want)
			require.ErrorIs(t, drain(open(file[:length]).Skip), want)
		}
	}
}

func TestCutInsideALaterBlockIsDamage(t *testing.T) {
	for _, compression := range []Compression{Gzip, Snappy} {
		file, writer := write(t, compression, noise(blockSize, 30)...)
		for length := int(writer.Blocks()[1].FileOffset) + 1; length < len(file); length++ {
			require.ErrorIs(t, drain(open(file[:length]).Check), frame.ErrTruncated, "%s cut at %d", compression, length)
		}
	}
}

func TestEveryFlippedBitIsReportedOrHarmless(t *testing.T) {
	payloads := noise(20, 0, 50)
	for _, compression := range compressions {
		file, _ := write(t, compression, payloads...)
		for bit := range 8 * len(file) {
			file[bit/8] ^= 1 << (bit % 8)
			if got, err := readAll(open(file)); err == nil {
				require.NotEqual(t, None, compression)
				require.Equal(t, payloads, got, "%s bit %d", compression, bit)
			}
			file[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func TestErrorNamesThePlaceAndSticks(t *testing.T) {
	file, _ := write(t, None, noise(2000, 10, 7)...)
	file[2030]++
	reader := open(file)
	_, err := readAll(reader)
	assert.Equal(t, &problem.Error{Record: 1, Offset: 2016, Err: frame.ErrPayloadChecksum}, err)
	assert.EqualError(t, reader.Check(), "record 1 at byte 2,016: payload checksum mismatch")

	require.True(t, reader.Recover())
	last, err := reader.Next()
	require.NoError(t, err)
	assert.Len(t, last, 7)
	assert.Equal(t, Position{Record: 3, Offset: int64(len(file))}, reader.Position())
}

func TestTrailingDataIsNeverDropped(t *testing.T) {
	for _, compression := range compressions {
		file, _ := write(t, compression, []byte("one"))
		_, err := readAll(open(append(slices.Clone(file), "trailing junk"...)))
		assert.Error(t, err, compression)

		got, err := readAll(open(slices.Concat(file, file)))
		if compression == Zlib {
			assert.ErrorIs(t, err, frame.ErrCompression)
		} else {
			assert.NoError(t, err)
			assert.Len(t, got, 2)
		}
	}
}

func TestFailedReadIsNotCalledDamage(t *testing.T) {
	broken := errors.New("input/output error")
	for _, compression := range compressions {
		file, _ := write(t, compression, noise(20000)...)
		source := io.MultiReader(bytes.NewReader(file[:len(file)/2]), iotest.ErrReader(broken))
		_, err := readAll(NewReader(source, ReaderOptions{}))
		assert.EqualError(t, err, "record 0 at byte 0: input/output error", compression)
		assert.False(t, frame.IsDamage(err))
	}
}

func TestBlocksReadAloneAndTheirChecksumsAddUp(t *testing.T) {
	payloads := noise(40000, 40000, 300000, 5, 70000, 9)
	for _, compression := range []Compression{Gzip, Snappy} {
		file, writer := write(t, compression, payloads...)
		require.Len(t, writer.Blocks(), 4)
		var sum uint64
		for _, block := range slices.Backward(writer.Blocks()) {
			reader := NewReader(bytes.NewReader(file[block.FileOffset:]), ReaderOptions{Start: block.First})
			got, err := readAll(reader)
			require.NoError(t, err)
			require.Equal(t, payloads[block.First.Record], got[0])
			sum += reader.Checksum()
			file = file[:block.FileOffset]
		}
		assert.Equal(t, writer.Checksum(), sum)
	}
}

func TestChecksumDependsOnOrder(t *testing.T) {
	_, forward := write(t, None, []byte("a"), []byte("b"))
	_, backward := write(t, None, []byte("b"), []byte("a"))
	assert.NotEqual(t, forward.Checksum(), backward.Checksum())
}

func TestSnappyBlockLargerThanTensorFlowReads(t *testing.T) {
	payloads := noise(600000, 3)
	plain, _ := write(t, None, payloads...)
	block := s2.EncodeSnappy(nil, plain)
	got, err := readAll(open(append(binary.BigEndian.AppendUint32(nil, uint32(len(block))), block...)))
	require.NoError(t, err)
	assert.True(t, slices.EqualFunc(payloads, got, bytes.Equal))
}

func TestClaimedLengthIsNeverAllocated(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := open(frame.AppendHeader(nil, frame.DefaultMaxSize)).Next()
	assert.ErrorIs(t, err, frame.ErrTruncated)
	_, err = open(frame.AppendHeader(nil, frame.DefaultMaxSize+1)).Next()
	assert.ErrorIs(t, err, frame.ErrTooLarge)
	_, err = open(append(binary.AppendUvarint([]byte{0x10, 0, 0, 0}, 1<<29), make([]byte, 20)...)).Next()
	assert.ErrorIs(t, err, frame.ErrTruncated)
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))
}

func TestNoAllocationARecord(t *testing.T) {
	payloads := noise(slices.Repeat([]int{100}, 5000)...)
	for _, compression := range compressions {
		file, _ := write(t, compression, payloads...)
		reader, writer := open(file), NewWriter(io.Discard, compression)
		assert.Zero(t, testing.AllocsPerRun(len(payloads)-1, func() {
			payload, err := reader.Next()
			if err != nil || writer.Write(payload) != nil {
				t.Fail()
			}
		}), compression)
	}
}

func FuzzReader(f *testing.F) {
	for _, compression := range compressions {
		file, _ := write(f, compression, noise(30, 0, 200)...)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		reader, checker := open(file), open(file)
		_, err := readAll(reader)
		require.Equal(t, err == nil, drain(checker.Check) == nil)
		require.Equal(t, reader.Checksum(), checker.Checksum())
	})
}

func TestSearchStopsAtAHeaderOrItsLimit(t *testing.T) {
	sound, _ := write(t, None, nil, []byte("second"))
	for _, before := range [][]byte{bytes.Repeat([]byte{6}, windowSize-5), make([]byte, 1001)} {
		reader, at := NewReader(bytes.NewReader(slices.Concat(before, sound)), ReaderOptions{Plain: true}), int64(len(before))
		require.True(t, frame.CanSearch(reader.Check()))
		for _, limit := range []int64{7, at, at + 1} {
			found, err := reader.Search(limit)
			require.NoError(t, err)
			assert.Equal(t, limit > at, found)
			assert.Equal(t, min(limit, at), reader.Position().Offset)
		}
		got, err := readAll(reader)
		require.NoError(t, err)
		assert.Len(t, got, 2)
	}
}
