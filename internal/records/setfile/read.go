package setfile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Faults of a set's files that other packages act on.
var (
	ErrNoShards        = errors.New("no shards here")
	ErrManifestDamaged = errors.New("the file is damaged")
	ErrStaleIndex      = problem.Errorf("the index does not fit its shard: rebuild it with {inspect.Index}")
)

// JSON returns the text in which a set's files hold a value.
func JSON(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // Strings and integers cannot fail.
	return text.Bytes()
}

// ReadText returns a file's content, without a byte order mark.
func ReadText(ctx context.Context, files store.Store, path string) ([]byte, error) {
	text, err := fileio.AppendFile(ctx, files, nil, path)
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// ReadOptional parses a file, and returns nil if there is none.
func ReadOptional[T any](ctx context.Context, files store.Store, path string, parse func([]byte) (*T, error)) (*T, error) {
	text, err := ReadText(ctx, files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value, err := parse(text)
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	return value, nil
}

// List returns a folder's entries by name.
func List(ctx context.Context, files store.Store, folder string) (map[string]fs.FileInfo, error) {
	entries := map[string]fs.FileInfo{}
	for entry, err := range files.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		entries[entry.Name()] = entry
	}
	return entries, nil
}
