package store

import (
	"context"
	"io/fs"
	"strconv"
)

// Stamp identifies one version of a file. It is the same in every process.
type Stamp struct {
	Size    int64
	Version string
}

// StampOf returns the stamp of what Stat or List has found. Where a store has no versions, the modification time stands in.
func StampOf(info fs.FileInfo) Stamp {
	if stamp, ok := info.Sys().(Stamp); ok {
		return stamp
	}
	return Stamp{info.Size(), strconv.FormatInt(info.ModTime().UnixNano(), 10)}
}

// Reopen opens a file that was found before. If it was replaced since, either Reopen or every read fails with ErrChanged.
func Reopen(ctx context.Context, files Store, path string, found Stamp) (File, error) {
	if lazy, ok := files.(interface {
		Reopen(context.Context, string, Stamp) (File, error)
	}); ok {
		return lazy.Reopen(ctx, path, found)
	}
	file, err := files.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && StampOf(info) != found {
		err = ErrChanged
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
