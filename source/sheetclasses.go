package source

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/table"
)

// nameClasses gives columns the names of their classes, from Hugging Face's description of a feature.
func (s *sheet) nameClasses(name string, feature gjson.Result) {
	switch kind := feature.Get("_type").Str; {
	case kind == "ClassLabel" && s.byName[name] != nil && s.byName[name].Kind <= columnar.Int:
		s.byName[name].classes = distinctNames(feature.Get("names").Array())
	case kind != "":
		s.nameClasses(name, feature.Get("feature"))
	case feature.IsArray():
		s.nameClasses(name, feature.Get("0"))
	case feature.IsObject():
		for key, member := range feature.ForEach {
			s.nameClasses(strings.TrimPrefix(name+".", ".")+key.Str, member)
		}
	}
}

// distinctNames adds its id to a name that is empty or taken, as ImageNet's second crane is.
func distinctNames(typed []gjson.Result) (names []string) {
	taken := map[string]bool{"": true}
	for id, value := range typed {
		name := label.Normalize(table.Trim(value.String()))
		if taken[name] {
			name = strings.TrimSpace(fmt.Sprintf("%s (%d)", name, id))
		}
		taken[name], names = true, append(names, name)
	}
	return names
}

// spellClasses turns the ids in columns of classes into names. The id -1 means that there is no class.
func (s *sheet) spellClasses() {
	for c := range s.left {
		for row := 0; row < c.cells.Len() && c.classes != nil; row++ {
			ids := c.cell(row)
			c.cells.Set(row, "")
			for id := range values(ids) {
				if name := className(c.classes, id); name != "" {
					s.add(c, row, name)
				} else if id != noClass || c.IsList {
					s.faults[row] = fmt.Errorf("its %s is %s, and the classes run from 0 to %d", c.Name, id, len(c.classes)-1)
				}
			}
		}
	}
}

const noClass = "-1"
