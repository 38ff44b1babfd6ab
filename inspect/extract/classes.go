package extract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/sample"
)

// classNames names the ids of one field.
type classNames struct {
	known []string         // The manifest's.
	met   map[int64]string // Each id, with the first name that came with it.
}

func (c *classNames) add(field *sample.Field, value sample.Classified) {
	c.known = field.Classes
	if c.met == nil {
		c.met = map[int64]string{}
	}
	value.EachClass(func(id *int64, name []byte) {
		if c.met[*id] == "" {
			c.met[*id] = string(name)
		}
	})
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ", "\x00", " ")

// settle gives each class a distinct name. It returns the names by id if packing needs that list to keep the ids.
func (c *classNames) settle() (list []string) {
	ids := slices.Sorted(maps.Keys(c.met))
	if len(ids) == 0 {
		return nil
	} else if ids[len(ids)-1] >= max(classes.MaxNumbered, int64(len(c.known))) {
		for _, id := range ids {
			c.met[id] = strconv.FormatInt(id, 10) // Packing takes a whole number as the id.
		}
		return nil
	}
	used, numbers := map[string]bool{}, false
	for id := range max(ids[len(ids)-1]+1, int64(len(c.known))) {
		name, met := c.met[id]
		if id < int64(len(c.known)) {
			name = c.known[id]
		}
		name = cmp.Or(label.Normalize(strings.TrimSpace(oneLine.Replace(strings.ToValidUTF8(name, "\ufffd")))), strconv.FormatInt(id, 10))
		for used[name] {
			name = fmt.Sprintf("%s (%d)", name, id)
		}
		used[name], list = true, append(list, name)
		if met {
			c.met[id] = name
		}
		_, notNumber := strconv.ParseFloat(name, 64)
		numbers = numbers || notNumber == nil && name != strconv.FormatInt(id, 10)
	}
	if !numbers && slices.Equal(list, slices.Sorted(maps.Values(c.met))) {
		return nil
	}
	return list
}
