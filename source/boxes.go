package source

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

var boxFormats = []string{"cxcywh", "xyxy", "xywh"}

// boxNames says what the name of a column holds, for the x axis. The patterns are in the order of a box's numbers.
var boxNames = []struct {
	pattern *regexp.Regexp
	format  string // The format that the name implies, or "".
}{
	{regexp.MustCompile(`^(c|cent(er|re)|mid)x$|^x(c|cent(er|re)|mid)$`), "cxcywh"},
	{regexp.MustCompile(`^(x0?|xmin|minx|left|xleft|startx|xstart|xtl|tlx)$`), ""},
	{regexp.MustCompile(`^x1$`), "xyxy"},
	{regexp.MustCompile(`^(x2|xmax|maxx|right|xright|endx|xend|xbr|brx)$`), "xyxy"},
	{regexp.MustCompile(`^(w|width)$`), "xywh"},
}

var (
	boxNameNoise = regexp.MustCompile(`b?box|[^a-z0-9]`)
	corners      = strings.NewReplacer("topleft", "min", "upperleft", "min", "bottomright", "max", "lowerright", "max")
	notASize     = regexp.MustCompile(`(?i)max|right|bottom|cent(er|re)|[xy]_?2|lr[xy]`)
	yAsX         = strings.NewReplacer("y", "x", "top", "left", "bottom", "right", "height", "width")
)

// readBoxNames puts a box's columns in the order x, y, x, y, and returns the format that their names imply.
// Names that say nothing, such as a, b, c and d, stay in their order and are xywh. If they only hint at another format, it is "".
func readBoxNames(columns []string) (ordered []string, format string) {
	type meaning struct {
		column string
		rank   int // In boxNames.
	}
	var axes [2][]meaning
	for _, column := range columns {
		name, axis := corners.Replace(boxNameNoise.ReplaceAllString(strings.ToLower(column[sharedStart(columns):]), "")), 0
		if i := slices.IndexFunc(boxFormats, func(format string) bool { return strings.Contains(name, format) }); i >= 0 && len(columns) == 1 {
			return columns, boxFormats[i]
		} else if name == "h" {
			name, axis = "w", 1
		} else if asX := yAsX.Replace(name); asX != name {
			name, axis = asX, 1
		}
		for rank, known := range boxNames {
			if known.pattern.MatchString(name) {
				axes[axis] = append(axes[axis], meaning{column, rank})
			}
		}
	}
	for _, axis := range axes {
		if len(axis) != 2 && len(columns) > 1 && slices.ContainsFunc(columns, notASize.MatchString) {
			return columns, ""
		} else if len(axis) != 2 {
			return columns, "xywh"
		}
		slices.SortStableFunc(axis, func(a, b meaning) int { return a.rank - b.rank })
	}
	x, y := axes[0], axes[1]
	if format = cmp.Or(boxNames[x[1].rank].format, "xywh"); format == "xywh" && x[0].rank == 0 {
		format = "cxcywh"
	}
	return []string{x[0].column, y[0].column, x[1].column, y[1].column}, format
}

// sharedStart returns the length of the words that all names start with, such as "face_".
func sharedStart(names []string) (length int) {
	for i, char := range names[0] {
		if strings.ContainsRune("_./ ", char) && !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, names[0][:i+1]) }) {
			length = i + 1
		}
	}
	return length
}

// parseBoxes turns parsed numbers in a format into x, y, width and height.
func parseBoxes(numbers, format string, inPixels bool) (boxes []float32, err error) {
	for text := range values(numbers) {
		number, _ := strconv.ParseFloat(text, 32)
		boxes = append(boxes, float32(number))
	}
	if len(boxes)%4 != 0 {
		return nil, fmt.Errorf("a box needs four numbers, and there are %d", len(boxes))
	}
	for box := range slices.Chunk(boxes, 4) {
		switch format {
		case "xyxy":
			box[2], box[3] = box[2]-box[0], box[3]-box[1]
		case "cxcywh":
			box[0], box[1] = box[0]-box[2]/2, box[1]-box[3]/2
		}
		checked := sample.Box{X: box[0], Y: box[1], Width: box[2], Height: box[3]}
		switch {
		case !(box[2] > 0 && box[3] > 0):
			return nil, problem.Errorf("its box has no area: check {Options.BoxFormat}")
		case inPixels:
			continue
		case checked.Check() != nil:
			return nil, problem.Errorf("its box reaches outside 0 to 1: check {Options.BoxFormat}, and pass {Options.BoxPixels} if it is in pixels")
		}
		box[0], box[1], box[2], box[3] = checked.X, checked.Y, checked.Width, checked.Height
	}
	return boxes, nil
}

// scaleBoxes turns pixels of the upright image into fractions of it.
func scaleBoxes(boxes []sample.Box, on *sample.Image) error {
	if len(boxes) == 0 {
		return nil
	}
	size, err := on.Size()
	if err != nil {
		return err
	}
	width, height := float32(size.X), float32(size.Y)
	for i, b := range boxes {
		boxes[i] = sample.Box{X: b.X / width, Y: b.Y / height, Width: b.Width / width, Height: b.Height / height, Slice: b.Slice}
		if boxes[i].Check() != nil {
			return problem.Errorf("its box of %vx%v at %v,%v reaches outside its %vx%v pixels: check {Options.BoxFormat}", b.Width, b.Height, b.X, b.Y, width, height)
		}
	}
	return nil
}
