package store

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"sync"

	"github.com/tfshard/tfshard/internal/files/address"
)

var registered sync.Map // From a scheme to its Store.

// Register makes the default store hand the URLs of a scheme, such as "s3", to files.
func Register(scheme string, files Store) { registered.Store(scheme, files) }

// OrDefault returns files or, if that is nil, the default store: the local disk
// for plain paths, and for a URL what is registered for its scheme.
func OrDefault(files Store) Store {
	if files == nil {
		return router{}
	}
	return files
}

// router is the default store. It hands each operation to the store of its path's scheme.
type router struct{}

func storeOf(path string) (Store, error) {
	u, ok := address.Parse(path)
	if !ok {
		return Local{}, nil
	} else if files, ok := registered.Load(u.Scheme); ok {
		return files.(Store), nil
	}
	cause := fmt.Errorf("there is no store for %s://, only for s3://, gs:// and https://", u.Scheme)
	if u.IsWeb() || u.Scheme == "s3" || u.Scheme == "gs" {
		cause = fmt.Errorf(`%s:// needs this line in the program: import _ "github.com/tfshard/tfshard/store/cloud"`, u.Scheme)
	}
	return nil, &fs.PathError{Op: "open", Path: address.Public(path), Err: cause}
}

// ask routes an operation that has a result.
func ask[T any](ctx context.Context, path string, operation func(Store, context.Context, string) (T, error)) (none T, _ error) {
	files, err := storeOf(path)
	if err != nil {
		return none, err
	}
	return operation(files, ctx, path)
}

// do routes an operation that has none.
func do(ctx context.Context, path string, operation func(Store, context.Context, string) error) error {
	files, err := storeOf(path)
	if err != nil {
		return err
	}
	return operation(files, ctx, path)
}

func (router) Open(ctx context.Context, path string) (File, error) { return ask(ctx, path, Store.Open) }

func (router) Reopen(ctx context.Context, path string, found Stamp) (File, error) {
	return ask(ctx, path, func(files Store, ctx context.Context, path string) (File, error) {
		return Reopen(ctx, files, path, found)
	})
}

func (router) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	return ask(ctx, path, Store.Stat)
}

func (router) List(ctx context.Context, folder string) iter.Seq2[fs.FileInfo, error] {
	files, err := storeOf(folder)
	if err != nil {
		return func(yield func(fs.FileInfo, error) bool) { yield(nil, err) }
	}
	return files.List(ctx, folder)
}

func (router) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return ask(ctx, path, Store.Create)
}

func (router) Lock(ctx context.Context, path string) (func(), error) {
	return ask(ctx, path, Store.Lock)
}

func (router) MakeFolder(ctx context.Context, path string) error {
	return do(ctx, path, Store.MakeFolder)
}

func (router) Remove(ctx context.Context, path string) error { return do(ctx, path, Store.Remove) }

func (router) SyncFolder(ctx context.Context, path string) error {
	return do(ctx, path, Store.SyncFolder)
}

func (router) Rename(ctx context.Context, from, to string) error {
	if address.IsURL(from) != address.IsURL(to) {
		return fmt.Errorf("%s cannot be renamed to %s, which is in another store", address.Public(from), address.Public(to))
	}
	return do(ctx, from, func(files Store, ctx context.Context, from string) error { return files.Rename(ctx, from, to) })
}
