package extract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/label"
)

// maxClasses bounds the list of classes, which has a line for every id up to the greatest.
const maxClasses = 1 << 20

// nameClasses gives each class a name of its own, and labels the rows with those. It returns
// the names by id if packing, which sorts the names that it meets, needs them to keep the ids.
func (t *table) nameClasses(known []string) (list []string, renumbered bool) {
	names, used := map[int64]string{}, map[string]bool{}
	for _, r := range t.rows {
		names[r.class] = cmp.Or(names[r.class], r.label)
	}
	ids := slices.Sorted(maps.Keys(names))
	if renumbered = ids[0] < 0 || ids[len(ids)-1] >= maxClasses; !renumbered {
		ids = make([]int64, max(ids[len(ids)-1]+1, int64(len(known))))
		for id := range ids {
			ids[id] = int64(id)
		}
	}
	for _, id := range ids {
		name := names[id]
		if id >= 0 && id < int64(len(known)) {
			name = known[id]
		}
		name = cmp.Or(label.Normalize(strings.TrimSpace(strings.NewReplacer("\n", " ", "\r", " ").Replace(name))), strconv.FormatInt(id, 10))
		for used[name] {
			name = fmt.Sprintf("%s (%d)", name, id)
		}
		names[id], used[name], list = name, true, append(list, name)
	}
	met := map[string]bool{}
	for _, r := range t.rows {
		r.label, met[names[r.class]] = names[r.class], true
	}
	if renumbered || slices.Equal(list, slices.Sorted(maps.Keys(met))) {
		return nil, renumbered
	}
	return list, false
}
