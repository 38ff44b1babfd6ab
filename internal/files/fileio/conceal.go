package fileio

import (
	"context"
	"io/fs"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/store"
)

// Conceal takes the user and query, which may be secrets, out of a web URL. The store
// that it returns adds them back when it reads a path in that URL's folder or below.
// If several URLs of one folder are concealed in turn, each still gets its own.
func Conceal(files store.Store, path string) (_ store.Store, public string) {
	secret, _ := address.Parse(path)
	if !secret.IsWeb() || secret.User+secret.Query == "" {
		return files, path
	}
	public = address.Public(path)
	return &concealed{files, secret, public}, public
}

// Reveal returns the path that a store from Conceal reads in place of a public one.
func Reveal(files store.Store, public string) string {
	for layer, ok := files.(*concealed); ok; layer, ok = layer.Store.(*concealed) {
		public = layer.reveal(public)
	}
	return public
}

type concealed struct {
	store.Store
	secret address.URL
	public string
}

func (c *concealed) reveal(path string) string {
	u, _ := address.Parse(path)
	if u.User+u.Query != "" || !address.Within(path, address.Dir(c.public)) {
		return path
	}
	u.User, u.Query = c.secret.User, c.secret.Query
	for layer := c; layer != nil; layer, _ = layer.Store.(*concealed) {
		if layer.public == path {
			return layer.secret.String()
		}
	}
	return u.String()
}

func (c *concealed) Open(ctx context.Context, path string) (store.File, error) {
	return c.Store.Open(ctx, c.reveal(path))
}

func (c *concealed) Reopen(ctx context.Context, path string, found store.Stamp) (store.File, error) {
	return store.Reopen(ctx, c.Store, c.reveal(path), found)
}

func (c *concealed) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	return c.Store.Stat(ctx, c.reveal(path))
}
