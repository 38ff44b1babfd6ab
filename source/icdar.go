package source

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/tfshard/tfshard/source/internal/table"
)

// icdar is the ground truth of the ICDAR Robust Reading sets: a gt.txt that lists cropped words,
// or a file for each scene with the corners of its words.
type icdar struct{}

var (
	icdarWords = regexp.MustCompile(`(?i)^[^,\n]+\.(png|jpe?g), *"`)
	icdarScene = regexp.MustCompile(`^\W*((-?\d+, ?){8}|(\d+,? ){4}")`)
	icdarQuote = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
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
		items = append(items, listedPictures(t, list.Key, text, func(line string) string {
			name, _, _ := strings.Cut(line, ",")
			return name
		}, func(item *Item, line string) (err error) {
			_, word, _ := strings.Cut(line, ",")
			if word = table.Trim(word); len(word) < 2 || word[0] != '"' || word[len(word)-1] != '"' {
				return fmt.Errorf("its word %s is not in quotation marks", word)
			}
			item.Split = splitIn(list.Key)
			item.Label, err = t.labels.clean(icdarQuote.Replace(word[1 : len(word)-1]))
			return err
		})...)
	}
	if lists == 0 {
		return notRead("ICDAR scene text")
	}
	items, err = splitByFolders(t, items)
	countUnused(t, items, lists)
	return Samples{Spec: baseSpec(t), Items: items}, err
}
