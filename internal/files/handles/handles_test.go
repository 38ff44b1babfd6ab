package handles

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/store"
)

// counter counts the files that are opened through it.
type counter struct {
	sync.Mutex
	opened, open, most int
}

type countedPath struct {
	*counter
	path string
}

type countedFile struct {
	store.File
	*counter
}

func (p countedPath) Open(ctx context.Context) (store.File, error) {
	file, err := store.Local{}.Open(ctx, p.path)
	if err != nil {
		return nil, err
	}
	p.Lock()
	defer p.Unlock()
	p.opened, p.open, p.most = p.opened+1, p.open+1, max(p.most, p.open+1)
	return countedFile{file, p.counter}, nil
}

func (f countedFile) Close() error {
	f.Lock()
	defer f.Unlock()
	f.open--
	return f.File.Close()
}

func TestReadersShareFilesWithinTheLimit(t *testing.T) {
	const files, readers = 20, 64
	folder := t.TempDir()
	for i := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, strconv.Itoa(i)), []byte{byte(i)}, 0o666))
	}
	for _, limit := range []int{1, 3, files} {
		table, count := newTable(limit), new(counter)
		var opened, done sync.WaitGroup
		opened.Add(readers)
		for range readers {
			done.Go(func() {
				var held []store.File
				for i := range files {
					file, err := table.handle(t.Context(), countedPath{count, filepath.Join(folder, strconv.Itoa(i))})
					assert.NoError(t, err)
					held = append(held, file)
				}
				opened.Done()
				opened.Wait()
				for i, file := range held {
					var content [1]byte
					_, err := file.ReadAt(content[:], 0)
					assert.NoError(t, err)
					assert.EqualValues(t, i, content[0])
					assert.NoError(t, file.Close())
				}
			})
		}
		done.Wait()
		assert.Equal(t, limit, count.most)
		assert.Zero(t, count.open)
		assert.Empty(t, table.entries)
		if limit == files {
			assert.Equal(t, files, count.opened)
		}
	}
}

func TestAFailedOpenLeavesNothingBehind(t *testing.T) {
	table := newTable(1)
	_, err := table.handle(t.Context(), countedPath{new(counter), filepath.Join(t.TempDir(), "missing")})
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Empty(t, table.entries)
	assert.Zero(t, table.open.Len())
}
