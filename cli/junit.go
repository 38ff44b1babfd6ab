package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// mayHoldReport keeps a slip such as --junit train-* from writing over a shard.
func mayHoldReport(ctx context.Context, path string) error {
	files := store.OrDefault(nil)
	if info, err := files.Stat(ctx, path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil // Writing reports any failure.
	}
	file, err := files.Open(ctx, path)
	if err != nil {
		return problem.InFile(path, err)
	}
	defer file.Close()
	if head, _ := io.ReadAll(io.NewSectionReader(file, 0, 5)); !slices.Contains([]string{"<?xml", "<test"}, string(head)) && filepath.Ext(path) != ".xml" {
		return problem.Optionf("--junit would write over %s, which is no XML report", address.Public(path))
	}
	return nil
}

func writeJUnit(ctx context.Context, path string, report *check.Report) error {
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	if err := errors.Join(report.WriteJUnit(&text), store.OrDefault(nil).MakeFolder(ctx, address.Dir(path))); err != nil {
		return err
	} else if address.IsURL(path) {
		return fileio.WriteFile(ctx, store.OrDefault(nil), path, text.Bytes())
	}
	return os.WriteFile(path, text.Bytes(), 0o666) // It may be a pipe, which cannot be synced.
}
