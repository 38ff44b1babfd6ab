package localcopy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/fileio"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/store"
)

// The ledger holds the size of all blocks, for the processes that share the folder. Each counts it afresh once.
const ledgerName, lockName = "tfshard-copy.size", "tfshard-copy.lock"

// Only files with such names are ever counted or removed.
var blockName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([0-9a-f]{16})-\d+\.block$`) })

type room struct {
	closed atomic.Bool // No more blocks are added.

	mutex   sync.Mutex
	counted bool
	others  []fs.FileInfo // The blocks that were counted, the least recently used first.
}

// succeeded reports whether a step towards a new block worked. After one that did not, none is added.
func (c *copier) succeeded(err error) bool {
	if err != nil && !c.room.closed.Swap(true) && c.Warn != nil {
		c.Warn(fmt.Errorf("no more is added to the local copy in %s: %w", c.Folder, err))
	}
	return err == nil
}

// reserve makes a block's file, at its full size. Ranks that write one block at once write the same bytes.
func (c *copier) reserve(path string, size int64) (*os.File, error) {
	if address.IsURL(c.Folder) {
		return nil, errors.New("that is no local folder")
	}
	c.room.mutex.Lock()
	defer c.room.mutex.Unlock()
	lock := flock.New(filepath.Join(c.Folder, lockName))
	if err := errors.Join(os.MkdirAll(c.Folder, 0o777), lock.Lock()); err != nil {
		return nil, err
	}
	defer lock.Close()
	total, err := c.total()
	if err != nil {
		return nil, err
	}
	total -= sizeOf(path)
	for total+size > c.MaxSize && len(c.room.others) > 0 {
		total -= c.evictNext()
	}
	fits := total+size <= c.MaxSize
	if !fits {
		size = sizeOf(path)
	}
	if err := os.WriteFile(filepath.Join(c.Folder, ledgerName), strconv.AppendInt(nil, total+size, 10), 0o666); err != nil {
		return nil, err
	} else if !fits {
		return nil, fmt.Errorf("it has reached its size of %s", human.Size(c.MaxSize))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	} else if err := file.Truncate(size); err != nil {
		return nil, fileio.Finish(file, err)
	}
	return file, nil
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func (c *copier) total() (int64, error) {
	ledger, _ := os.ReadFile(filepath.Join(c.Folder, ledgerName)) // Without it we count.
	if total, err := strconv.ParseInt(string(ledger), 10, 64); err == nil && c.room.counted {
		return total, nil
	}
	var total int64
	c.room.counted, c.room.others = true, nil
	for info, err := range (store.Local{}).List(context.Background(), c.Folder) {
		if err != nil {
			return 0, err
		} else if blockName().MatchString(info.Name()) {
			total, c.room.others = total+info.Size(), append(c.room.others, info)
		}
	}
	slices.SortFunc(c.room.others, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return total, nil
}

// evictNext removes the oldest block unless it may be in use, and returns the bytes that it freed.
// Every epoch reads every block, so to replace this job's own would leave no hit at all.
func (c *copier) evictNext() int64 {
	name := c.room.others[0].Name()
	c.room.others = c.room.others[1:]
	id, _ := strconv.ParseUint(blockName().FindStringSubmatch(name)[1], 16, 64)
	_, wanted := c.wanted.Load(id)
	path := filepath.Join(c.Folder, name)
	info, err := os.Stat(path)
	if wanted || err != nil || !info.ModTime().Before(c.began) || os.Remove(path) != nil {
		return 0
	}
	return info.Size()
}
