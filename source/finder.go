package source

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/source/internal/table"
)

// finderFor returns a function that finds the files that a list names. Such names start anywhere, often on another machine,
// so it takes the one change to their starts that suits the list best. It never looks at the files that passOver, if set, reports.
func finderFor(t *Tree, list string, typed []string, passOver func(name string) bool) func(typed string) (Item, bool) {
	type change struct{ from, to string }
	clean := func(name string) string { return norm.NFC.String(path.Clean(slashed(name))) }
	byBase, votes := map[string]string{}, map[change]int{}
	for _, name := range typed {
		name = clean(name)
		byBase[path.Base(name)] = name
	}
	for file := range t.Files() {
		file = norm.NFC.String(file)
		if name := byBase[path.Base(file)]; name != "" && (passOver == nil || !passOver(file)) {
			for name != "" && file != "" && path.Base(name) == path.Base(file) {
				name, _ = path.Split(strings.TrimSuffix(name, "/"))
				file, _ = path.Split(strings.TrimSuffix(file, "/"))
			}
			votes[change{name, file}]++
		}
	}
	var best change
	var bestRank []int
	for _, c := range slices.SortedFunc(maps.Keys(votes), func(a, b change) int { return cmp.Compare(a.to+a.from, b.to+b.from) }) {
		if rank := []int{-len(c.from), affinity(list, c.to), votes[c]}; bestRank == nil || slices.Compare(rank, bestRank) > 0 {
			best, bestRank = c, rank
		}
	}
	return func(typed string) (Item, bool) { return t.Find(best.to + strings.TrimPrefix(clean(typed), best.from)) }
}

// listedPictures returns an item for each row of a list, whose cells are a picture and perhaps its label. A repeated row counts once.
func listedPictures(t *Tree, list string, rows []table.Row) (items []Item) {
	var names []string
	for _, row := range rows {
		names = append(names, table.Trim(cmp.Or(row.Cells...)))
	}
	find, seen := finderFor(t, list, names, nil), map[Item]bool{}
	for i, row := range rows {
		item, found := find(names[i])
		if row.Err == nil && !found {
			row.Err = fmt.Errorf("there is no picture %s in the source", names[i])
		} else if row.Err == nil && len(row.Cells) > 1 {
			item.Label, row.Err = t.labels.clean(row.Cells[1])
		}
		if row.Err != nil {
			t.rejectIn(t.place(list), &item, fmt.Errorf("line %d: %w", row.Line, row.Err))
		} else if !seen[item] {
			items, seen[item] = append(items, item), true
		}
	}
	return items
}

// affinity rates a folder as the home of a list's files, by the words that their paths share and by their splits.
func affinity(list, folder string) (score int) {
	listWords := wordsOf(list)
	for _, word := range wordsOf(folder) {
		if slices.Contains(listWords, word) {
			score += 2
		} else if roleOfWord(word) != inputRole {
			score--
		}
	}
	if split := splitIn(folder); split != "" && split == splitIn(list) {
		score += 4
	}
	return score
}
