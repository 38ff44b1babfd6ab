package object

import (
	"context"
	"math/bits"
	"sync"
)

const (
	// A block is one request. Larger ones cost both ends less for each byte, but arrive later and hold more memory.
	minBlock, maxBlock = 64 << 10, 2 << 20
	// A run's window grows fourfold each time that its reader has to wait.
	firstWindow, maxWindow = 1 << 20, 64 << 20
	// maxAhead is shared evenly among the runs, since a shuffle buffer moves at the pace of its slowest shard.
	maxAhead = 128 << 20
	// maxGap is the longest step forward that is quicker to read through than to ask anew.
	maxGap = 1 << 20
)

// run is a sequence of forward reads in a file, with the blocks that were fetched ahead for it. Only one goroutine uses it at a time.
type run struct {
	file   *file
	ctx    context.Context
	cancel context.CancelFunc
	blocks []*block // In order, with no gaps.
	// direct takes the place of blocks where the run is short. Its reads take their bytes straight from one answer.
	direct *download

	began, position, limit int64
	window                 int64 // How far to fetch beyond a read. It is 0 until the reads prove to be in order.
}

func (f *file) newRun(ctx context.Context, offset, limit int64) *run {
	r := &run{file: f, began: offset, position: offset, limit: limit}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r
}

// frontier is the end of what has been requested.
func (r *run) frontier() int64 {
	if len(r.blocks) == 0 {
		return r.position
	}
	return r.blocks[len(r.blocks)-1].end()
}

func (r *run) continuesAt(offset int64) bool {
	start := r.position
	if len(r.blocks) > 0 {
		start = r.blocks[0].offset
	}
	return start <= offset && offset < r.limit && offset <= r.frontier()+maxGap
}

// read fills p, which lies within the file.
func (r *run) read(p []byte, offset int64) (n int, _ error) {
	end := offset + int64(len(p))
	short := r.window > 0 && r.limit-r.began <= firstWindow
	if len(r.blocks) == 0 && (short || end >= r.limit && len(p) <= maxBlock) {
		return r.readDirect(p, offset)
	}
	if r.window == 0 && offset-r.began >= maxGap/4 {
		r.window = firstWindow
	}
	for r.position, r.limit = offset, max(r.limit, end); r.position < end; {
		for len(r.blocks) > 0 && r.blocks[0].end() <= r.position {
			r.dropFirst()
		}
		r.request(end)
		first := r.blocks[0]
		select {
		case <-first.done:
		default:
			r.window = min(4*r.window, maxWindow)
			r.request(end)
			<-first.done
		}
		if first.err != nil {
			return n, first.err
		}
		copied := copy(p[n:], first.bytes[r.position-first.offset:])
		n, r.position = n+copied, r.position+int64(copied)
	}
	if r.position == r.limit && r.window > 0 {
		r.dropAll() // A file may stay open long after.
	}
	return n, nil
}

func (r *run) readDirect(p []byte, offset int64) (int, error) {
	if r.position = offset + int64(len(p)); r.direct == nil || r.position > r.limit {
		r.endDirect()
		r.limit = max(r.limit, r.position)
		r.direct = r.file.newDownload(r.ctx, offset, r.limit)
	}
	if err := skip(offset-r.direct.offset, r.direct.read); err != nil {
		return 0, err
	}
	n, err := r.direct.read(p)
	if r.position == r.limit {
		r.endDirect() // A file may stay open long after.
	}
	return n, err
}

func (r *run) endDirect() {
	if r.direct != nil {
		r.direct.finish()
		r.direct = nil
	}
}

// request starts the blocks that a read up to end needs, and those in the window behind it.
func (r *run) request(end int64) {
	store := r.file.store
	share := min(max(maxAhead/max(store.runs.Load(), 1), firstWindow), maxWindow)
	window := min(r.window, share)
	size := int64(1) << (bits.Len64(uint64(max(window/4, minBlock))) - 1)
	for from := r.frontier(); from < min(end+window, r.position+share, r.limit); from = r.frontier() {
		b := newBlock(from, min(max(size, end-from), maxBlock, r.limit-from))
		if r.blocks = append(r.blocks, b); len(r.blocks) == 1 {
			store.runs.Add(1)
		}
		go func() {
			defer close(b.done)
			d := r.file.newDownload(r.ctx, b.offset, b.end())
			defer d.close()
			_, b.err = d.read(b.bytes)
		}()
	}
}

func (r *run) dropFirst() {
	first := r.blocks[0]
	<-first.done
	first.recycle()
	if r.blocks = r.blocks[1:]; len(r.blocks) == 0 {
		r.file.store.runs.Add(-1)
	}
}

func (r *run) dropAll() {
	for len(r.blocks) > 0 {
		r.dropFirst()
	}
}

func (r *run) close() {
	r.endDirect()
	r.cancel()
	r.dropAll()
}

// block is a range of a file. Its bytes and err are set once done is closed.
type block struct {
	offset int64
	bytes  []byte
	err    error
	done   chan struct{}
}

// spareBlocks are kept by the logarithm of their capacity. New memory would cost more than the copy out of the socket.
var spareBlocks [bits.UintSize]sync.Pool

func newBlock(offset, size int64) *block {
	class := bits.Len64(uint64(size - 1))
	b, _ := spareBlocks[class].Get().(*block)
	if b == nil {
		b = &block{bytes: make([]byte, 1<<class)}
	}
	*b = block{offset: offset, bytes: b.bytes[:size], done: make(chan struct{})}
	return b
}

func (b *block) end() int64 { return b.offset + int64(len(b.bytes)) }

func (b *block) recycle() { spareBlocks[bits.Len(uint(cap(b.bytes)-1))].Put(b) }
