package fileio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"syscall"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/store"
)

// Content writes what a file is to hold.
type Content func(io.Writer) error

// Bytes is the Content that writes data.
func Bytes(data []byte) Content {
	return func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	}
}

// JSON is the Content that writes a value as one line of JSON.
func JSON(value any) Content {
	return func(to io.Writer) error { return json.NewEncoder(to).Encode(value) }
}

// Write makes a file in place.
func Write(ctx context.Context, files store.Store, path string, content Content) error {
	file, err := files.Create(ctx, path)
	if err != nil {
		return err
	}
	return Finish(file, content(file))
}

// WriteFile is Write for bytes.
func WriteFile(ctx context.Context, files store.Store, path string, data []byte) error {
	return Write(ctx, files, path, Bytes(data))
}

// Publish makes or replaces a file so that readers, and a crash, see either the old content or all of
// the new. Several processes may publish one path at once. A killed one may leave a hidden file beside it.
func Publish(ctx context.Context, files store.Store, path string, content Content) error {
	return PublishVia(ctx, files, path, address.Join(address.Dir(path), fmt.Sprintf(".tfshard-%016x", rand.Uint64())), content)
}

// PublishVia is Publish for a caller that names the temporary file, so that its next run can clear it.
func PublishVia(ctx context.Context, files store.Store, path, temporary string, content Content) error {
	if !address.IsURL(path) {
		return Promote(ctx, files, path, temporary, Write(ctx, files, temporary, content))
	} else if err := Write(ctx, files, path, content); err != nil { // An upload appears whole or not at all.
		return err
	}
	return files.SyncFolder(ctx, address.Dir(path))
}

// Promote gives a closed temporary file its lasting name. If cause is set or that fails, it removes the file.
func Promote(ctx context.Context, files store.Store, path, temporary string, cause error) error {
	if cause == nil {
		cause = files.Rename(ctx, temporary, path)
	}
	if cause != nil {
		_ = files.Remove(context.WithoutCancel(ctx), temporary)
		return cause
	}
	return files.SyncFolder(ctx, address.Dir(path))
}

// MakeDurableFolder makes a folder, and syncs all above it so that it survives a crash.
func MakeDurableFolder(ctx context.Context, files store.Store, path string) error {
	err := files.MakeFolder(ctx, path)
	// A killed run may have made any of the parents. It cannot have made one that we may not read.
	for folder := address.Join(path); err == nil && address.Dir(folder) != folder; folder = address.Dir(folder) {
		if err = files.SyncFolder(ctx, address.Dir(folder)); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			return nil
		}
	}
	return err
}

// Finish closes a file from Create, and returns cause or else Close's error. With
// a cause, an upload is aborted, and any file that had its name stays as it was.
func Finish(file io.Closer, cause error) error {
	if upload, ok := file.(interface{ Abort() }); ok && cause != nil {
		upload.Abort()
	} else if err := file.Close(); cause == nil {
		return err
	}
	return cause
}
