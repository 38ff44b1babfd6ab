package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
)

// metadataFiles are Hugging Face's image folders: each row of a metadata.csv or metadata.jsonl names a picture from that file's folder.
type metadataFiles struct{ withSheet }

const fileNameColumn = "file_name"

var (
	mentionsFileName = regexp.MustCompile(`(?i)file[_ ]name`)
	namedFileColumn  = regexp.MustCompile(`\w+_file_name`)
)

func isMetadata(name string) bool {
	return isAmong(path.Base(name), []string{"metadata.csv", "metadata.jsonl"})
}

func (metadataFiles) Recognizes(ctx context.Context, t *Tree) bool {
	return len(t.Options.Bytes) == 0 && slices.ContainsFunc(probe(t, isMetadata), func(name string) bool { return holds(ctx, t, name, mentionsFileName) })
}

// metadataListing gathers the rows of all files.
type metadataListing struct {
	*sheet
	tree      *Tree
	items     []Item
	pictures  []string // The columns that name files. The image's comes first.
	mentioned []bool   // For each file of the tree.
}

func (metadataFiles) List(ctx context.Context, t *Tree) (Samples, error) {
	var names []string
	for _, file := range filesWhere(t, isMetadata) {
		names = append(names, file.Key)
	}
	if len(names) == 0 {
		return Samples{}, errors.New("it holds no metadata.csv or metadata.jsonl")
	}
	l := metadataListing{sheet: newSheet(), tree: t, mentioned: make([]bool, t.catalog.Files.Len())}
	for _, name := range names {
		if err := l.addFile(ctx, name); err != nil {
			return Samples{}, inFile(t.place(name).Path(), err)
		}
	}
	countUnmentioned(t, &tableFile{}, l.mentioned)
	reader := &recordReader{Store: pictureFiles{}}
	for _, column := range l.pictures[1:] {
		reader.Further = append(reader.Further, cmp.Or(pictureOfColumn(column), "image"))
	}
	if !l.hasAnnotations() && len(reader.Further) == 0 && t.Options.LabelColumn == "" && mayBeClassFolders(t, l.items) {
		t.labels.from = cmp.Or(t.labels.from, fromFolder)
	}
	return l.samples(ctx, t, l.items, reader)
}

// hasAnnotations reports whether any column is named like a label or like objects.
func (s *sheet) hasAnnotations() bool {
	return slices.ContainsFunc(s.columns, func(c *sheetColumn) bool {
		return isAmong(c.Name, slices.Concat(classColumns, textColumns)) || strings.HasPrefix(c.Name, "objects.")
	})
}

// pictureOfColumn returns mask for mask_file_name, and "" for file_name.
func pictureOfColumn(column string) string {
	return strings.TrimSuffix(column[:len(column)-len(fileNameColumn)], "_")
}

func (l *metadataListing) addFile(ctx context.Context, name string) error {
	t := l.tree
	own, _ := t.catalog.find(name)
	l.mentioned[own] = true
	text, err := t.ReadText(ctx, name)
	if err != nil {
		return err
	}
	file := &tableFile{path: t.place(name).Path()}
	root := absolute(t.listing.root.Path())
	file.resolver = resolver{t.catalog, t.namesSample, root, absolute(path.Join(root, path.Dir(name)))}
	key := cmp.Or(t.Options.PathColumn, namedFileColumn.FindString(text[:min(len(text), probeSize)]), fileNameColumn)
	if file.Table, err = table.Parse(file.path, table.TextOf(text), table.Options{Key: key, IsPath: file.isPath}); err != nil {
		return err
	}
	positions, err := l.findPictures(file)
	if err != nil {
		return err
	}
	lines, typed := map[string]int{}, map[int]string{}
	for number, line := range table.Lines(text) {
		if hasEnding(name, ".jsonl") {
			typed[number] = table.Trim(line)
		}
	}
	commas := decimalCommas(file)
	for row := range file.Rows {
		item, err := l.findFiles(file, row, positions)
		if first := lines[item.Key]; err == nil && first > 0 {
			err = fmt.Errorf("line %d names %s too: give each picture one row", first, item.Key)
		}
		if err != nil {
			t.listing.report(file.problem(row.Line, item.Key, err))
			continue
		}
		for _, at := range commas {
			row.Cells[at] = strings.Replace(row.Cells[at], ",", ".", 1)
		}
		l.addCells(file, row, typed[row.Line], positions)
		if item.Split, lines[item.Key] = splitIn(path.Dir(name)), row.Line; item.Split == "" {
			item.Split = splitOfFolders(path.Dir(item.Key))
		}
		l.items = append(l.items, item)
	}
	for _, at := range positions {
		l.take(anyColumn, file.Columns[at])
	}
	return ctx.Err()
}

// decimalCommas returns the columns of a table with semicolons that hold only numbers, which may be written 0,5.
func decimalCommas(file *tableFile) (positions []int) {
	isText := func(cell string) bool {
		return cell != "" && !plainNumber.MatchString(strings.Replace(table.Trim(cell), ",", ".", 1))
	}
	for at := range file.Columns {
		if file.Semicolons && !slices.ContainsFunc(slices.Collect(file.cells(at)), isText) {
			positions = append(positions, at)
		}
	}
	return positions
}

// splitOfFolders returns the split of a folder below the top one that is named for nothing else, as in images/train, or "".
func splitOfFolders(folders string) string {
	top, below, nested := strings.Cut(folders, "/")
	second, _, _ := strings.Cut(below, "/")
	if split, plain := splits.InName(second); nested && plain && isAmong(top, append(imageFolders, "data")) {
		return split
	}
	return ""
}

// findPictures returns the positions of the columns that name files.
func (l *metadataListing) findPictures(file *tableFile) (positions []int, _ error) {
	if l.pictures == nil {
		byPicture := map[string]string{}
		for _, column := range file.Columns {
			if column = table.Trim(column); hasEnding(column, "_"+fileNameColumn) || isAmong(column, []string{fileNameColumn, "file name"}) {
				column = strings.ReplaceAll(column, " ", "_")
				byPicture[pictureOfColumn(column)], l.pictures = column, append(l.pictures, pictureOfColumn(column))
			}
		}
		imageFirst(l.pictures)
		for i, picture := range l.pictures {
			l.pictures[i] = byPicture[picture]
		}
		if o := &l.tree.Options; o.PathColumn != "" || len(l.pictures) == 0 {
			l.pictures = []string{cmp.Or(o.PathColumn, fileNameColumn)}
		}
	}
	for _, column := range l.pictures {
		at, err := file.Column(column)
		if positions = append(positions, at); err != nil {
			return nil, problem.Errorf("%w (see {Options.PathColumn})", err)
		}
	}
	return positions, nil
}

// findFiles starts a row's item.
func (l *metadataListing) findFiles(file *tableFile, row table.Row, positions []int) (item Item, _ error) {
	if row.Err != nil {
		return item, row.Err
	}
	var names []string
	for _, at := range positions {
		typed := table.Trim(row.Cells[at])
		if typed == "" {
			return item, fmt.Errorf("its %s is empty", file.Columns[at])
		}
		i, found := file.find(strings.TrimPrefix(path.Join(file.table, slashed(typed)), file.root))
		if !found {
			var err error
			if i, err = file.resolve(typed); err != nil {
				return item, err
			}
		}
		l.mentioned[i], names, item.Size = true, append(names, file.Files.At(i).Name), item.Size+file.Files.At(i).Size
	}
	item.Key = names[0]
	item.Attach(&record{}, names...)
	return item, nil
}

// addCells adds the next item's row. A line of JSON states its types, and those of other cells are guessed.
func (l *metadataListing) addCells(file *tableFile, row table.Row, object string, pictures []int) {
	if object != "" {
		_ = l.addObject(len(l.items), object) // The table has checked it.
		return
	}
	for at, cell := range row.Cells {
		if name := table.Trim(file.Columns[at]); name != "" && !slices.Contains(pictures, at) {
			l.addTyped(len(l.items), name, cell)
		}
	}
}
