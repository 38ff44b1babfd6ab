package localcopy

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"sync"

	"github.com/tfshard/tfshard/internal/files/cachedir"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/store"
)

// A block's file holds its bytes and then their CRC, which each process checks once.
// So nothing needs a sync, and what a crash has damaged is only downloaded again.
const blockSize, crcSize = 4 << 20, 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type blockID struct {
	file   uint64
	number int64
}

func (id blockID) name() string { return fmt.Sprintf("%016x-%d.block", id.file, id.number) }

type block struct {
	mutex        sync.Mutex
	tried, sound bool
}

type file struct {
	store.File
	copier *copier
	id     uint64
	size   int64
}

// Expect is for fileio.Expect.
func (f *file) Expect(ctx context.Context, offset, end int64) {
	if !f.copier.closed.Load() {
		offset, end = offset/blockSize*blockSize, (end+blockSize-1)/blockSize*blockSize
	}
	fileio.Expect(ctx, f.File, offset, end)
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	for at := offset; n < len(p) && err == nil; at = offset + int64(n) {
		if at >= f.size {
			return n, io.EOF
		}
		start := at / blockSize * blockSize
		piece := p[n:min(int64(len(p)), min(start+blockSize, f.size)-offset)]
		if err = f.readPiece(piece, start, at-start); err == nil {
			n += len(piece)
		}
	}
	return n, err
}

// readPiece reads from within the block at start.
func (f *file) readPiece(piece []byte, start, within int64) error {
	id := blockID{f.id, start / blockSize}
	path := f.copier.folder.Join(id.name())
	known, _ := f.copier.blocks.LoadOrStore(id, new(block))
	b := known.(*block)
	var err error
	b.mutex.Lock()
	if !b.tried {
		b.sound, err = f.obtain(path, start)
		b.tried = err == nil
	}
	sound := b.sound
	b.mutex.Unlock()
	if err != nil || sound && readFile(path, piece, within) == nil {
		return err
	}
	return f.download(piece, start+within)
}

// obtain checks the block at start, or downloads it if there is room, and reports whether its file is now sound.
func (f *file) obtain(path string, start int64) (bool, error) {
	c := f.copier
	buffer := <-c.buffers
	if buffer == nil {
		buffer = make([]byte, blockSize+crcSize)
	}
	defer func() { c.buffers <- buffer }()
	size := min(blockSize, f.size-start)
	content, sealed := buffer[:size], buffer[:size+crcSize]
	if readFile(path, sealed, 0) == nil && binary.LittleEndian.Uint32(sealed[size:]) == crc32.Checksum(content, castagnoli) {
		cachedir.Touch(path)
		return true, nil
	} else if c.closed.Load() {
		return false, nil
	}
	kept, err := c.reserve(path, int64(len(sealed)))
	if err != nil {
		return c.succeeded(err), nil
	}
	if err := f.download(content, start); err != nil {
		return false, fileio.Finish(kept, err)
	}
	binary.LittleEndian.PutUint32(sealed[size:], crc32.Checksum(content, castagnoli))
	_, err = kept.Write(sealed)
	return c.succeeded(fileio.Finish(kept, err)), nil
}

func (f *file) download(p []byte, offset int64) error {
	if n, err := f.File.ReadAt(p, offset); n < len(p) {
		return err
	}
	return nil
}

func readFile(path string, p []byte, offset int64) error {
	file, err := store.Local{}.Open(context.Background(), path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(p, offset)
	return err
}
