package entrypoints

import (
	"bytes"
	"context"
	"sync"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/files/handles"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Stored reports whether the manifest lists a file of entry points for a shard.
func Stored(s *shard.Shard) bool { return s.Entry != nil && s.Entry.EntryPointsChecksum != "" }

// Path returns where a shard's file of entry points lies.
func Path(s *shard.Shard) string {
	return address.Join(address.Dir(s.Path), setfile.EntryPointsFile(address.Base(s.Path)))
}

// Load returns a shard's file of entry points, which is nil if it cannot be had.
func Load(ctx context.Context, s *shard.Shard) Loaded {
	if !Stored(s) {
		return nil
	}
	file, err := fileio.AppendFile(ctx, s.Store(), nil, Path(s))
	if err != nil {
		return nil
	}
	return file
}

// Loaded is a whole file of entry points.
type Loaded []byte

// Cursor reads stored entry points on one goroutine. The zero value is ready. A result is valid until the next call.
type Cursor struct {
	files    handles.Held
	loaded   bytes.Reader
	points   []byte
	fetching sync.WaitGroup
}

// In returns the points of record n of a loaded file.
func (c *Cursor) In(file Loaded, n int64) []byte {
	if file == nil {
		return nil
	}
	c.loaded.Reset(file)
	c.points = read(c.points, &c.loaded, n, len(file))
	return c.points
}

// At returns the points of record n, whose payload has size bytes. A request for each record of a remote
// shard would cost more than it saves, so that file is fetched into memory, and gives no points until it is there.
func (c *Cursor) At(ctx context.Context, s *shard.Shard, n int64, size int, memory *Memory) []byte {
	if address.IsURL(s.Path) {
		expected := s.Size / 50
		file, first := memory.claim(s.Path, expected)
		if first {
			c.fetch(ctx, s, expected, memory)
		}
		return c.In(file, n)
	}
	file, err := c.files.Get(ctx, localFile{s})
	if err != nil {
		return nil
	}
	c.points = read(c.points, file, n, size)
	return c.points
}

func (c *Cursor) fetch(ctx context.Context, s *shard.Shard, claimed int64, into *Memory) {
	c.fetching.Go(func() {
		file := Load(ctx, s)
		into.settle(s.Path, claimed, file, ctx.Err() != nil)
	})
}

// Close closes all files, and waits for those that are being fetched. The Cursor can be used again.
func (c *Cursor) Close() {
	c.files.Close()
	c.fetching.Wait()
}

type localFile struct{ shard *shard.Shard }

func (f localFile) Open(ctx context.Context) (store.File, error) {
	return f.shard.Store().Open(ctx, Path(f.shard))
}
