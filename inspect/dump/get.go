package dump

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Get writes the records that selectors name, in that order. A selector is a record's
// number within its split, from 0, or else a key, of which the first match counts.
func Get(ctx context.Context, w io.Writer, in *inspect.Input, selectors []string, options Options) (written int64, err error) {
	if err := options.check(); err != nil {
		return 0, err
	}
	keys := options.Keys
	if len(selectors)+len(keys) == 0 {
		return 0, problem.Optionf("name a record by its number or its key")
	} else if len(selectors)+len(keys) > 1 && in.Files[0].Shard == nil {
		return 0, problem.Optionf("a stream can be read only once: get one record, or use cat")
	}
	options.Keys, options.Limit = nil, 1
	for i, selector := range slices.Concat(selectors, keys) {
		if n, notNumber := strconv.ParseUint(selector, 10, 63); notNumber == nil && i < len(selectors) {
			err = getNumber(ctx, w, in, int64(n), options)
		} else {
			err = getKey(ctx, w, in, selector, options)
		}
		if err != nil {
			return written, err
		}
		written++
	}
	return written, nil
}

func getKey(ctx context.Context, w io.Writer, in *inspect.Input, key string, options Options) error {
	if colon := strings.LastIndexByte(key, ':'); colon >= 0 {
		n, err := strconv.ParseUint(key[colon+1:], 10, 63)
		for _, file := range in.Files {
			if err == nil && (store.Base(file.Path) == key[:colon] || file.Path == key[:colon]) {
				return getNumber(ctx, w, &inspect.Input{Path: file.Path, Files: []*inspect.File{file}}, int64(n), options)
			}
		}
	}
	options.Keys = []string{key}
	_, err := Write(ctx, w, in, options)
	return err
}

func getNumber(ctx context.Context, w io.Writer, in *inspect.Input, n int64, options Options) error {
	if names := in.Splits(); len(names) > 1 {
		return splits.Ambiguous(in.Path, names)
	}
	passed := int64(0)
	for _, file := range in.Files {
		var f formatter
		f.start(&options, file)
		count, err := pickOrCount(ctx, file, n-passed, f.add)
		if err != nil {
			return err
		} else if f.written > 0 {
			if err := options.checkMet(in, f); err != nil {
				return err
			}
			return f.flush(w)
		}
		passed += count
	}
	return problem.InFilef(in.Path, "there is no record %d: it has %s, numbered from 0", n, human.Count(passed, "record"))
}

// pickOrCount visits record n of a file or, if it has too few, returns their number.
func pickOrCount(ctx context.Context, file *inspect.File, n int64, visit func(inspect.Record) error) (int64, error) {
	if file.Shard != nil && (file.Shard.Entry != nil || file.Shard.Indexed(ctx)) {
		count, err := file.Shard.Len(ctx)
		if err != nil || n >= count {
			return count, err
		}
		return count, file.Pick(ctx, []int64{n}, visit)
	}
	end, err := file.Walk(ctx, func(i int64) bool { return i == n }, func(r inspect.Record) error {
		if err := visit(r); err != nil {
			return err
		}
		return inspect.ErrStop
	})
	return end.Record, err
}
