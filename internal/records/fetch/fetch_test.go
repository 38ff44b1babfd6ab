package fetch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// counting is a source of the numbers from one up to another, which then fails with err.
type counting struct {
	from, to int
	err      error
	read     *atomic.Int64
}

func (c counting) Walk(_ context.Context, visit func(fetch.Record) error) error {
	for n := c.from; n < c.to; n++ {
		c.read.Add(1)
		if err := visit(fetch.Record{Payload: []byte(strconv.Itoa(n))}); err != nil {
			return err
		}
	}
	return c.err
}

func counted(read *atomic.Int64, sizes ...int) (sources []counting) {
	from := 0
	for _, size := range sizes {
		sources, from = append(sources, counting{from: from, to: from + size, read: read}), from+size
	}
	return sources
}

func TestRecordsComeInOrderAndAnErrorInItsPlace(t *testing.T) {
	broken := errors.New("broken")
	for _, workers := range []int{1, 2, 64} {
		sources := counted(new(atomic.Int64), 5000, 0, 1, 1024, 3000, 9000)
		sources[4].err = broken
		var want, streamed, worked []string
		for n := range sources[4].to {
			want = append(want, strconv.Itoa(n))
		}

		stream := new(fetch.Fetcher).Stream(t.Context(), workers, workers, fetch.Of(sources...))
		var r fetch.Record
		err := stream.Next(&r)
		for ; err == nil; err = stream.Next(&r) {
			streamed = append(streamed, string(r.Payload))
		}
		stream.Close()
		assert.ErrorIs(t, err, broken)
		assert.Equal(t, want, streamed)

		err = fetch.Parallel[[]string]{
			Workers: workers,
			Work: func(run *fetch.Run) (texts []string) {
				for _, r := range run.Records {
					texts = append(texts, string(r.Payload))
				}
				return texts
			},
			Consume: func(texts []string) error { worked = append(worked, texts...); return nil },
		}.Run(t.Context(), fetch.Of(sources...))
		assert.ErrorIs(t, err, broken)
		assert.Equal(t, want, worked)
	}
}

// synctest also fails the test if a goroutine outlives it.
func TestReadAheadIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read atomic.Int64
		stream := new(fetch.Fetcher).Stream(t.Context(), 4, 4, fetch.Of(counted(&read, slices.Repeat([]int{100_000}, 50)...)...))
		require.NoError(t, stream.Next(new(fetch.Record)))
		synctest.Wait()
		assert.EqualValues(t, 5*1024, read.Load())
		stream.Close()
	})
}

func TestLaterSourcesAreReadWhileTheFirstIsConsumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read atomic.Int64
		enough := errors.New("enough")
		err := fetch.Parallel[int]{
			Workers: 4, Ahead: 100,
			Work:    func(*fetch.Run) int { return 0 },
			Consume: func(int) error { synctest.Wait(); return enough },
		}.Run(t.Context(), fetch.Of(counted(&read, 10_000, 10_000, 10_000)...))
		assert.ErrorIs(t, err, enough)
		assert.EqualValues(t, 30_000, read.Load())
	})
}

func TestSpansAndPicksOfAShard(t *testing.T) {
	var payloads [][]byte
	for n := range 3000 {
		payloads = append(payloads, fmt.Appendf(nil, "%04d", n))
	}
	walk := func(source fetch.Source) (got []string, err error) {
		err = source.Walk(t.Context(), func(r fetch.Record) error {
			got = append(got, fmt.Sprintf("%d:%s", r.Place.Record, r.Payload))
			return nil
		})
		return got, err
	}
	for _, compression := range []record.Compression{record.None, record.Zlib} {
		content := fixture.Records(compression, payloads...)
		if compression == record.None {
			content[7*(4+frame.Overhead)+12]++
		}
		set, err := shard.Open(t.Context(), fixture.Files{"a.tfrecord": content}.Write(t), shard.Options{})
		require.NoError(t, err)
		only := set.Shards[0]

		got, err := walk(fetch.Picks{Shard: only, Numbers: []int64{1, 2, 2500, 2999}})
		require.NoError(t, err)
		assert.Equal(t, []string{"1:0001", "2:0002", "2500:2500", "2999:2999"}, got)
		_, err = walk(fetch.Picks{Shard: only, Numbers: []int64{3000}})
		assert.ErrorContains(t, err, "and it has 3000")
		assert.NotErrorIs(t, err, io.EOF)

		if compression == record.None {
			_, err = walk(fetch.Span{Shard: only, From: 6, To: 9})
			assert.ErrorIs(t, err, frame.ErrPayloadChecksum)
			got, err = walk(fetch.Span{Shard: only, From: 6, To: 9, Tolerant: true})
			require.NoError(t, err)
			assert.Equal(t, []string{"6:0006", "7:", "8:0008"}, got)
		}
	}
}
