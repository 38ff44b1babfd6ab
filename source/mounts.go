package source

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// mountArchives lets the archives in a tree that has no pictures of its own stand as folders.
func mountArchives(ctx context.Context, t *Tree) (err error) {
	if !holdsOnly(t, tree.ArchiveEnding.MatchString, 0) || holdsContainers(ctx, t) && !t.catalog.hasExtension(".npz") {
		return nil
	}
	root := &t.listing.root
	for _, fault := range t.catalog.Faults {
		if tree.ArchiveEnding.MatchString(fault.Name) {
			return problem.InFile(root.Join(fault.Name).Path(), fault.Err)
		}
	}
	root.Tree, err = tree.Mount(ctx, *root, t.catalog.Contents, t.encoding, t.listing.Readers(pool.Workers(0)))
	t.catalog = &catalog{Contents: t.catalog.Contents}
	return err
}

// archiveOf returns the folder that stands for a file's archive, or "".
func archiveOf(t *Tree, name string) string {
	mounted, ok := t.listing.root.Tree.(*tree.Mounted)
	if !ok {
		return ""
	}
	folder, _ := mounted.Cut(t.place(name).Name)
	return strings.TrimPrefix(folder, t.listing.root.Name+"/")
}

// shardName matches the archives that only divide a set, such as train-000017.
var shardName = regexp.MustCompile(`(?i)([-_.]|shard|part|train|val|test|(^|/)0)\d+$`)

// splitByShards gives items the splits in the names of their numbered archives, or else of the top folders in those.
func splitByShards(t *Tree, items *spill.List[Item]) {
	if _, ok := t.listing.root.Tree.(*tree.Mounted); !ok {
		return
	}
	var archives []string
	for i, item := range items.All() {
		if archive := archiveOf(t, item.Key); i == 0 || archive != archives[len(archives)-1] {
			archives = append(archives, archive)
		}
	}
	named := splitsOfContainers(slices.DeleteFunc(archives, func(name string) bool { return !shardName.MatchString(name) }))
	_ = t.listing.sift(items, func(item *Item) error {
		archive := archiveOf(t, item.Key)
		if split, isShard := named[archive]; isShard && item.Split == "" {
			inner, _, _ := strings.Cut(item.Key[len(archive)+1:], "/")
			if own, isSplit := splits.Usual(inner); isSplit && split == "" {
				split = own
			}
			item.Split = split
		}
		return nil
	})
}
