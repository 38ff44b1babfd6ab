package localcopy

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/files/cachedir"
	"github.com/tfshard/tfshard/internal/files/fileio"
)

// The ledger holds the size of all blocks, so that the processes that share the folder seldom have to list it.
const ledgerName, lockName = "tfshard-copy.size", "tfshard-copy.lock"

var blockName = regexp.MustCompile(`^[0-9a-f]{16}-\d+\.block$`)

// succeeded reports whether a step towards a new block worked. After a failure, no more blocks are added.
func (c *copier) succeeded(err error) bool {
	if err != nil && !c.closed.Swap(true) && c.warn != nil {
		c.warn(fmt.Errorf("no more is added to the local copy in %s: %w", c.folder.Path, err))
	}
	return err == nil
}

// reserve makes a block's file, at its full size. Ranks that write one block at once write the same bytes.
func (c *copier) reserve(path string, size int64) (*os.File, error) {
	ctx := context.Background()
	c.reserving.Lock()
	defer c.reserving.Unlock()
	unlock, err := c.folder.Lock(ctx, lockName)
	if err != nil {
		return nil, err
	}
	defer unlock()
	growth := size
	if old, err := os.Stat(path); err == nil {
		growth -= old.Size()
	}
	ledger, _ := os.ReadFile(c.folder.Join(ledgerName))
	total, err := strconv.ParseInt(string(ledger), 10, 64)
	if err != nil || !c.counted || c.folder.Fits(total+growth) != nil {
		// The spare sixteenth saves a listing for each of the next blocks.
		if total, err = c.folder.MakeRoom(ctx, growth+c.folder.MaxSize/16, c.isExpendable); err != nil {
			return nil, err
		}
		c.counted = true
	}
	if err := c.folder.Fits(total + growth); err != nil {
		return nil, err
	}
	_ = os.Remove(c.folder.Join(ledgerName)) // It may be a team-mate's, which we can replace but not write.
	if err := os.WriteFile(c.folder.Join(ledgerName), strconv.AppendInt(nil, total+growth, 10), 0o666); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	} else if err := file.Truncate(size); err != nil {
		return nil, fileio.Finish(file, err)
	}
	return file, nil
}

// isExpendable reports whether a block is of another set, and unused since this process began. Every epoch
// reads every block, so evicting this job's own blocks would make every read a miss.
func (c *copier) isExpendable(block cachedir.File) bool {
	hex, _, _ := strings.Cut(block.Name, "-")
	id, _ := strconv.ParseUint(hex, 16, 64)
	_, wanted := c.wanted.Load(id)
	return !wanted && block.Used.Before(c.began)
}
