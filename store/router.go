package store

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/internal/address"
)

var registered sync.Map // From a scheme to its Store.

// Register makes the default store hand the URLs of a scheme, such as "s3", to files.
func Register(scheme string, files Store) { registered.Store(scheme, files) }

// OrDefault returns files or, if that is nil, the default store: the local disk
// for plain paths, and for a URL what is registered for its scheme.
func OrDefault(files Store) Store {
	if files == nil {
		return byScheme
	}
	return files
}

var byScheme = &router{func(path string) (Store, string, error) {
	u, ok := address.Parse(path)
	if !ok {
		return Local{}, path, nil
	}
	if files, ok := registered.Load(u.Scheme); ok {
		return files.(Store), path, nil
	}
	cause := fmt.Errorf("there is no store for %s://, only for s3://, gs:// and https://", u.Scheme)
	if u.IsWeb() || slices.Contains([]string{"s3", "gs"}, u.Scheme) {
		cause = fmt.Errorf(`%s:// needs this line in the program: import _ "github.com/tfshard/tfshard/store/cloud"`, u.Scheme)
	}
	return nil, "", &fs.PathError{Op: "open", Path: address.Public(path), Err: cause}
}}

// router hands each operation to the store, and with the path, that route gives.
type router struct {
	route func(path string) (Store, string, error)
}

func (r *router) Open(ctx context.Context, path string) (File, error) {
	files, path, err := r.route(path)
	if err != nil {
		return nil, err
	}
	return files.Open(ctx, path)
}

func (r *router) Reopen(ctx context.Context, path string, found Stamp) (File, error) {
	files, path, err := r.route(path)
	if err != nil {
		return nil, err
	}
	return Reopen(ctx, files, path, found)
}

func (r *router) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	files, path, err := r.route(path)
	if err != nil {
		return nil, err
	}
	return files.Stat(ctx, path)
}

func (r *router) List(ctx context.Context, folder string) iter.Seq2[fs.FileInfo, error] {
	files, folder, err := r.route(folder)
	if err != nil {
		return func(yield func(fs.FileInfo, error) bool) { yield(nil, err) }
	}
	return files.List(ctx, folder)
}

func (r *router) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	files, path, err := r.route(path)
	if err != nil {
		return nil, err
	}
	return files.Create(ctx, path)
}

func (r *router) Lock(ctx context.Context, path string) (func(), error) {
	files, path, err := r.route(path)
	if err != nil {
		return nil, err
	}
	return files.Lock(ctx, path)
}

func (r *router) MakeFolder(ctx context.Context, path string) error {
	return r.do(ctx, path, Store.MakeFolder)
}

func (r *router) Remove(ctx context.Context, path string) error { return r.do(ctx, path, Store.Remove) }

func (r *router) SyncFolder(ctx context.Context, folder string) error {
	return r.do(ctx, folder, Store.SyncFolder)
}

func (r *router) Rename(ctx context.Context, from, to string) error {
	if address.IsURL(from) != address.IsURL(to) {
		return fmt.Errorf("%s cannot be renamed to %s, which is in another store", address.Public(from), address.Public(to))
	}
	return r.do(ctx, from, func(files Store, ctx context.Context, from string) error { return files.Rename(ctx, from, to) })
}

func (r *router) do(ctx context.Context, path string, operation func(Store, context.Context, string) error) error {
	files, path, err := r.route(path)
	if err != nil {
		return err
	}
	return operation(files, ctx, path)
}
