package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// classEnding marks the files in which a WebDataset keeps class numbers.
const classEnding = ".cls"

const maxLabelFileSize = 1 << 20

func (l *lister) labelEnding() string { return "." + strings.TrimLeft(l.LabelFile, "*.") }

func (l *lister) isLabelFile(name string) bool {
	return l.LabelFile != "" && strings.HasSuffix(strings.ToLower(name), strings.ToLower(l.labelEnding()))
}

// noticeWebDataset takes labels from an archive's .cls files or, if it has no class folders, its .txt files.
func (l *lister) noticeWebDataset() {
	first := slices.IndexFunc(l.files.Files, l.looksLikeSample)
	if _, isArchive := l.tree.(*tree.Archive); !isArchive || l.LabelFrom != "" || first < 0 {
		return
	}
	image := Item{Key: l.files.Files[first].Name}
	if l.labelFileOf(image.Key, classEnding) != nil {
		l.LabelFrom, l.LabelFile = fromFile, classEnding
	} else if _, noClass := classFolder(&image); noClass != nil && l.labelFileOf(image.Key, ".txt") != nil {
		l.LabelFrom, l.LabelFile = fromFile, ".txt"
	}
}

// labelFileOf tries the ending in place of the image's extension, after it, and in place of all after its first dot.
func (l *lister) labelFileOf(image, ending string) *tree.File {
	folder, name := path.Split(image)
	stem, _, _ := strings.Cut(name, ".")
	for _, start := range []string{strings.TrimSuffix(image, path.Ext(image)), image, folder + stem} {
		for _, ending := range []string{ending, strings.ToUpper(ending)} {
			if i, found := l.files.Search(start + ending); found {
				return &l.files.Files[i]
			}
		}
	}
	return nil
}

func (l *lister) readLabelFiles(ctx context.Context) error {
	const run = 256
	errs := make([]error, len(l.items))
	err := pool.Each(ctx, readersOf(l.Path(""), pool.Workers(0)), (len(l.items)+run-1)/run, func(ctx context.Context, _, n int) error {
		for i := n * run; i < min((n+1)*run, len(l.items)); i++ {
			if errs[i] = l.readLabelFile(ctx, &l.items[i]); errors.Is(errs[i], store.ErrUnavailable) {
				return errs[i]
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return l.keep(func(i int, _ *Item) error { return errs[i] })
}

func (l *lister) readLabelFile(ctx context.Context, item *Item) error {
	file := l.labelFileOf(item.Key, l.labelEnding())
	if file == nil {
		return fmt.Errorf("it has no %s file beside it", l.labelEnding())
	} else if file.Size > maxLabelFileSize {
		return problem.InFilef(l.Path(file.Name), "a label's file may have 1 MiB")
	}
	text, err := l.readText(ctx, l.tree, tree.Join(l.root, file.Name))
	if err == nil {
		item.Label, err = l.cleanLabel(table.Trim(strings.ReplaceAll(text, "\r\n", "\n")))
	}
	if err != nil {
		return problem.InFile(l.Path(file.Name), err)
	}
	return nil
}
