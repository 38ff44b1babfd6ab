package localcopy_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/store/localcopy"
)

const block, size = 4 << 20, 2*block + 1000

// far shows the local disk as far://host/PATH, and as https://host/get?file=PATH.
type far struct{ storetest.Spy }

func localPath(path string) string {
	if query, ok := strings.CutPrefix(path, "https://host/get?file="); ok {
		path, _, _ = strings.Cut(query, "&")
	}
	return strings.TrimPrefix(path, "far://host")
}

func (f *far) Open(ctx context.Context, path string) (store.File, error) {
	return f.Spy.Open(ctx, localPath(path))
}

func (f *far) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	return f.Spy.Stat(ctx, localPath(path))
}

type remoteFile struct {
	path    string
	content []byte
}

func write(t *testing.T, path string, seed byte) remoteFile {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	require.NoError(t, os.WriteFile(path, content, 0o644))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(int64(seed), 0)))
	return remoteFile{"far://host" + path, content}
}

// read is one process's pass over a shard, by several goroutines. It returns the bytes downloaded.
func (s remoteFile) read(t *testing.T, options localcopy.Options) int64 {
	remote := new(far)
	files := localcopy.New(remote, options)
	info, err := files.Stat(t.Context(), s.path)
	require.NoError(t, err)
	file, err := store.Reopen(t.Context(), files, s.path, store.StampOf(info))
	require.NoError(t, err)
	defer file.Close()
	got := make([]byte, size+1)
	var readers sync.WaitGroup
	for offset := 0; offset < size; offset += 700_001 {
		readers.Go(func() {
			end := min(offset+700_001, len(got))
			_, err := file.ReadAt(got[offset:end], int64(offset))
			assert.Equal(t, map[bool]error{true: io.EOF}[end > size], err)
		})
	}
	readers.Wait()
	assert.True(t, bytes.Equal(s.content, got[:size]))
	return remote.BytesRead.Load()
}

func blocksIn(t *testing.T, folder string) (paths []string, total int64) {
	paths, _ = filepath.Glob(filepath.Join(folder, "*.block"))
	for _, path := range paths {
		info, err := os.Stat(path)
		require.NoError(t, err)
		total += info.Size()
	}
	return paths, total
}

func TestOnlyWhatIsMissingDamagedOrChangedIsDownloaded(t *testing.T) {
	path, options := filepath.Join(t.TempDir(), "shard"), localcopy.Options{Folder: t.TempDir()}
	s := write(t, path, 1)
	assert.EqualValues(t, size, s.read(t, options))
	assert.Zero(t, s.read(t, options))

	blocks, _ := blocksIn(t, options.Folder)
	require.NoError(t, os.WriteFile(blocks[0], bytes.Repeat([]byte{1}, block+4), 0o644))
	require.NoError(t, os.Truncate(blocks[2], 10))
	assert.EqualValues(t, block+1000, s.read(t, options))
	assert.Zero(t, s.read(t, options))
	assert.EqualValues(t, size, write(t, path, 2).read(t, options))
}

func TestTheCapHoldsAndOldSetsGiveWay(t *testing.T) {
	var warnings atomic.Int64
	options := localcopy.Options{Folder: t.TempDir(), MaxSize: block + 2000, Warn: func(error) { warnings.Add(1) }}
	own := filepath.Join(options.Folder, "notes.block.txt")
	require.NoError(t, os.WriteFile(own, nil, 0o644))
	for seed := range byte(2) {
		s := write(t, filepath.Join(t.TempDir(), "shard"), seed)
		var ranks sync.WaitGroup
		for range 3 {
			ranks.Go(func() { s.read(t, options) })
		}
		ranks.Wait()
		_, total := blocksIn(t, options.Folder)
		assert.LessOrEqual(t, total, options.MaxSize)
		assert.LessOrEqual(t, s.read(t, options), int64(size-block))
	}
	assert.EqualValues(t, 8, warnings.Load())
	assert.FileExists(t, own)
}

func TestAFolderThatCannotBeWrittenStopsNoRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shard")
	var warning error
	write(t, path, 1).read(t, localcopy.Options{Folder: path, Warn: func(err error) { warning = err }})
	assert.ErrorContains(t, warning, "not a directory")
}

func TestFilesThatDifferOnlyByQueryShareNoBlocks(t *testing.T) {
	folder, options := t.TempDir(), localcopy.Options{Folder: t.TempDir()}
	for seed, name := range []string{"a", "b"} {
		path := filepath.Join(folder, name)
		s := write(t, path, byte(seed))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(9, 0))) // Both have the same size and version.
		s.path = "https://host/get?file=" + path + "&token=secret"
		assert.EqualValues(t, size, s.read(t, options))
		s.path += "&X-Amz-Signature=secret"
		assert.Zero(t, s.read(t, options))
	}
	blocks, _ := blocksIn(t, options.Folder)
	require.Len(t, blocks, 6)
	for _, path := range blocks {
		assert.Regexp(t, `^[0-9a-f]{16}-\d\.block$`, filepath.Base(path))
	}
}
