package encode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
)

// guard keeps each picture and each group in one split, so that no model is scored on what it was trained on.
// Splits are written one after another, in the order of splits.ByPrecedence, and a picture stays in the first that has it.
type guard struct {
	off       bool
	pictures  []placement // pictures[:sorted] are in the order of their hashes.
	sorted    int
	lastSplit bool
	groups    map[string][]string // The splits of each group.
}

// placement says where a picture is. The key may be unknown.
type placement struct {
	hash       uint64
	split, key string
}

// addPicture records a picture for the splits that are written later. The hash 0 stands for none.
func (g *guard) addPicture(hashes picture, split, key string) {
	for _, hash := range slices.Compact(hashes[:]) {
		if !g.off && hash != 0 {
			g.pictures = append(g.pictures, placement{hash, split, key})
		}
	}
}

// sortPictures makes the recorded pictures visible to otherPlace.
func (g *guard) sortPictures() {
	slices.SortStableFunc(g.pictures, func(a, b placement) int { return cmp.Compare(a.hash, b.hash) })
	g.sorted = len(g.pictures)
}

// startSplit is called before each split is written. The pictures of the last need not be remembered.
func (g *guard) startSplit(last bool) {
	g.sortPictures()
	g.lastSplit = last
}

// picturesOutside returns the sorted hashes of the pictures in all other splits.
func (g *guard) picturesOutside(split string) (pictures []uint64) {
	for _, placed := range g.pictures[:g.sorted] {
		if placed.split != split {
			pictures = append(pictures, placed.hash)
		}
	}
	return pictures
}

// otherPlace returns where a split other than the given one has a picture, or nil.
func (g *guard) otherPlace(hashes picture, split string) *placement {
	known := g.pictures[:g.sorted]
	for _, hash := range hashes {
		i, _ := slices.BinarySearchFunc(known, hash, func(p placement, hash uint64) int { return cmp.Compare(p.hash, hash) })
		for ; i < len(known) && known[i].hash == hash; i++ {
			if known[i].split != split {
				return &known[i]
			}
		}
	}
	return nil
}

// claimPicture is addPicture, but refuses a picture that another split has.
func (g *guard) claimPicture(hashes picture, split, key string) error {
	other := g.otherPlace(hashes, split)
	if other == nil {
		if !g.lastSplit {
			g.addPicture(hashes, split, key)
		}
		return nil
	}
	where := other.split
	if other.key != "" {
		where = fmt.Sprintf("%s as %s", other.split, other.key)
	}
	return problem.Errorf("left out of %s, since the same picture is in %s", split, where)
}

func (g *guard) addGroup(group, split string) {
	if g.groups == nil {
		g.groups = map[string][]string{}
	}
	if group != "" && !slices.Contains(g.groups[group], split) {
		g.groups[group] = append(g.groups[group], split)
	}
}

// claimGroup is addGroup, but refuses a group that another split has.
func (g *guard) claimGroup(group, split string) error {
	if known := g.groups[group]; !g.off && len(known) > 0 && !slices.Contains(known, split) {
		return splits.SharedGroup(group, split, known)
	}
	g.addGroup(group, split)
	return nil
}
