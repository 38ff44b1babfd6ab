package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/columnar"
)

// parquetFiles are tables with a row for each sample, as the Hugging Face hub publishes them.
// Listing reads all columns but the pictures.
type parquetFiles struct{ withSheet }

func isParquet(name string) bool { return hasEnding(name, ".parquet") }

func (parquetFiles) Recognizes(_ context.Context, t *Tree) bool {
	return holdsOnly(t, isParquet, illustrations)
}

// parquetListing gathers the rows of all files.
type parquetListing struct {
	*sheet
	tree       *Tree
	store      *parquetPictures
	groups     []rowGroups // Of each file.
	rows       int
	bytes      int64  // Of all pictures.
	first      string // The name of the first file, whose columns the others must have.
	features   gjson.Result
	extract    string          // What extract says of the samples, if it wrote them.
	unreadable map[string]bool // The columns that are among the unused for their type.
}

// rowGroups is the number of rows in each group of a file.
type rowGroups []int

func (parquetFiles) List(ctx context.Context, t *Tree) (Samples, error) {
	names, err := containersIn(t, ".parquet files", isParquet)
	if err != nil {
		return Samples{}, err
	} else if err := checkOneConfiguration(names); err != nil {
		return Samples{}, err
	}
	l := parquetListing{sheet: newSheet(t), tree: t, store: &parquetPictures{}, unreadable: map[string]bool{}}
	for _, name := range names {
		if err := l.addFile(ctx, name); err != nil {
			return Samples{}, t.listing.inContainer(name, err)
		}
	}
	items := l.newItems(names)
	reader := &recordReader{Store: l.store}
	for _, column := range l.store.Columns[1:] {
		reader.Further = append(reader.Further, pictureName(column))
	}
	if reader.Extracted, err = readDescription(t, l.extract); err != nil {
		return Samples{}, err
	} else if reader.Extracted != nil {
		reader.Further, l.store.Columns = reader.Extracted.Pictures()[1:], nil
		for _, field := range reader.Extracted.Pictures() {
			l.store.Columns = append(l.store.Columns, field+".bytes")
		}
		return l.extractedSamples(t, items, reader)
	}
	l.nameClasses("", l.features)
	l.keyByPaths(items)
	return l.samples(ctx, t, items, reader)
}

// newItems returns an item for each row. Sizes are unknown until the pictures are read, and copies of one picture must get equal ones.
func (l *parquetListing) newItems(names []string) *spill.List[Item] {
	items, splits, size := l.tree.newItems(), splitsOfContainers(names), l.bytes/int64(max(l.rows, 1))
	for i, name := range names {
		start, container, stem, total := items.Len(), []string{name}, strings.TrimSuffix(name, path.Ext(name)), 0
		for _, rows := range l.groups[i] {
			total += rows
		}
		for group, rows := range l.groups[i] {
			for row := range rows {
				items.Append(newRow(rowKey(stem, items.Len()-start, total), splits[name], size, container, int64(group), int64(row)))
			}
		}
	}
	return items
}

// checkOneConfiguration refuses a repository with several versions of a data set, each in a folder, since they would be mixed.
func checkOneConfiguration(names []string) error {
	var folders []string
	for _, name := range names {
		folder := path.Dir(name)
		if splitIn(path.Base(folder)) != "" {
			folder = path.Dir(folder)
		}
		if splitOfContainer(name) != "" {
			folders = append(folders, folder)
		}
	}
	if folders = slices.Compact(slices.Sorted(slices.Values(folders))); len(folders) > 1 {
		return problem.Errorf("it holds several configurations (%s): choose one with {Options.Root}", human.List(folders))
	}
	return nil
}

// pictureName returns the name of the feature whose bytes a column holds.
func pictureName(column string) string { return strings.TrimSuffix(column, ".bytes") }

func (l *parquetListing) addFile(ctx context.Context, name string) error {
	file, err := openParquet(ctx, l.tree.listing, name)
	if err != nil {
		return err
	}
	features := gjson.Get(file.Metadata("huggingface"), "info.features")
	if l.first == "" {
		l.first, l.features, l.extract = name, features, file.Metadata(portable.MetadataKey)
		if err := l.findPictures(file); err != nil {
			return err
		}
	} else if !slices.Equal(classNamesIn(features), classNamesIn(l.features)) || file.Metadata(portable.MetadataKey) != l.extract {
		return fmt.Errorf("its classes or fields are not those of %s", l.first)
	}
	pictures, err := l.store.positions(file)
	if err != nil {
		return err
	}
	groups := make(rowGroups, file.Groups())
	for group := range groups {
		if groups[group], err = l.addGroup(file, group, pictures); err != nil {
			return err
		}
		l.rows += groups[group]
	}
	l.groups = append(l.groups, groups)
	return ctx.Err()
}

// classNamesIn returns each list of classes in a description of features.
func classNamesIn(features gjson.Result) (lists []string) {
	for _, names := range features.Get("@dig:names|@ugly").Array() {
		lists = append(lists, names.Raw)
	}
	return lists
}

// findPictures chooses the columns that Hugging Face calls images, and the other columns of bytes whose first value is a picture.
func (l *parquetListing) findPictures(file columnar.File) error {
	var all, names []string
	columns, features := map[string]string{}, l.features.Map()
	for at, column := range file.Columns() {
		if all = append(all, column.Name); column.Kind != columnar.Binary || column.IsList {
			continue
		}
		name := pictureName(column.Name)
		isPicture := features[name].Get("_type").Str == "Image"
		if !isPicture && file.Groups() > 0 {
			_, err := file.Read(0, at, func(_ int, value []byte) error {
				isPicture = codec.Sniff(value) != codec.Unknown
				return fs.SkipAll
			})
			if err != nil && !errors.Is(err, fs.SkipAll) {
				return err
			}
		}
		if isPicture {
			names, columns[name] = append(names, name), column.Name
		}
	}
	if len(names) == 0 {
		return fmt.Errorf("no column holds a picture's bytes in each row: it has %s", strings.Join(all, ", "))
	}
	imageFirst(names)
	for _, name := range names {
		l.store.Columns = append(l.store.Columns, columns[name])
	}
	return nil
}

// addGroup adds the cells of a row group, and returns its number of rows.
func (l *parquetListing) addGroup(file columnar.File, group int, pictures []int) (rows int, err error) {
	rows = -1
	isPicture := setOf(l.store.Columns)
	for at, column := range file.Columns() {
		switch owner, isPath := strings.CutSuffix(column.Name, ".path"); {
		case isPicture[column.Name]:
			l.bytes += file.Size(group, at)
		case isPath && isPicture[owner+".bytes"] && (owner+".bytes" != l.store.Columns[0] || column.Kind != columnar.Text):
		case column.Kind == columnar.Other || column.Kind == columnar.Binary:
			if !l.unreadable[column.Name] {
				l.unused, l.unreadable[column.Name] = append(l.unused, column.Name), true
			}
		default:
			c := l.column(column)
			rows, err = file.Read(group, at, func(row int, value []byte) error {
				if l.add(c, l.rows+row, string(value)); c.Kind == columnar.Int && string(value) == columnar.Gap {
					c.Kind = columnar.Float
				}
				return nil
			})
			if err != nil {
				return 0, err
			}
		}
	}
	if rows < 0 { // Only the pictures can prove how many rows there are.
		return file.Read(group, pictures[0], func(int, []byte) error { return nil })
	}
	return rows, nil
}

// keyByPaths makes the images' own file names their keys, if each has one and none repeats in a split.
func (l *parquetListing) keyByPaths(items *spill.List[Item]) {
	paths, keys := l.take(isSingle, pictureName(l.store.Columns[0])+".path"), l.tree.newItems()
	defer keys.Close()
	for row, item := range items.All() {
		key := paths.value(row)
		if key == "" {
			return
		}
		keys.Append(Item{Key: key, Split: item.Split})
	}
	keys.Sort(compareItems)
	for run := range keys.Runs(func(a, b *Item) bool { return *a == *b }) {
		if len(run) > 1 {
			return
		}
	}
	row := 0
	_ = l.tree.listing.sift(items, func(item *Item) error {
		item.Key, row = paths.value(row), row+1
		return nil
	})
}
