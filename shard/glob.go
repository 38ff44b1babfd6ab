package shard

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// glob returns the matches of a pattern. As in a shell, a wildcard does not match a leading dot.
func glob(ctx context.Context, files store.Store, pattern string) (map[string]fs.FileInfo, error) {
	parent, last := address.Dir(pattern), address.Base(pattern)
	folders := map[string]fs.FileInfo{}
	info, err := files.Stat(ctx, parent)
	folders[parent] = info
	if err != nil && isGlob(parent) {
		folders, err = glob(ctx, files, parent)
	}
	if err != nil {
		return nil, err
	}
	matches := map[string]fs.FileInfo{}
	for folder, info := range folders {
		if !info.IsDir() {
			continue
		}
		entries, err := setfile.List(ctx, files, folder)
		if err != nil {
			return nil, err
		}
		for name, entry := range entries {
			match, err := filepath.Match(last, name)
			if err != nil {
				return nil, problem.Optionf("%q: %w", last, err)
			}
			if match && (name[0] != '.' || last[0] == '.') {
				matches[address.Join(folder, name)] = entry
			}
		}
	}
	return matches, nil
}
