package extract

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
)

// column gives a cell for each slice of each sample.
type column struct {
	name string
	cell func(r *row, slice int) string
}

// render returns the table and the lists of ids by their file names, and the settings that read them.
func (t *table) render(withKeys, keepKeys bool) (files map[string][]byte, settings map[string]any) {
	t.features = slices.DeleteFunc(t.features, func(f *feature) bool { return f.unfit })
	files, settings = map[string][]byte{}, map[string]any{"source": ".", "labels": tableName}
	for setting, classes := range map[string]*classNames{"classes": &t.classes, "box-classes": &t.boxClasses} {
		if list := classes.settle(); list != nil {
			settings[setting], files[setting+".txt"] = setting+".txt", []byte(strings.Join(list, "\n")+"\n")
		}
	}
	if ids := t.ids(); ids != nil {
		settings["ids"], files[idsName] = idsName, ids
	}
	features := t.featureColumns(settings)
	files[tableName] = t.csv(append(t.sampleColumns(settings, features, withKeys, keepKeys && t.keysFit()), features...))
	if t.labelKind == "" {
		settings["label-from"] = "none"
	} else {
		settings["label-kind"] = t.labelKind
	}
	if t.labelKind != "" && t.classes.met == nil {
		settings["allow-empty-labels"] = true
	} else if t.labelKind != "" {
		settings["allow-disjoint-classes"] = true
	}
	if t.plainBytes {
		settings["bytes"] = "*"
	}
	return files, settings
}

// sampleColumns returns the columns for the path, label, split, boxes and key. A name that a feature has taken gets a 2 added.
func (t *table) sampleColumns(settings map[string]any, features []column, withKeys, keepKeys bool) (columns []column) {
	add := func(present bool, name, setting string, cell func(r *row, slice int) string) {
		for present && slices.ContainsFunc(features, func(c column) bool { return strings.EqualFold(plain.Replace(c.name), plain.Replace(name)) }) {
			name += "2"
		}
		if present {
			columns, settings[setting] = append(columns, column{name, cell}), name
		}
	}
	add(true, "path", "path-column", func(r *row, slice int) string { return r.paths[slice] })
	add(t.labelKind != "", "label", "label-column", func(r *row, _ int) string {
		if id, err := strconv.ParseInt(r.label, 10, 64); err == nil && t.classes.met != nil {
			return t.classes.met[id]
		}
		return r.label
	})
	add(true, "split", "split-column", func(r *row, _ int) string { return r.split })
	add(t.hasVolumes, "volume", "volume-column", func(r *row, _ int) string {
		if keepKeys {
			return r.key
		}
		return r.name
	})
	add(t.hasBoxes, "boxes", "boxes", func(r *row, slice int) string { return string(bytes.TrimSpace(r.boxes[slice])) })
	add(len(t.boxClasses.met) > 0, "box_classes", "box-class-column", func(r *row, slice int) string {
		var names []string
		for _, class := range r.boxClasses[slice] {
			names = append(names, t.boxClasses.met[class])
		}
		return spellNames(names)
	})
	add(withKeys, "key", "key-column", func(r *row, _ int) string {
		return strings.ToValidUTF8(strings.ReplaceAll(r.key, "\x00", "\xff"), "\ufffd")
	})
	if !keepKeys || t.hasVolumes {
		delete(settings, "key-column")
	}
	return columns
}

// plain removes what packing ignores in the name of a column.
var plain = strings.NewReplacer("_", "", "-", "", " ", "")

// keysFit reports whether a table can hold the keys, and packing will find them distinct.
func (t *table) keysFit() bool {
	met := map[string]bool{}
	for _, r := range t.rows {
		met[label.Normalize(strings.TrimSpace(r.key))] = true
	}
	return len(met) == len(t.rows) && !slices.ContainsFunc(t.rows, func(r *row) bool { return unfitForCell(r.key) })
}

// ids returns the charset and the further features' classes, unless they are what packing would make of the table.
func (t *table) ids() []byte {
	ids := schema.Description{Charset: t.charset, FeatureClasses: map[string][]string{}}
	characters := map[string]bool{}
	for _, r := range t.rows {
		for _, char := range label.Normalize(r.label) {
			characters[string(char)] = true
		}
	}
	for _, f := range t.features {
		if len(f.Classes) > 0 {
			ids.FeatureClasses[f.Name] = f.Classes
		}
	}
	if len(ids.FeatureClasses) == 0 && (len(ids.Charset) == 0 || slices.Equal(ids.Charset, slices.Sorted(maps.Keys(characters)))) {
		return nil
	}
	text, _ := json.MarshalIndent(ids, "", " ") // Strings cannot fail.
	return append(text, '\n')
}

// columnType returns how a table gives the feature.
func (f *feature) columnType() string {
	one, many := "int", "ints"
	switch {
	case f.stored == proto.Bytes:
		return "text"
	case f.stored == proto.Float:
		one, many = "float", "floats"
	case len(f.Classes) > 0:
		one, many = "class", "classes"
	}
	if f.single {
		return one
	}
	return many
}

func (t *table) featureColumns(settings map[string]any) (columns []column) {
	var stored []string
	for _, f := range t.features {
		f.single = f.single && !slices.ContainsFunc(t.rows, func(r *row) bool { return len(r.values[f]) > 1 })
		kind := f.columnType()
		if f.Name == "group" {
			settings["group-column"] = f.Name
		} else {
			stored = append(stored, f.Name+":"+kind)
		}
		columns = append(columns, column{f.Name, func(r *row, slice int) string {
			if !f.single && kind != "text" && t.hasBoxes && slice > 0 { // Where there are boxes, the lists in a volume's rows add up.
				return ""
			} else if kind == "classes" {
				return spellNames(r.values[f])
			}
			return strings.Join(r.values[f], " ")
		}})
	}
	if len(stored) > 0 {
		settings["columns"] = stored
	}
	return columns
}

// spellNames gives a JSON list, since a name may hold any separator.
func spellNames(names []string) string {
	if len(names) == 0 {
		return ""
	}
	list, _ := json.Marshal(names) // Strings cannot fail.
	return string(list)
}

// guard starts a cell that a spreadsheet would run. It also ends that column's name, which tells packing to remove it.
const guard = "'"

func isFormula(cell string) bool {
	if cell = strings.TrimSpace(cell); strings.IndexAny(cell, "=+-@") != 0 {
		return false
	}
	_, notNumber := strconv.ParseFloat(cell, 64)
	return notNumber != nil
}

func (t *table) csv(columns []column) []byte {
	var text bytes.Buffer
	lines, cells, guarded := csv.NewWriter(&text), make([]string, len(columns)), make([]bool, len(columns))
	for i, c := range columns {
		for r, slice := range t.slices {
			guarded[i] = guarded[i] || isFormula(c.cell(r, slice))
		}
		if cells[i] = c.name; guarded[i] {
			cells[i] += guard
		}
	}
	_ = lines.Write(cells) // A Buffer cannot fail.
	for r, slice := range t.slices {
		for i, c := range columns {
			if cells[i] = c.cell(r, slice); guarded[i] && (isFormula(cells[i]) || strings.HasPrefix(cells[i], guard)) {
				cells[i] = guard + cells[i]
			}
		}
		_ = lines.Write(cells)
	}
	lines.Flush()
	return text.Bytes()
}

func (t *table) slices(yield func(*row, int) bool) {
	for _, r := range t.rows {
		for slice := range r.paths {
			if !yield(r, slice) {
				return
			}
		}
	}
}
