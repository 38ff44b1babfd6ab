package shard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"

	"github.com/tfshard/tfshard/store"
)

// On the stage, jobName says what its shards are made from, and a receipt that one of them is finished.
const (
	jobName       = "job"
	receiptSuffix = ".finished"
)

// prepareStage empties the stage, unless it was left by a run of the same job on the same set.
func (d *Draft) prepareStage(ctx context.Context, job string) error {
	path, description := store.Join(d.folder, jobName), marshal([]any{job, d.Previous})
	left, _ := store.AppendFile(ctx, d.files, nil, path) // In doubt, start afresh.
	resumed := job != "" && bytes.Equal(left, description)
	if !resumed {
		if err := store.RemoveAll(ctx, d.files, d.folder); err != nil {
			return err
		}
	}
	if err := d.files.MakeFolder(ctx, store.Join(d.folder, indexFolder)); err != nil || resumed || job == "" {
		return err
	}
	return store.WriteFile(ctx, d.files, path, description)
}

// Receipt says that a staged shard is finished.
type Receipt struct {
	Entry Entry
	// Note is the writer's own, such as a hash of what the shard was made from.
	Note []byte
}

// Keep lets a rerun of the same DraftOptions.Job reuse a shard that Write has staged.
func (s Stage) Keep(ctx context.Context, receipt Receipt) error {
	return store.WriteFile(ctx, s.files, store.Join(s.folder, receipt.Entry.Name+receiptSuffix), marshal(receipt))
}

// Kept returns a shard that a killed run has kept, if it and its index still pass every check.
func (s Stage) Kept(ctx context.Context, name string) (receipt Receipt, ok bool) {
	path, entry := store.Join(s.folder, name+receiptSuffix), &receipt.Entry
	text, err := store.AppendFile(ctx, s.files, nil, path)
	if err != nil {
		return Receipt{}, false
	}
	if json.Unmarshal(text, &receipt) != nil || entry.Name != name ||
		shardIn(s.files, s.folder, entry).CheckIndex(ctx) != nil || checkRecords(ctx, s.files, s.folder, entry) != nil {
		_ = s.files.Remove(ctx, path) // Or it could vouch for the next attempt before that is synced.
		return Receipt{}, false
	}
	return receipt, true
}

func shardIn(files store.Store, folder string, entry *Entry) *Shard {
	options := Options{Store: files, MaxRecordSize: math.MaxInt64}
	return &Shard{Path: store.Join(folder, entry.Name), Manifest: new(Manifest), Entry: entry, options: options}
}

// checkRecords returns an error unless a folder holds the shard that entry describes.
func checkRecords(ctx context.Context, files store.Store, folder string, entry *Entry) error {
	shard := shardIn(files, folder, entry)
	info, err := files.Stat(ctx, shard.Path)
	if err != nil {
		return err
	}
	if shard.found(info); shard.Err != nil {
		return shard.Err
	}
	var cursor Cursor
	defer cursor.Close()
	for err = cursor.Start(ctx, shard); err == nil; {
		err = cursor.Check()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
