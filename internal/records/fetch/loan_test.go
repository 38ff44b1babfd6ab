package fetch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

func TestHugeRecordsTakeTurnsAndGiveTheirMemoryBack(t *testing.T) {
	const size, room = 17 << 20, 20 << 20
	memory, folder := budget.New(room), t.TempDir()
	fetch.LendFrom(t, memory)
	var want []string
	for i, compression := range []record.Compression{record.None, record.Snappy, record.None, record.None} {
		huge := bytes.Repeat([]byte{'a' + byte(i)}, size)
		file := fixture.Records(compression, []byte("x"), huge, huge, []byte("y"))
		want = append(want, "1 x", fmt.Sprint(size, " ", string(huge[0])), fmt.Sprint(size, " ", string(huge[0])), "1 y")
		if i == 2 {
			file[1000]++
			want[4*i+1] = "damaged"
		}
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".tfrecord")), file, 0o600))
	}
	set, err := shard.Open(t.Context(), folder, shard.Options{})
	require.NoError(t, err)
	spans := fetch.Whole(set.Shards...)
	for i := range spans {
		spans[i].Tolerant = true
	}

	var got []string
	var inUse atomic.Int64
	all := fetch.Parallel[[]string]{Workers: 8, Consume: func(some []string) error { got = append(got, some...); return nil }}
	all.Work = func(run *fetch.Run) (some []string) {
		for _, r := range run.Records {
			if r.Damage != nil {
				some = append(some, "damaged")
				continue
			}
			assert.Less(t, inUse.Add(int64(len(r.Payload))), int64(room))
			time.Sleep(10 * time.Millisecond) // Other readers would go on meanwhile.
			some = append(some, fmt.Sprint(bytes.Count(r.Payload, r.Payload[:1]), " ", string(r.Payload[0])))
			inUse.Add(-int64(len(r.Payload)))
		}
		return some
	}
	require.NoError(t, all.Run(t.Context(), fetch.Of(spans...)))
	assert.Equal(t, want, got)

	stop := errors.New("stop")
	all.Consume = func([]string) error { return stop }
	require.ErrorIs(t, all.Run(t.Context(), fetch.Of(spans...)), stop)
	require.NoError(t, fetch.Until(t.Context(), set.Shards[0], func(r fetch.Record) bool { return len(r.Payload) == size }))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	require.NoError(t, memory.Take(ctx, room))
}

func TestARecordOfOverAQuarterOfTheMemoryIsRefused(t *testing.T) {
	defer func(old func() int64) { budget.Limit = old }(budget.Limit)
	budget.Limit = func() int64 { return 32 << 20 }
	fetch.LendFrom(t, budget.New(4<<20))
	path := filepath.Join(t.TempDir(), "a.tfrecord")
	require.NoError(t, os.WriteFile(path, fixture.Records(record.None, make([]byte, 9<<20)), 0o600))
	set, err := shard.Open(t.Context(), path, shard.Options{})
	require.NoError(t, err)
	err = fetch.Whole(set.Shards...)[0].Walk(t.Context(), func(fetch.Record) error { return nil })
	assert.ErrorContains(t, err, "over a quarter")
	assert.Equal(t, problem.IO, problem.KindOf(err))
}
