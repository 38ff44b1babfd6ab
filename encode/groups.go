package encode

import (
	"cmp"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
)

// heldGroups is the most groups that a Writer keeps in memory.
var heldGroups = 1 << 18

// groupLog keeps each of a Writer's groups in one split. It holds the first groups in memory, so that Add
// can refuse a sample. The rest wait on disk, and Commit checks them.
type groupLog struct {
	guard *guard
	held  map[string]string // The split of each group.
	rest  overlap.Places
}

func newGroupLog(g *guard) groupLog { return groupLog{g, map[string]string{}, overlap.NewPlaces()} }

// claim notes a sample's group, unless another split is known to have it.
func (l *groupLog) claim(group, split string, key []byte) error {
	first, isHeld := l.held[group]
	switch err := l.guard.checkGroup(group, split, cmp.Or(first, split)); {
	case err != nil || isHeld || group == "" || l.guard.off:
		return err
	case len(l.held) < heldGroups:
		l.held[group] = split
	default:
		l.rest.AddGroup(group, overlap.Place{Split: split, Key: string(key)})
	}
	return nil
}

// checkRest refuses a group on disk that is in two splits.
func (l *groupLog) checkRest(to *target) error {
	l.rest.Sort()
	for first, second := range l.rest.Shared() {
		if err := l.guard.checkGroup(second.Group, second.Split, first.Split); err != nil {
			return to.faultIn([]byte(second.Key), err)
		}
	}
	return l.rest.Err()
}

func (l *groupLog) close() {
	l.held = nil
	l.rest.Close()
}
