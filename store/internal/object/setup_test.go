package object_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing/iotest"
	"time"

	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store/internal/object"
)

// bucket is an object.Bucket in memory. As in S3, a version is a hash of the content.
type bucket struct {
	mutex   sync.Mutex
	objects map[string][]byte
}

func newBucket() *bucket { return &bucket{objects: map[string][]byte{}} }

func (b *bucket) put(key string, content []byte) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.objects[key] = content
}

func (b *bucket) clone() *bucket {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return &bucket{objects: maps.Clone(b.objects)}
}

func (b *bucket) info(key string) object.Info {
	content := b.objects[key]
	return object.Info{Key: key, Bytes: int64(len(content)), Version: fmt.Sprint(crc32.ChecksumIEEE(content[:min(len(content), 4096)]))}
}

// client is one process's way to a bucket. It counts, delays and fails requests.
type client struct {
	*bucket
	latency time.Duration
	// fail is asked before a request arrives, and again before its answer does.
	fail func(request string, arrived bool) error
	// body may change the body of an answer.
	body    func(ctx context.Context, content []byte) io.Reader
	maxCopy int64

	counting                          sync.Mutex
	reads, bytes, waiting, mostAtOnce int
}

var (
	errMissing = &network.Refusal{Status: http.StatusNotFound}
	errDown    = errors.New("the network is down")
)

func (c *client) store() *object.Store {
	return object.New(object.Options{}, func(context.Context, string, string) (object.Bucket, error) { return c, nil })
}

func (c *client) count(change func()) {
	c.counting.Lock()
	defer c.counting.Unlock()
	change()
}

func (c *client) do(ctx context.Context, request string, work func() error) error {
	c.count(func() { c.waiting++; c.mostAtOnce = max(c.mostAtOnce, c.waiting) })
	defer c.count(func() { c.waiting-- })
	if c.latency > 0 { // In a bubble, selecting on a timer that is already due can crash the race detector.
		select {
		case <-time.After(c.latency):
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if c.fail != nil {
		if err := c.fail(request, false); err != nil {
			return err
		}
	}
	c.mutex.Lock()
	err := work()
	if c.mutex.Unlock(); c.fail != nil && err == nil {
		return c.fail(request, true)
	}
	return err
}

func (c *client) with(ctx context.Context, verb, key string, work func(content []byte) error) error {
	return c.do(ctx, verb+" "+key, func() error {
		if content, ok := c.objects[key]; ok {
			return work(content)
		}
		return errMissing
	})
}

func (c *client) Stat(ctx context.Context, key string) (info object.Info, err error) {
	err = c.with(ctx, "stat", key, func([]byte) error { info = c.info(key); return nil })
	return info, err
}

func (c *client) Read(ctx context.Context, key string, offset, length int64) (_ io.ReadCloser, info object.Info, err error) {
	var part []byte
	err = c.with(ctx, "read", key, func(content []byte) error {
		if info = c.info(key); offset >= info.Bytes {
			return &network.Refusal{Status: http.StatusRequestedRangeNotSatisfiable}
		}
		part = content[offset:min(offset+length, info.Bytes)]
		return nil
	})
	c.count(func() { c.reads, c.bytes = c.reads+1, c.bytes+len(part) })
	if c.body != nil && err == nil {
		return io.NopCloser(c.body(ctx, part)), info, nil
	}
	return io.NopCloser(bytes.NewReader(part)), info, err
}

func cutAfter(content []byte, n int) io.Reader {
	return io.MultiReader(bytes.NewReader(content[:n]), iotest.ErrReader(io.EOF))
}

func (c *client) List(ctx context.Context, prefix string, _ int) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		entries := map[string]object.Info{}
		if err := c.do(ctx, "list "+prefix, func() error {
			for key := range c.objects {
				if rest, below := strings.CutPrefix(key, prefix); below {
					key = prefix + strings.SplitAfter(rest, "/")[0]
					entries[key] = c.info(key)
				}
			}
			return nil
		}); err != nil {
			yield(object.Info{}, err)
			return
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !yield(entries[key], nil) {
				return
			}
		}
	}
}

func (c *client) Write(ctx context.Context, key string, content io.Reader, only object.Condition) error {
	whole, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return c.do(ctx, "write "+key, func() error {
		switch _, exists := c.objects[key]; {
		case only.Version != "" && !exists:
			return errMissing
		case only.Missing && exists, only.Version != "" && only.Version != c.info(key).Version:
			return &network.Refusal{Status: http.StatusPreconditionFailed}
		}
		c.objects[key] = whole
		return nil
	})
}

func (c *client) Copy(ctx context.Context, to string, from object.Info) error {
	if c.maxCopy > 0 && from.Bytes > c.maxCopy {
		return errors.ErrUnsupported
	}
	return c.with(ctx, "copy", from.Key, func(content []byte) error { c.objects[to] = content; return nil })
}

func (c *client) Delete(ctx context.Context, key string) error {
	return c.with(ctx, "delete", key, func([]byte) error { delete(c.objects, key); return nil })
}

func noise(size int, seed byte) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}
