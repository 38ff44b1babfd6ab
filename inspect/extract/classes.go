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

// maxClasses bounds a list of classes, which has a line for every id up to the greatest.
const maxClasses = 1 << 20

// classes holds the ids that were met, each with the first name that came with it.
type classes map[int64]string

func (c classes) add(id int64, name []byte) {
	if c[id] == "" {
		c[id] = string(name)
	}
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ", "\x00", " ")

// settle gives each class a name of its own, by choice the manifest's. It returns the names by
// id if packing, which sorts the names that it meets, needs that list to keep the ids.
func (c classes) settle(known []string) (list []string, renumbered bool) {
	ids := slices.Sorted(maps.Keys(c))
	if len(ids) == 0 {
		return nil, false
	}
	if renumbered = ids[0] < 0 || ids[len(ids)-1] >= maxClasses; !renumbered {
		ids = make([]int64, max(ids[len(ids)-1]+1, int64(len(known))))
		for id := range ids {
			ids[id] = int64(id)
		}
	}
	used := map[string]bool{}
	for _, id := range ids {
		name, met := c[id]
		if id >= 0 && id < int64(len(known)) {
			name = known[id]
		}
		name = cmp.Or(label.Normalize(strings.TrimSpace(oneLine.Replace(strings.ToValidUTF8(name, "\ufffd")))), strconv.FormatInt(id, 10))
		for used[name] {
			name = fmt.Sprintf("%s (%d)", name, id)
		}
		if used[name], list = true, append(list, name); met {
			c[id] = name
		}
	}
	if renumbered || slices.Equal(list, slices.Sorted(maps.Values(c))) {
		return nil, renumbered
	}
	return list, false
}
