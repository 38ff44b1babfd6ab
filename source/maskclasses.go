package source

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// maskClassFiles are the lists of labelme, CVAT, CamVid and Roboflow.
var maskClassFiles = []string{"class_names.txt", "labelmap.txt", "class_dict.csv", "label_colors.txt", "_classes.csv"}

const (
	cellBreaks   = " \t,;:\""
	colorPart    = `(\d{1,3})(?:\.0+)?`
	decimalColor = colorPart + `[\s,;"]+` + colorPart + `[\s,;"]+` + colorPart
)

var (
	hexColor = regexp.MustCompile(`#([[:xdigit:]]{6})\b`)
	// A colour ends its line, but for CVAT's further cells, or else starts it.
	decimalColors = []*regexp.Regexp{
		regexp.MustCompile(`[(\[]?\b` + decimalColor + `\W*(:.*)?$`),
		regexp.MustCompile(`^\W*` + decimalColor + `\b[)\]]?`),
	}
	leadingID = regexp.MustCompile(`^(\d+)[\s,;:"]+(\S.*)`)
)

// readMaskClasses reads Options.MaskClassList, or else a list with a usual name. Without either it returns nothing.
func readMaskClasses(ctx context.Context, t *Tree) (names []string, colors map[uint32]uint16, err error) {
	found := filesWhere(t, func(name string) bool { return isAmong(path.Base(name), maskClassFiles) })
	var place tree.Place
	switch {
	case t.Options.MaskClassList != "":
		if place, err = locate(ctx, t, t.Options.MaskClassList, t.Options.Fold); err != nil {
			return nil, nil, err
		}
	case len(found) > 0:
		place = t.place(found[0].Key)
	default:
		return nil, nil, nil
	}
	text, err := place.ReadText(ctx, t.encoding)
	if err == nil {
		names, colors, err = parseMaskClasses(text)
	}
	return names, colors, inFile(place.Path(), err)
}

// maskClass is a line of a list: a name, perhaps after an id, and perhaps with a colour as R, G, B or #RRGGBB.
type maskClass struct {
	line     int
	id, name string
	color    int64 // Or -1.
}

func parseMaskClasses(text string) (_ []string, colors map[uint32]uint16, _ error) {
	var rows []maskClass
	for number, line := range table.Lines(text) {
		row := parseMaskClass(table.Trim(line))
		// labelme lists the id -1 first, as __ignore__.
		if row.line = number; !strings.HasPrefix(row.name, "#") && row.name != "__ignore__" && (row.name != "" || row.color >= 0) {
			rows = append(rows, row)
		}
	}
	isBare := func(row maskClass) bool { return row.id == "" && row.color < 0 }
	if len(rows) == 1 && isBare(rows[0]) {
		rows = spreadLine(rows[0])
	}
	for len(rows) > 1 && isBare(rows[0]) && !isBare(rows[len(rows)-1]) {
		rows = rows[1:] // A title or a header.
	}
	names, colors := classTable{}, map[uint32]uint16{}
	for i, row := range rows {
		if row.id == "" {
			row.id = strconv.Itoa(i)
		}
		id, err := strconv.ParseUint(row.id, 10, 16)
		_, taken := colors[uint32(row.color)]
		switch {
		case err != nil:
			err = fmt.Errorf("the id %s does not fit a mask", row.id)
		case row.color > white:
			err = fmt.Errorf("the colour of %q has a part above 255", row.name)
		case taken:
			err = fmt.Errorf("%q has the colour of an earlier class", row.name)
		default:
			err = names.add(row.id, row.name)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", row.line, err)
		} else if row.color >= 0 {
			colors[uint32(row.color)] = uint16(id)
		}
	}
	return names.byID(), colors, nil
}

// spreadLine returns the classes of a list that is one line: several with commas or the like between them, or else the one that is not background.
func spreadLine(only maskClass) (rows []maskClass) {
	names := strings.FieldsFunc(only.name, func(char rune) bool { return strings.ContainsRune(",;\t", char) })
	if len(names) == 1 && isAmong(strings.Trim(names[0], "_"), []string{"background", "bg"}) {
		names = append(names, "foreground")
	} else if len(names) == 1 {
		names = []string{"background", names[0]}
	}
	for _, only.name = range names {
		only.name = strings.Trim(only.name, cellBreaks+"'[]")
		rows = append(rows, only)
	}
	return rows
}

func parseMaskClass(line string) maskClass {
	row := maskClass{color: -1}
	if found := hexColor.FindStringSubmatch(line); found != nil {
		row.color, _ = strconv.ParseInt(found[1], 16, 64)
		line = strings.Replace(line, found[0], "", 1)
	}
	for _, pattern := range decimalColors {
		if at := pattern.FindStringSubmatchIndex(line); at != nil && row.color < 0 {
			row.color = 0
			for part := range 3 {
				value, _ := strconv.ParseInt(line[at[2*part+2]:at[2*part+3]], 10, 64)
				row.color |= value<<(16-8*part) | value>>8<<24 // A part above 255 makes it larger than white.
			}
			line = line[:at[0]] + line[at[1]:]
		}
	}
	row.name = strings.Trim(line, cellBreaks)
	if found := leadingID.FindStringSubmatch(row.name); found != nil {
		row.id, row.name = found[1], found[2]
	}
	return row
}
