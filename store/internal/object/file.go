package object

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/store"
)

const (
	// headSize is what Open fetches. It is all of most images and manifests.
	headSize = 1 << 20
	// maxRuns is how many sequences of reads a file tells apart.
	maxRuns = 4
)

// file is one version of an object. Reads that follow each other form a run, which fetches ahead.
type file struct {
	place
	store *Store
	ctx   context.Context
	info  Info
	head  *block // From Open, or nil.

	mutex sync.Mutex
	runs  []*run // Those that no read is using, the oldest first.
}

func (s *Store) newFile(ctx context.Context, p place, info Info) *file {
	return &file{place: p, store: s, ctx: ctx, info: info}
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, path string) (store.File, error) {
	p, err := s.locate(ctx, path)
	if err != nil {
		return nil, err
	} else if p.key == "" {
		return nil, p.fail("open", errors.New("it is a bucket, not a file"))
	}
	head := newBlock(0, headSize)
	n, info, err := p.readHead(ctx, s.options, head.bytes)
	if err != nil {
		head.recycle()
		return nil, p.fail("open", s.clarify(ctx, p, err))
	}
	f := s.newFile(ctx, p, info)
	f.head, head.bytes = head, head.bytes[:n]
	return f, nil
}

// Reopen is for store.Reopen. It makes no request.
func (s *Store) Reopen(ctx context.Context, path string, found store.Stamp) (store.File, error) {
	p, err := s.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	return s.newFile(ctx, p, Info{Key: p.key, Bytes: found.Size, Version: found.Version}), nil
}

func (f *file) newDownload(ctx context.Context, offset, end int64) *download {
	return &download{place: f.place, ctx: ctx, options: f.store.options, offset: offset, end: end, info: f.info, pinned: true}
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, f.fail("read", fs.ErrInvalid)
	}
	wanted := p[:min(int64(len(p)), max(f.info.Bytes-offset, 0))]
	if f.head != nil && offset < f.head.end() {
		n = copy(wanted, f.head.bytes[offset:])
	}
	if n < len(wanted) {
		r := f.take(offset + int64(n))
		read, err := r.read(wanted[n:], offset+int64(n))
		if n += read; err != nil {
			r.close()
			return n, f.fail("read", err)
		}
		f.put(r)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Expect is for fileio.Expect.
func (f *file) Expect(ctx context.Context, offset, end int64) {
	f.dropRuns()
	r := f.newRun(ctx, offset, min(end, f.info.Bytes))
	r.window = firstWindow
	f.put(r)
}

// take returns the run that a read at offset continues, or a new one.
func (f *file) take(offset int64) *run {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i, r := range slices.Backward(f.runs) {
		if r.continuesAt(offset) {
			f.runs = slices.Delete(f.runs, i, i+1)
			return r
		}
	}
	return f.newRun(f.ctx, offset, f.info.Bytes)
}

func (f *file) put(r *run) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.runs = append(f.runs, r); len(f.runs) > maxRuns {
		f.runs[0].close()
		f.runs = slices.Delete(f.runs, 0, 1)
	}
}

func (f *file) dropRuns() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, r := range f.runs {
		r.close()
	}
	f.runs = slices.Delete(f.runs, 0, len(f.runs))
}

// Close returns once every request has ended.
func (f *file) Close() error {
	if f.dropRuns(); f.head != nil {
		f.head.recycle()
		f.head = nil
	}
	return nil
}
