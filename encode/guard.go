package encode

import (
	"iter"
	"slices"
	"sync"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
)

// guard keeps each picture and each group in one split, so that no model is scored on what it was trained on.
// Splits are written one after another, in the order of splits.ByPrecedence, and a picture stays in the first that has it.
type guard struct {
	off  bool
	base *base

	mutex     sync.Mutex     // For adding to written.
	written   overlap.Places // The pictures of the new samples.
	lastSplit bool
}

// startSplit is called before each split is written. The pictures of the last need not be remembered.
func (g *guard) startSplit(last bool) {
	g.written.Sort()
	g.lastSplit = last
}

// addPicture records a picture for the splits that are written later. It is safe for concurrent use.
func (g *guard) addPicture(picture overlap.Picture, at overlap.Place) {
	if !g.off && !g.lastSplit {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.written.AddPicture(picture, at)
	}
}

// picturesOutside yields the hashes of the pictures in all other splits: first the base's, and then the new ones, each in order.
func (g *guard) picturesOutside(split string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for _, places := range []overlap.Places{g.base.pictures, g.written} {
			for hash, at := range places.All() {
				if g.off || at.Split != split && !yield(hash) {
					return
				}
			}
		}
	}
}

// otherPlace returns where a split other than the given one has a picture with one of some hashes. It is safe for concurrent use.
func (g *guard) otherPlace(split string, hashes ...uint64) (_ overlap.Place, found bool) {
	for _, hash := range hashes {
		if hash == 0 || g.off {
			continue
		}
		for _, at := range append(g.base.pictures.OfPicture(hash), g.written.OfPicture(hash)...) {
			if at.Split != split {
				return at, true
			}
		}
	}
	return overlap.Place{}, false
}

// checkPicture refuses a picture that another split has.
func (g *guard) checkPicture(picture overlap.Picture, split string) error {
	hashes := picture.Hashes()
	if other, found := g.otherPlace(split, hashes[:]...); found && !picture.Blank {
		return problem.Errorf("left out of %s, since the same picture is in %s as %s", split, other.Split, other.Key)
	}
	return nil
}

// checkGroup refuses a group that another split has. That is one of the base's or, if the base lacks the group, that of its first new sample.
func (g *guard) checkGroup(group, split, first string) error {
	if g.off || group == "" {
		return nil
	}
	var known []string
	for _, at := range g.base.groups.OfGroup(group) {
		known = append(known, at.Split)
	}
	if known == nil {
		known = []string{first}
	}
	if !slices.Contains(known, split) {
		return splits.SharedGroup(group, split, known)
	}
	return nil
}
