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
	"github.com/tfshard/tfshard/internal/records/spill"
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
	items     *spill.List[Item]
	pictures  []string // The columns that name files. The image's comes first.
	mentioned []bool   // For each file of the tree.
	// firstLines has the line that made each file an image. Lines are counted on through all metadata files, and linesBefore is where this one's start.
	firstLines  []uint32
	linesBefore int
	hasRows     bool
}

func (metadataFiles) List(ctx context.Context, t *Tree) (Samples, error) {
	var names []string
	for _, file := range filesWhere(t, isMetadata) {
		names = append(names, file.Key)
	}
	if len(names) == 0 {
		return Samples{}, errors.New("it holds no metadata.csv or metadata.jsonl")
	}
	files := t.catalog.Files.Len()
	l := metadataListing{sheet: newSheet(t), tree: t, items: t.newItems(), mentioned: make([]bool, files), firstLines: make([]uint32, files)}
	for _, name := range names {
		if err := l.addFile(ctx, name); err != nil {
			return Samples{}, inFile(t.place(name).Path(), err)
		}
	}
	if !l.hasRows {
		return Samples{}, problem.InFilef(t.place(names[0]).Path(), "it has no rows under its header")
	}
	countUnmentioned(t, "", l.mentioned)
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
		return isAmong(c.Name, classColumns) || isAmong(c.Name, textColumns) || strings.HasPrefix(c.Name, "objects.")
	})
}

// pictureOfColumn returns mask for mask_file_name, and "" for file_name.
func pictureOfColumn(column string) string {
	return strings.TrimSuffix(column[:len(column)-len(fileNameColumn)], "_")
}

func (l *metadataListing) addFile(ctx context.Context, name string) (err error) {
	t := l.tree
	own, _ := t.catalog.find(name)
	l.mentioned[own.at] = true
	buffer := temporary(t, new(spill.Buffer))
	defer buffer.Close()
	if err := t.place(name).CopyText(ctx, buffer, t.encoding, maxTableSize); err != nil {
		return err
	}
	text := table.Text{SectionReader: buffer.Content()}
	file := &tableFile{path: t.place(name).Path()}
	root := absolute(t.listing.root.Path())
	file.resolver = resolver{t.catalog, t.namesSample, root, absolute(path.Join(root, path.Dir(name)))}
	key := cmp.Or(t.Options.PathColumn, namedFileColumn.FindString(text.Slice(0, min(text.Size(), probeSize))), fileNameColumn)
	if file.Table, err = table.Parse(file.path, text, table.Options{Key: key, IsPath: file.isPath}); err != nil {
		return err
	}
	positions, err := l.findPictures(file)
	if err != nil {
		return err
	}
	commas, split, before := decimalCommas(file), splitIn(path.Dir(name)), l.linesBefore
	for row := range file.Rows {
		l.hasRows = true
		item, image, err := l.findFiles(file, row, positions)
		if err == nil && int(l.firstLines[image]) > before {
			err = fmt.Errorf("line %d names %s too: give each picture one row", int(l.firstLines[image])-before, item.Key)
		}
		if err != nil {
			t.listing.report(file.problem(row.Line, item.Key, err))
			continue
		}
		for _, at := range commas {
			row.Cells[at] = strings.Replace(row.Cells[at], ",", ".", 1)
		}
		if hasEnding(name, ".jsonl") && row.Object != "" { // It states its types.
			_ = l.addObject(l.items.Len(), row.Object) // The table has checked it.
		} else {
			l.addCells(file, row, positions)
		}
		if item.Split = split; split == "" {
			item.Split = splitOfFolders(path.Dir(item.Key))
		}
		l.items.Append(item)
		l.linesBefore = before + row.Line
		l.firstLines[image] = uint32(l.linesBefore)
	}
	for _, at := range positions {
		l.take(anyColumn, file.Columns[at])
	}
	return ctx.Err()
}

// decimalCommas returns the columns of a table with semicolons that hold only numbers, which may be written 0,5.
func decimalCommas(file *tableFile) (positions []int) {
	if !file.Semicolons {
		return nil
	}
	for at := range file.Columns {
		positions = append(positions, at)
	}
	for row := range file.Rows {
		positions = slices.DeleteFunc(positions, func(at int) bool {
			return row.Err == nil && row.Cells[at] != "" && !plainNumber.MatchString(strings.Replace(table.Trim(row.Cells[at]), ",", ".", 1))
		})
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

// findFiles starts a row's item, and returns the position of its image too.
func (l *metadataListing) findFiles(file *tableFile, row table.Row, positions []int) (item Item, image int, _ error) {
	if row.Err != nil {
		return item, absent, row.Err
	}
	var names []string
	for _, at := range positions {
		typed := table.Trim(row.Cells[at])
		if typed == "" {
			return item, absent, fmt.Errorf("its %s is empty", file.Columns[at])
		}
		picture, found := file.find(strings.TrimPrefix(path.Join(file.table, slashed(typed)), file.root))
		if !found {
			var err error
			if picture, err = file.resolve(typed); err != nil {
				return item, absent, err
			}
		}
		if names == nil {
			image = picture.at
		}
		l.mentioned[picture.at], names, item.Size = true, append(names, picture.Name), item.Size+picture.Size
	}
	item.Key = names[0]
	item.Attach(&record{}, names...)
	return item, image, nil
}

// addCells adds the next item's row, and guesses the types of its cells.
func (l *metadataListing) addCells(file *tableFile, row table.Row, pictures []int) {
	for at, cell := range row.Cells {
		if name := table.Trim(file.Columns[at]); name != "" && !slices.Contains(pictures, at) {
			l.addTyped(l.items.Len(), name, cell)
		}
	}
}
