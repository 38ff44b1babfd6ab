package cache

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/problem"
)

// writeSize lets Linux keep a segment in huge pages, from which reading is a sixth faster.
const writeSize = 2 << 20

// partial is the segment being written.
type partial struct {
	path, finalPath string
	file            io.WriteCloser
	release         func()
	buffer          *bufio.Writer
	written, room   int64 // The bytes of values, and the bytes left of the reservation.
	rows            []byte
	table           map[Key]entry
}

// Put stores a value if there is room. Get finds it after the next Sync at the latest.
func (c *Cache) Put(ctx context.Context, key Key, value []byte) {
	e := entry{size: int64(len(value)), checksum: xxh3.Hash(value)}
	c.writeMutex.Lock()
	defer c.writeMutex.Unlock()
	if _, sealed := c.lookUp(key); sealed || c.writing != nil && c.writing.table[key] != (entry{}) {
		return
	}
	need := e.size + rowSize
	if c.writing != nil && c.writing.room < need {
		c.seal(ctx)
	}
	if c.writing == nil && !c.paused {
		c.begin(ctx, need+footerSize)
	}
	if w := c.writing; w != nil {
		e.offset = w.written
		w.written, w.room = w.written+e.size, w.room-need
		w.rows, w.table[key] = appendRow(w.rows, key, e), e
		if _, err := w.buffer.Write(value); err != nil {
			c.pause(ctx, err)
		}
	}
}

// begin reserves room by making a file whose name holds the size, and only then
// looks at the folder. So of two racing writers at least one sees the other.
func (c *Cache) begin(ctx context.Context, need int64) {
	const maxSegment = 64 << 20
	reserved := max(need, min(maxSegment, c.MaxSize/16))
	stem := c.folder.Join(fmt.Sprintf("%s%016x", c.namePrefix(), rand.Uint64()))
	w := &partial{
		path: fmt.Sprintf("%s.%d.partial", stem, reserved), finalPath: stem + ".segment",
		room: reserved - footerSize, table: map[Key]entry{},
	}
	var err error
	if w.release, err = c.folder.Hold(ctx, w.path); err != nil {
		c.pause(ctx, err)
		return
	}
	if w.file, err = c.Store.Create(ctx, w.path); err != nil {
		w.release()
	} else {
		c.writing, w.buffer = w, bufio.NewWriterSize(w.file, writeSize)
		err = c.makeRoom(ctx, c.leftByOthers)
	}
	if err != nil {
		c.pause(ctx, err)
	}
}

func (c *Cache) seal(ctx context.Context) {
	w := c.writing
	if w == nil {
		return
	}
	c.writing = nil
	defer w.release()
	_, _ = w.buffer.Write(appendFooter(w.rows)) // Flush reports the failure.
	if err := fileio.Promote(ctx, c.Store, w.finalPath, w.path, fileio.Finish(w.file, w.buffer.Flush())); err != nil {
		c.pause(ctx, err)
		return
	}
	c.add(&segment{store: c.Store, path: w.finalPath}, w.table)
}

// pause drops the partial segment and stops writing until the next Sync. It warns once.
func (c *Cache) pause(ctx context.Context, cause error) {
	if w := c.writing; w != nil {
		_ = w.file.Close()
		_ = c.Store.Remove(context.WithoutCancel(ctx), w.path)
		w.release()
	}
	c.writing, c.paused = nil, true
	if !c.warned && ctx.Err() == nil {
		c.warned = true
		c.Warn(problem.InFile(c.Folder, fmt.Errorf("%w; going on without caching more", cause)))
	}
}
