package dump

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// Get writes the records that selectors name, in that order. A selector is a record's
// number within its split, from 0, or else a key, of which the first match counts.
func Get(ctx context.Context, w io.Writer, in *inspect.Input, selectors []string, options Options) (written int64, err error) {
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
			if err == nil && (address.Base(file.Path) == key[:colon] || file.Path == key[:colon]) {
				return getNumber(ctx, w, &inspect.Input{Path: file.Path, Files: []*input.File{file}}, int64(n), options)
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
	r, err := newRequest(options)
	if err != nil {
		return err
	}
	passed := int64(0)
	for _, file := range in.Files {
		f, found := newFormatter(r, file), false
		count, err := pickOrCount(ctx, file, n-passed, func(r input.Record) (err error) {
			found, err = f.format(r)
			return cmp.Or(err, fs.SkipAll)
		})
		if err == nil && found {
			if err = r.checkFeaturesMet(in); err == nil {
				_, err = w.Write(f.text)
			}
		}
		if passed += count; err != nil || found {
			return err
		}
	}
	return problem.InFilef(in.Path, "there is no record %d: it has %s, numbered from 0", n, human.Count(passed, "record"))
}

// pickOrCount visits record n of a file or, if it has too few, returns their number.
func pickOrCount(ctx context.Context, file *input.File, n int64, visit func(input.Record) error) (count int64, err error) {
	if file.Shard == nil || file.Shard.Entry == nil && !file.Shard.Indexed(ctx) {
		err = file.Walk(ctx, func(i int64) bool { count = i; return i == n }, visit)
	} else if count, err = file.Shard.Len(ctx); err == nil && n < count {
		err = file.Pick(ctx, []int64{n}, visit)
	}
	return count, err
}
