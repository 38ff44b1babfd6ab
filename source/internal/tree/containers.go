package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/handles"
	"github.com/tfshard/tfshard/internal/files/outfile"
	"github.com/tfshard/tfshard/store"
)

// Containers gives random access to files that hold many samples, within the limit on open files.
// What cannot be read in place, such as a compressed file, is unpacked into one temporary file.
// The zero value is ready, and it is safe for concurrent use.
type Containers struct {
	opened sync.Map // From a file's name to a function that opens it once.

	mutex   sync.Mutex
	closers []io.Closer
	spool   *outfile.Temp
	spooled int64
	copying sync.RWMutex // Locked while a copy of unknown length grows at the end of the spool.
}

// Access says how a container is going to be read.
type Access bool

const (
	// LargeReads leave a file in its bucket.
	LargeReads Access = false
	// SmallReads would cost a request each, so a file in a bucket is copied first.
	SmallReads Access = true
)

// Open returns a file's content, decompressed if its name says so. It is valid until Close.
func (c *Containers) Open(ctx context.Context, file Place, access Access) (*io.SectionReader, error) {
	return Once(ctx, &c.opened, file.Name, func() (*io.SectionReader, error) { return c.open(ctx, file, access) })
}

// Once calls load once for a key, and keeps the result in results. A failure that may pass is not kept.
func Once[K comparable, V any](ctx context.Context, results *sync.Map, key K, load func() (V, error)) (V, error) {
	for {
		once, found := results.Load(key)
		if !found {
			once, found = results.LoadOrStore(key, new(sync.OnceValues(load)))
		}
		value, err := (*once.(*func() (V, error)))()
		interrupted := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
		if interrupted || errors.Is(err, store.ErrUnavailable) {
			results.CompareAndDelete(key, once)
		}
		if !interrupted || !found || ctx.Err() != nil { // Otherwise it was another caller's context that ended.
			return value, err
		}
	}
}

func (c *Containers) open(ctx context.Context, file Place, access Access) (*io.SectionReader, error) {
	compressed := slices.Contains([]string{".gz", ".tgz", ".zst", ".tzst"}, strings.ToLower(path.Ext(file.Name)))
	if mounted, ok := file.Tree.(*Mounted); ok && !mounted.holds(file.Name) {
		file.Tree = mounted.Tree
	}
	if folder, ok := file.Tree.(Folder); ok && !compressed && (access == LargeReads || !address.IsURL(file.Path())) {
		return c.openInPlace(ctx, &reopener{files: folder.Store, path: file.Path()})
	}
	stream, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	if member, ok := stream.(readCloser); ok && !compressed && !address.IsURL(file.Path()) { // Of a tar, which stays open.
		return member.SectionReader, nil
	}
	buffered := Buffered(stream, file.Path())
	if head, _ := buffered.Peek(4); compressed && len(head) == 4 {
		if plain, err := decompress(head, buffered); err == nil {
			defer plain.Close()
			return c.copy(ctx, plain)
		} else if !errors.Is(err, errNoArchive) { // Browsers decompress files, and keep their names.
			return nil, err
		}
	}
	return c.copy(ctx, buffered)
}

// reopener opens a file, and later refuses one that has changed.
type reopener struct {
	files store.Store
	path  string
	stamp store.Stamp
}

func (r *reopener) Open(ctx context.Context) (store.File, error) {
	return store.Reopen(ctx, r.files, r.path, r.stamp)
}

func (c *Containers) openInPlace(ctx context.Context, opener *reopener) (*io.SectionReader, error) {
	info, err := opener.files.Stat(ctx, opener.path)
	if err != nil {
		return nil, err
	}
	opener.stamp = store.StampOf(info)
	file, err := handles.Open(context.WithoutCancel(ctx), opener) // It outlives this call.
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.closers = append(c.closers, file)
	return io.NewSectionReader(file, 0, info.Size()), nil
}

func (c *Containers) copy(ctx context.Context, from io.Reader) (*io.SectionReader, error) {
	c.copying.Lock()
	defer c.copying.Unlock()
	buffer, start, size := make([]byte, 128<<10), int64(0), int64(0)
	for ctx.Err() == nil {
		n, readErr := from.Read(buffer)
		offset, err := c.add(buffer[:n])
		if err != nil {
			return nil, err
		}
		if size == 0 {
			start = offset
		}
		if size += int64(n); errors.Is(readErr, io.EOF) {
			return io.NewSectionReader(c.spool, start, size), nil
		} else if readErr != nil {
			return nil, fmt.Errorf("it is damaged or cut short after %d bytes of its content: %w", size, readErr)
		}
	}
	return nil, ctx.Err()
}

// Keep adds bytes to the temporary file, and returns where they are.
func (c *Containers) Keep(data []byte) (_ io.ReaderAt, offset int64, err error) {
	c.copying.RLock()
	defer c.copying.RUnlock()
	if offset, err = c.add(data); err != nil {
		return nil, 0, err
	}
	return c.spool, offset, nil
}

func (c *Containers) add(data []byte) (offset int64, err error) {
	offset, err = c.reserve(int64(len(data)))
	if err == nil {
		_, err = c.spool.WriteAt(data, offset)
	}
	if err != nil {
		return 0, tempError{fmt.Errorf("unpacking it: %w (TMPDIR chooses the folder)", err)}
	}
	return offset, nil
}

func (c *Containers) reserve(size int64) (offset int64, _ error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.spool == nil {
		file, err := outfile.NewTemp()
		if err != nil {
			return 0, err
		}
		c.spool, c.closers = file, append(c.closers, file)
	}
	c.spooled += size
	return c.spooled - size, nil
}

// Close closes all files, and removes the temporary one.
func (c *Containers) Close() (err error) {
	for _, closer := range c.closers {
		err = errors.Join(err, closer.Close())
	}
	c.closers = nil
	return err
}
