package publishing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// Files on the stage: one describes the job, a receipt marks each finished shard, and a memo has the result of a task.
const (
	jobName       = "job"
	receiptSuffix = ".finished"
	memoSuffix    = ".memo"
)

// prepareStage empties the stage, unless it was left by a run of the same job on the same set.
func (d *Draft) prepareStage(ctx context.Context, job string) error {
	path, description := address.Join(d.folder, jobName), setfile.JSON([]any{job, d.Previous})
	left, _ := fileio.AppendFile(ctx, d.files, nil, path) // In doubt, start afresh.
	resumed := job != "" && bytes.Equal(left, description)
	if !resumed {
		if err := fileio.RemoveAll(ctx, d.files, d.folder); err != nil {
			return err
		}
	}
	if err := d.files.MakeFolder(ctx, address.Join(d.folder, setfile.IndexFolder)); err != nil || resumed || job == "" {
		return err
	}
	return fileio.WriteFile(ctx, d.files, path, description)
}

// Receipt says that a staged shard is finished.
type Receipt struct {
	Entry shard.Entry
	// Note is the writer's own, such as a hash of what the shard was made from.
	Note []byte
}

// Keep lets a rerun of the same Options.Job reuse a shard that Write has staged.
func (s Stage) Keep(ctx context.Context, receipt Receipt) error {
	return fileio.WriteFile(ctx, s.files, address.Join(s.folder, receipt.Entry.Name+receiptSuffix), setfile.JSON(receipt))
}

// Kept returns a shard that a killed run has kept, if it and its index still pass every check.
func (s Stage) Kept(ctx context.Context, name string) (receipt Receipt, ok bool) {
	path, entry := address.Join(s.folder, name+receiptSuffix), &receipt.Entry
	text, err := fileio.AppendFile(ctx, s.files, nil, path)
	if err != nil {
		return Receipt{}, false
	}
	if json.Unmarshal(text, &receipt) != nil || entry.Name != name || !s.Holds(ctx, entry) {
		_ = s.files.Remove(ctx, path) // A stale receipt would mark the next attempt as finished too early.
		return Receipt{}, false
	}
	return receipt, true
}

// Holds reports whether a shard and its index are on the stage, and pass every check.
func (s Stage) Holds(ctx context.Context, entry *shard.Entry) bool {
	staged, err := entry.Verify(ctx, s.files, s.folder)
	return err == nil && staged.CheckIndex(ctx) == nil
}

// Remember leaves a memo for a rerun of the same Options.Job. Several processes may leave one of the same name at once.
func (s Stage) Remember(ctx context.Context, name string, memo []byte) error {
	return fileio.Publish(ctx, s.files, address.Join(s.folder, name+memoSuffix), func(out io.Writer) error {
		framed := record.NewWriter(out, record.None)
		return cmp.Or(framed.Write(memo), framed.Close())
	})
}

// Recall returns a memo, or nil if it is missing or damaged.
func (s Stage) Recall(ctx context.Context, name string) []byte {
	framed, _ := fileio.AppendFile(ctx, s.files, nil, address.Join(s.folder, name+memoSuffix))
	if memo, err := record.NewReader(bytes.NewReader(framed), record.ReaderOptions{Plain: true}).Next(); err == nil {
		return memo
	}
	return nil
}

// HasFinishedWork reports whether the stage may hold a receipt or a memo.
func (s Stage) HasFinishedWork(ctx context.Context) bool {
	for entry, err := range s.files.List(ctx, s.folder) {
		if err != nil || strings.HasSuffix(entry.Name(), receiptSuffix) || strings.HasSuffix(entry.Name(), memoSuffix) {
			return !errors.Is(err, fs.ErrNotExist)
		}
	}
	return false
}

// Folder returns the stage's path.
func (s Stage) Folder() string { return s.folder }
