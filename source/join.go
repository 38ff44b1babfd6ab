package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// join gathers a table's rows into samples. Several rows make one where they
// repeat each other, give one image several boxes, or are the slices of a volume.
type join struct {
	*rowReader
	lines   []int32 // For each item, its first row's. Items start out in their files' places, with 0 here.
	volumes map[string]*volume
}

type volume struct {
	item   int
	slices []slice
}

type slice struct {
	file, line int
	position   float64
	boxes      []float32
	boxClasses string
}

func (l *lister) addRows(ctx context.Context) error {
	reader, err := l.newRowReader(ctx)
	if err != nil {
		return err
	}
	j := join{rowReader: reader, volumes: map[string]*volume{}}
	mentioned := make([]bool, len(l.files.Files))
	if j.volumeAt == absent {
		l.items, j.lines = make([]Item, len(l.files.Files)), make([]int32, len(l.files.Files))
	}
	for line := range j.table.Rows {
		row, err := j.read(line)
		if row.file != absent {
			mentioned[row.file] = true
		}
		if err == nil {
			err = j.add(&row)
		}
		if err != nil {
			j.reject(row.line, row.Key, err)
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if example := slices.IndexFunc(l.files.Files, l.looksLikeSample); len(j.problems) > 1 && example >= 0 && !slices.Contains(mentioned, true) {
		return j.table.fault(fmt.Errorf("%w; no row names a file, and the source has ones like %s: see --root and --path-column", j.problems[0].Err, l.files.Files[example].Name))
	}
	j.stackVolumes()
	j.countRest(mentioned)
	// A sample with one bad row is not known in full.
	l.items = slices.DeleteFunc(l.items, func(item Item) bool { return item.Key == "" || l.withheld[item.Key] })
	sortItems(l.items)
	if len(l.items)+len(l.problems) == 0 {
		return j.table.fault(errors.New("it has no rows under its header"))
	}
	return nil
}

func (j *join) reject(line int, key string, cause error) {
	if key != "" {
		j.withheld[key], cause = true, fmt.Errorf("%s: %w", key, cause)
	}
	j.problems = append(j.problems, j.table.problem(line, key, cause))
}

func (j *join) countRest(mentioned []bool) {
	for i, file := range j.files.Files {
		switch {
		case mentioned[i] || j.isLabelFile(file.Name):
		case j.isNamedLikeSample(file.Name):
			j.unlisted++
		case absolute(j.Path(file.Name)) != absolute(j.table.path):
			j.ignored++
		}
	}
}

func (j *join) add(row *row) error {
	if j.volumeAt != absent {
		return j.addSlice(row)
	}
	item := &j.items[row.file]
	if j.lines[row.file] == 0 {
		*item, j.lines[row.file] = row.Item, int32(row.line)
		return nil
	}
	if err := j.merge(row.file, row); err != nil || len(j.boxColumns) == 0 {
		return err
	}
	item.details.boxes = append(item.details.boxes, row.details.boxes...)
	return nil
}

// merge checks a further row against a sample's first. Where rows are boxes, their lists add up.
func (j *join) merge(i int, row *row) error {
	item := &j.items[i]
	differ := func(column, here, there string) error {
		if here == there {
			return nil
		}
		show := func(cell string) string { return strings.Join(slices.Collect(values(cell)), " ") }
		return fmt.Errorf("its %s is %q here, and %q on line %d", column, show(here), show(there), j.lines[i])
	}
	err := cmp.Or(differ("label", row.Label, item.Label), differ("split", row.Split, item.Split), differ("group", row.Group, item.Group))
	for n, column := range j.featureColumns {
		if cell := row.details.cells[n]; j.features[n].Type.isList() && len(j.boxColumns) > 0 {
			item.details.cells[n] += cell
		} else {
			err = cmp.Or(err, differ(column.Name, cell, item.details.cells[n]))
		}
	}
	return err
}

func (j *join) addSlice(row *row) error {
	v := j.volumes[row.Key]
	if v == nil {
		v = &volume{item: len(j.items)}
		j.volumes[row.Key], j.items, j.lines = v, append(j.items, row.Item), append(j.lines, int32(row.line))
	} else if err := j.merge(v.item, row); err != nil {
		return err
	}
	next := slice{file: row.file, line: row.line, position: row.slice}
	if row.details != nil {
		next.boxes = row.details.boxes
	}
	if j.BoxClassColumn != "" {
		next.boxClasses = *row.details.lastCell()
	}
	v.slices = append(v.slices, next)
	return nil
}

func (j *join) stackVolumes() {
	for i := 0; i < len(j.items) && j.volumeAt != absent; i++ {
		item := &j.items[i]
		rows := j.volumes[item.Key].slices
		slices.SortStableFunc(rows, func(a, b slice) int { return cmp.Compare(a.position, b.position) })
		stack := item.more()
		stack.isVolume, stack.boxes, item.Size = true, nil, 0
		depthOf, positions, boxClasses := map[int]int{}, []float64{}, []string{}
		for n, row := range rows {
			file := j.files.Files[row.file]
			switch depth, repeated := depthOf[row.file]; {
			case repeated && positions[depth] != row.position:
				j.reject(row.line, item.Key, fmt.Errorf("%s is slice %v here, and also slice %v", file.Name, row.position, positions[depth]))
			case !repeated && j.SliceColumn != "" && n > 0 && rows[n-1].position == row.position:
				j.reject(row.line, item.Key, fmt.Errorf("line %d is slice %v too", rows[n-1].line, row.position))
			case !repeated:
				depthOf[row.file], positions = len(stack.files), append(positions, row.position)
				stack.files, item.Size = append(stack.files, file.Name), item.Size+file.Size
			}
			stack.boxes, boxClasses = append(stack.boxes, row.boxes...), append(boxClasses, row.boxClasses)
			stack.boxSlices = append(stack.boxSlices, slices.Repeat([]int64{int64(depthOf[row.file])}, len(row.boxes)/4)...)
		}
		if j.BoxClassColumn != "" {
			*stack.lastCell() = strings.Join(boxClasses, "")
		}
	}
}
