package preview

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// signature stands near the start of every preview, so that a later one may replace it.
const signature = "tfshard preview"

// Save makes a Sheet, and writes it to a path that ends in .png or .html. A stream's page has no charts.
func Save(ctx context.Context, in *inspect.Input, path string, options Options) (*Sheet, error) {
	options.Store = store.OrDefault(options.Store)
	name := strings.ToLower(path)
	isPage := strings.HasSuffix(name, ".html") || strings.HasSuffix(name, ".htm")
	if !isPage && !strings.HasSuffix(name, ".png") {
		return nil, problem.Optionf("a preview's name ends in .png or .html, and %s does not", address.Public(path))
	}
	if err := mayReplace(ctx, path, &options); err != nil {
		return nil, problem.InFile(path, err)
	}
	sheet, err := Make(ctx, in, options)
	if err != nil {
		return nil, err
	}
	var content []byte
	if isPage {
		content, err = sheet.page(ctx, in, &options)
	} else {
		content, err = sheet.PNG()
	}
	if err == nil {
		err = options.Store.MakeFolder(ctx, store.Dir(path))
	}
	if err == nil {
		err = store.ReplaceFile(ctx, options.Store, path, store.Join(store.Dir(path), ".tfshard-"+store.Base(path)), content)
	}
	return sheet, err
}

func (s *Sheet) page(ctx context.Context, in *inspect.Input, options *Options) (_ []byte, err error) {
	var summary *inspect.Summary
	if in.Files[0].Shard != nil {
		if summary, err = inspect.Describe(ctx, in, inspect.Options{Schema: options.Schema, Workers: options.Workers}); err != nil {
			return nil, err
		}
	}
	return s.HTML(in.Path, summary)
}

func mayReplace(ctx context.Context, path string, options *Options) error {
	file, err := options.Store.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	head := make([]byte, 256)
	if n, _ := file.ReadAt(head, 0); n > 0 && !options.Overwrite && !bytes.Contains(head, []byte(signature)) {
		return errors.New("it exists, and is no preview: choose another name, or pass --overwrite")
	}
	return nil
}
