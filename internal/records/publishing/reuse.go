package publishing

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/shard"
)

// Files on the stage: one describes the job, and a receipt marks each finished shard.
const (
	jobName       = "job"
	receiptSuffix = ".finished"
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
	var kept *shard.Shard
	if json.Unmarshal(text, &receipt) == nil && entry.Name == name {
		kept, _ = entry.Verify(ctx, s.files, s.folder)
	}
	if kept == nil || kept.CheckIndex(ctx) != nil {
		_ = s.files.Remove(ctx, path) // A stale receipt would mark the next attempt as finished too early.
		return Receipt{}, false
	}
	return receipt, true
}
