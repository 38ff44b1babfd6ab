package object_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

const latency = 50 * time.Millisecond

var large = sync.OnceValue(func() []byte { return bytes.Repeat(noise(1<<20+7, 1), 24) })

func openOne(t *testing.T, c *client, content []byte) store.File {
	c.bucket = newBucket()
	c.put("file", content)
	files := c.store()
	info, err := files.Stat(t.Context(), "s3://b/file")
	require.NoError(t, err)
	file, err := store.Reopen(t.Context(), files, "s3://b/file", store.StampOf(info))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	return file
}

// readAsTold makes reads of many sizes, in runs, with gaps and jumps, under true and false hints.
func readAsTold(t *testing.T, file store.File, content []byte, random *rand.Rand, hints bool) {
	buffer, offset, size := make([]byte, 2<<20), int64(0), int64(len(content))
	for range 40 {
		switch random.IntN(8) {
		case 0:
			offset = random.Int64N(size + 10)
		case 1:
			offset = max(offset+random.Int64N(2<<20)-100_000, 0)
		case 2:
			if hints {
				fileio.Expect(t.Context(), file, offset, offset+random.Int64N(size+1))
			}
		}
		p := buffer[:random.IntN(1<<random.IntN(22))]
		n, err := file.ReadAt(p, offset)
		want := content[min(offset, size):min(offset+int64(len(p)), size)]
		assert.True(t, bytes.Equal(want, p[:n]), "%d bytes at %d", len(p), offset)
		assert.Equal(t, map[bool]error{true: io.EOF}[n < len(p)], err)
		offset += int64(n)
	}
}

func TestReadsInAnyOrderGiveTheContent(t *testing.T) {
	sizes := []int{0, 1, 64 << 10, 1 << 20, 1<<20 + 1, 3 << 20, 20 << 20}
	for seed := range uint64(2 * len(sizes)) {
		synctest.Test(t, func(t *testing.T) {
			content := large()[:sizes[seed/2]%len(large())]
			c := &client{latency: latency, body: func(_ context.Context, part []byte) io.Reader {
				return cutAfter(part, min(len(part), 50_000+len(part)/2))
			}}
			file := openOne(t, c, content)
			if seed%2 == 0 {
				opened, err := c.store().Open(t.Context(), "s3://b/file")
				require.NoError(t, err)
				defer opened.Close()
				file = opened
			}
			readAsTold(t, file, content, rand.New(rand.NewPCG(seed, 0)), true)
			var readers sync.WaitGroup
			for i := range uint64(6) {
				readers.Go(func() { readAsTold(t, file, content, rand.New(rand.NewPCG(seed, i)), false) })
			}
			readers.Wait()
		})
	}
}

func TestReadsInOrderRunAhead(t *testing.T) {
	for _, hinted := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			c := &client{latency: latency}
			file, size := openOne(t, c, large()), len(large())
			if hinted {
				fileio.Expect(t.Context(), file, 0, int64(size))
			}
			start := time.Now()
			_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, io.NewSectionReader(file, 0, int64(size)), make([]byte, 100_000))
			require.NoError(t, err)
			assert.LessOrEqual(t, time.Since(start), map[bool]time.Duration{true: 3, false: 6}[hinted]*latency)
			assert.Equal(t, size, c.bytes)
			assert.Less(t, c.reads, 25)
		})
	}
}

func TestAnExpectedRangeIsOneExactRequest(t *testing.T) {
	c := new(client)
	file := openOne(t, c, large())
	fileio.Expect(t.Context(), file, 5000, 115_000)
	require.NoError(t, iotest.TestReader(io.LimitReader(io.NewSectionReader(file, 5000, 110_000), 110_000), large()[5000:115_000]))
	assert.Equal(t, []int{1, 110_000}, []int{c.reads, c.bytes})
}

type silent struct{ context.Context }

func (s silent) Read([]byte) (int, error) { <-s.Done(); return 0, s.Err() }

func TestRetriesAreBounded(t *testing.T) {
	for want, body := range map[string]func(context.Context, []byte) io.Reader{
		"EOF":                    func(_ context.Context, part []byte) io.Reader { return cutAfter(part, 0) },
		"the server fell silent": func(ctx context.Context, _ []byte) io.Reader { return silent{ctx} },
	} {
		synctest.Test(t, func(t *testing.T) {
			c := &client{body: body}
			_, err := openOne(t, c, noise(100, 1)).ReadAt(make([]byte, 10), 0)
			require.EqualError(t, err, "read s3://b/file: the connection broke: "+want+" (tried 8 times)")
			assert.ErrorIs(t, err, store.ErrUnavailable)
			assert.NotErrorIs(t, err, io.EOF)
			assert.Equal(t, 8, c.reads)
		})
	}
}

func TestAChangeMidReadIsAnError(t *testing.T) {
	for name, change := range map[string]func(*bucket){
		"replaced":  func(b *bucket) { b.put("file", noise(1000, 2)) },
		"shortened": func(b *bucket) { b.put("file", noise(10, 1)) },
		"removed":   func(b *bucket) { delete(b.objects, "file") },
	} {
		synctest.Test(t, func(t *testing.T) {
			c := new(client)
			c.body = func(_ context.Context, part []byte) io.Reader { change(c.bucket); return cutAfter(part, 500) }
			_, err := openOne(t, c, noise(1000, 1)).ReadAt(make([]byte, 1000), 0)
			assert.ErrorIs(t, err, store.ErrChanged, name)

			c.put("file", noise(1000, 1))
			_, err = c.store().Open(t.Context(), "s3://b/file")
			assert.ErrorIs(t, err, store.ErrChanged, name)
		})
	}
}
