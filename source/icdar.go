package source

import (
	"context"
	"regexp"
	"slices"

	"github.com/tfshard/tfshard/source/internal/table"
)

// icdar is the ground truth of the ICDAR Robust Reading sets: a gt.txt that lists cropped words,
// or a file for each scene with the corners of its words.
type icdar struct{}

var (
	icdarWords = regexp.MustCompile(`(?i)^[^,\n]+\.(png|jpe?g), *"`)
	icdarScene = regexp.MustCompile(`^\W*((-?\d+, ?){8}|(\d+,? ){4}")`)
)

func (icdar) Recognizes(ctx context.Context, t *Tree) bool {
	return anyHolds(ctx, t, ".txt", icdarWords, icdarScene)
}

func (icdar) List(ctx context.Context, t *Tree) (_ Samples, err error) {
	t.labels.from = fromRows
	var items []Item
	lists := 0
	for _, list := range filesEnding(t, ".txt") {
		if !holds(ctx, t, list.Key, icdarWords) {
			continue
		}
		text, err := t.ReadText(ctx, list.Key)
		if lists++; err != nil {
			return Samples{}, err
		}
		words, err := table.Parse(list.Key, table.TextOf(text), table.Options{Key: "path", Value: "label", Header: []string{"path", "label"}, IsPath: t.namesSample})
		if err != nil {
			return Samples{}, inFile(t.place(list.Key).Path(), err)
		}
		var rows []table.Row
		for row := range words.Rows {
			row.Cells = slices.Clone(row.Cells)
			rows = append(rows, row)
		}
		for _, item := range listedPictures(t, list.Key, rows) {
			item.Split = splitIn(list.Key)
			items = append(items, item)
		}
	}
	if lists == 0 {
		return notRead("ICDAR scene text")
	}
	items, err = splitByFolders(t, items)
	countUnused(t, items, lists)
	return Samples{Spec: baseSpec(t), Items: items}, err
}
