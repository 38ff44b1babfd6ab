package source

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
)

// role is what a word in a path says of the files that have it.
type role int

const (
	noRole      role = iota
	inputRole        // They are the pictures.
	maskRole         // They are annotations.
	targetRole       // They are pictures that a model learns to make.
	variantRole      // The word only tells kinds of file apart, as the L in CamVid's 1_L.png.
)

// imageFolders are named for holding images, and never for a class.
var imageFolders = []string{"images", "image", "imgs", "img", "img_dir", "JPEGImages", "PNGImages", "leftImg8bit", "imagesTr"}

var roles = func() map[string]role {
	roles := map[string]role{}
	for r, words := range map[role]string{
		inputRole: strings.ToLower(strings.Join(imageFolders, " ")) + " input inputs lr rgb frames sat",
		maskRole: "mask masks seg segs segmentation segmentations label labels labelstr annotation annotations annot ann anns " +
			"gt gtfine groundtruth truth trimaps xml xmls segmentationclass segmentationobject",
		targetRole:  "target targets depth depths hr",
		variantRole: "dir ground l color labelids labeltrainids instanceids",
	} {
		for word := range strings.FieldsSeq(words) {
			roles[word] = r
		}
	}
	return roles
}()

const wordBreaks = "/_-. "

func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(char rune) bool { return strings.ContainsRune(wordBreaks, char) })
}

func roleOfWord(word string) role { return roles[strings.ToLower(word)] }

// withoutRoles returns the words of a name that have no role, so that train/images and train_labels are both train.
func withoutRoles(name string) string {
	return strings.Join(slices.DeleteFunc(wordsOf(norm.NFC.String(name)), func(word string) bool { return roleOfWord(word) != noRole }), "/")
}

// baseOf returns a file's name without its folder and extension.
func baseOf(name string) string {
	return norm.NFC.String(strings.TrimSuffix(path.Base(name), path.Ext(name)))
}

// filesWhere returns an item for each file that is wanted.
func filesWhere(t *Tree, wanted func(name string) bool) (items []Item) {
	for name, size := range t.Files() {
		if wanted(name) {
			items = append(items, Item{Key: name, Size: size})
		}
	}
	return items
}

func filesEnding(t *Tree, endings ...string) []Item {
	return filesWhere(t, func(name string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return hasEnding(name, ending) })
	})
}

// pair gives each picture's key the files that belong to it, and returns those that belong to none. A file belongs to the pictures
// with its stem whose folders differ from its own only in roles, or else to the only picture with its stem, unless their splits differ.
func pair(pictures, files []Item, stemOf func(name string) string) (partners map[string][]string, orphans []string) {
	byPlace, byStem := map[[2]string][]string{}, map[string][]string{}
	placeOf := func(name string) [2]string { return [2]string{withoutRoles(path.Dir(name)), stemOf(name)} }
	for _, picture := range pictures {
		place := placeOf(picture.Key)
		byPlace[place], byStem[place[1]] = append(byPlace[place], picture.Key), append(byStem[place[1]], picture.Key)
	}
	partners = map[string][]string{}
	var apart []string
	for _, file := range files {
		owners := byPlace[placeOf(file.Key)]
		for _, owner := range owners {
			partners[owner] = append(partners[owner], file.Key)
		}
		if len(owners) == 0 {
			apart = append(apart, file.Key)
		}
	}
	placed := maps.Clone(partners)
	for _, file := range apart {
		owners, split := byStem[stemOf(file)], splitIn(path.Dir(file))
		if len(owners) == 1 && placed[owners[0]] == nil && (split == "" || cmp.Or(splitIn(path.Dir(owners[0])), split) == split) {
			partners[owners[0]] = append(partners[owners[0]], file)
		} else {
			orphans = append(orphans, file)
		}
	}
	return partners, orphans
}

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

// listedPictures returns an item for each line of a list, whose picture nameOf gives and which describe completes. A repeated line counts once.
func listedPictures(t *Tree, list, text string, nameOf func(line string) string, describe func(item *Item, line string) error) (items []Item) {
	var names []string
	for _, line := range table.Lines(text) {
		names = append(names, table.Trim(nameOf(line)))
	}
	find, seen := finderFor(t, list, names, nil), map[string]bool{}
	for number, line := range table.Lines(text) {
		name := table.Trim(nameOf(line))
		item, found := find(name)
		if err := describe(&item, line); !found {
			t.Reject(list, fmt.Errorf("line %d: there is no picture %s in the source", number, name))
		} else if err != nil {
			t.listing.report(t.listing.Problem(&item, problem.InFilef(t.place(list).Path(), "line %d: %w", number, err)))
		} else if !seen[line] {
			items, seen[line] = append(items, item), true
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

// splitIn returns the split that a path names, or "". A part that names nothing else comes first, and then the last part.
func splitIn(name string) (found string) {
	for part := range strings.SplitSeq(name, "/") {
		split, plain := splits.InName(part)
		if found = cmp.Or(split, found); plain {
			break
		}
	}
	return found
}

// splitByFolders gives items the splits that their folders name at any depth, as images/val2017 does.
func splitByFolders(t *Tree, items []Item) ([]Item, error) {
	byFolder, named := map[string]string{}, false
	for i := range items {
		folder := path.Dir(items[i].Key)
		if _, known := byFolder[folder]; !known {
			byFolder[folder] = splitIn(folder)
		}
		items[i].Split = cmp.Or(items[i].Split, byFolder[folder])
		named = named || items[i].Split != "" && items[i].Split != splits.Default
	}
	return t.listing.keep(items, func(_ int, item *Item) error {
		if named && item.Split == "" && len(t.Options.SplitLists) == 0 {
			return problem.Errorf("its neighbours are in splits, such as train and test, and it is in none: move it into one")
		}
		return nil
	})
}

// countUnused counts the pictures that are in no item as left out, and all other files but so many annotation files as passed over.
func countUnused(t *Tree, items []Item, annotationFiles int) {
	used := map[string]bool{}
	for i := range items {
		used[items[i].Key] = true
		for _, name := range items[i].Files() {
			used[name] = true
		}
	}
	for _, fault := range t.listing.Problems {
		used[fault.Key] = true
	}
	others := 0
	for name := range t.Files() {
		if !t.namesSample(name) {
			others++
		} else if !used[name] {
			t.listing.Unlisted++
		}
	}
	t.listing.Ignored += max(others-annotationFiles, 0)
}
