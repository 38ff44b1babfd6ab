package extract

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
)

// column gives a cell for each slice of each sample.
type column struct {
	name string
	cell func(r *row, slice int) string
}

// render returns the table as CSV, and the recipe that reads it, which starts from the given settings.
func (t *table) render(settings map[string]any, withKeys bool) (text, recipe []byte, err error) {
	slices.SortFunc(t.rows, func(a, b *row) int { return cmp.Compare(a.name, b.name) })
	features := t.featureColumns(settings)
	var columns []column
	add := func(present bool, name, setting string, cell func(r *row, slice int) string) {
		for slices.ContainsFunc(features, func(c column) bool { return strings.EqualFold(plain.Replace(c.name), plain.Replace(name)) }) {
			name += "2"
		}
		if present {
			columns, settings[setting] = append(columns, column{name, cell}), name
		}
	}
	add(true, "path", "path-column", func(r *row, slice int) string { return r.paths[slice] })
	add(t.labelKind != schema.NoLabel, "label", "label-column", func(r *row, _ int) string { return cmp.Or(t.classes[r.class], r.text) })
	add(true, "split", "split-column", func(r *row, _ int) string { return r.split })
	add(t.hasVolumes, "volume", "volume-column", func(r *row, _ int) string { return r.name })
	add(t.hasBoxes, "boxes", "boxes", func(r *row, slice int) string { return strings.TrimSpace(r.boxes[slice]) })
	add(len(t.boxClasses) > 0, "box_classes", "box-class-column", func(r *row, slice int) string {
		var names []string
		for _, class := range r.boxClasses[slice] {
			names = append(names, t.boxClasses[class])
		}
		return spellNames(names)
	})
	add(withKeys, "key", "", func(r *row, _ int) string {
		return strings.ToValidUTF8(strings.ReplaceAll(r.key, "\x00", "\xff"), "\ufffd")
	})
	delete(settings, "")
	t.describeContent(settings)

	if recipe, err = yaml.Marshal(settings); err != nil {
		return nil, nil, err
	}
	return t.csv(append(columns, features...)), append([]byte("# Packs these files again: tfshard pack "+RecipeName+" OUT\n"), recipe...), nil
}

// plain removes what packing ignores in the name of a column.
var plain = strings.NewReplacer("_", "", "-", "", " ", "")

func (t *table) describeContent(settings map[string]any) {
	if t.labelKind == schema.NoLabel {
		settings["label-from"] = "none"
	} else {
		settings["label-kind"] = t.labelKind.String()
	}
	if t.labelKind == schema.Text {
		settings["allow-empty-labels"] = true
	}
	if t.plainBytes != "" {
		settings["bytes"] = "*"
	}
}

var listTypes = map[source.Type]source.Type{source.Int: source.Ints, source.Float: source.Floats, source.Class: source.Classes}

func (t *table) featureColumns(settings map[string]any) (columns []column) {
	var stored []string
	for i, f := range t.features {
		if !slices.ContainsFunc(t.rows, func(r *row) bool { return r.values[i] != nil }) {
			continue
		}
		isList := listTypes[f.kind] != "" && slices.ContainsFunc(t.rows, func(r *row) bool { return r.values[i] != nil && len(r.values[i]) != 1 })
		if isList {
			f.kind = listTypes[f.kind]
		}
		if f.name == source.GroupFeature {
			settings["group-column"] = f.name
		} else {
			stored = append(stored, f.name+":"+string(f.kind))
		}
		columns = append(columns, column{f.name, func(r *row, slice int) string {
			if isList && t.hasBoxes && slice > 0 { // Where there are boxes, the lists in a volume's rows add up.
				return ""
			} else if f.kind == source.Classes {
				return spellNames(r.values[i])
			}
			return strings.Join(r.values[i], " ")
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
