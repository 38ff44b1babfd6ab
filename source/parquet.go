package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/portable"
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
	tree     *Tree
	store    *parquetPictures
	items    []Item
	bytes    int64  // Of all pictures.
	first    string // The name of the first file, whose columns the others must have.
	features gjson.Result
	extract  string // What extract says of the samples, if it wrote them.
}

func (parquetFiles) List(ctx context.Context, t *Tree) (Samples, error) {
	names, err := containersIn(t, ".parquet files", isParquet)
	if err != nil {
		return Samples{}, err
	} else if err := checkOneConfiguration(names); err != nil {
		return Samples{}, err
	}
	l, splits := parquetListing{sheet: newSheet(), tree: t, store: &parquetPictures{}}, splitsOfContainers(names)
	for _, name := range names {
		if err := l.addFile(ctx, name, splits[name]); err != nil {
			return Samples{}, t.listing.inContainer(name, err)
		}
	}
	for i := range l.items { // Sizes are unknown until the pictures are read. Copies of one picture must get equal ones.
		l.items[i].Size = l.bytes / int64(len(l.items))
	}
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
		return l.extractedSamples(t, l.items, reader)
	}
	l.nameClasses("", l.features)
	l.keyByPaths()
	return l.samples(ctx, t, l.items, reader)
}

// checkOneConfiguration refuses a repository with several versions of a data set, each in a folder, since they would be mixed.
func checkOneConfiguration(names []string) error {
	var folders []string
	for _, name := range names {
		folder := path.Dir(name)
		if splitIn(path.Base(folder)) != "" {
			folder = path.Dir(folder)
		}
		if splitOfContainer(name) != "" && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) > 1 {
		return problem.Errorf("it holds several configurations (%s): choose one with {Options.Root}", human.List(folders))
	}
	return nil
}

// pictureName returns the name of the feature whose bytes a column holds.
func pictureName(column string) string { return strings.TrimSuffix(column, ".bytes") }

func (l *parquetListing) addFile(ctx context.Context, name, split string) error {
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
	start, container := len(l.items), []string{name}
	for group := range file.Groups() {
		rows, err := l.addGroup(file, group, pictures)
		if err != nil {
			return err
		}
		for row := range rows {
			l.items = append(l.items, newRow("", split, 0, container, int64(group), int64(row)))
		}
	}
	for row := range l.items[start:] {
		l.items[start+row].Key = rowKey(strings.TrimSuffix(name, path.Ext(name)), row, len(l.items)-start)
	}
	return ctx.Err()
}

// classNamesIn returns each list of classes in a description of features.
func classNamesIn(features gjson.Result) (lists []string) {
	for _, names := range features.Get("@dig:names|@ugly").Array() {
		lists = append(lists, names.Raw)
	}
	return lists
}

var errFound = errors.New("found")

// findPictures chooses the columns that Hugging Face calls images, and the other columns of bytes whose first value is a picture.
func (l *parquetListing) findPictures(file columnar.File) error {
	var all, names []string
	columns := map[string]string{}
	for at, column := range file.Columns() {
		if all = append(all, column.Name); column.Kind != columnar.Binary || column.IsList {
			continue
		}
		name := pictureName(column.Name)
		isPicture := l.features.Get(gjson.Escape(name)+"._type").Str == "Image"
		if !isPicture && file.Groups() > 0 {
			_, err := file.Read(0, at, func(_ int, value []byte) error {
				isPicture = codec.Sniff(value) != codec.Unknown
				return errFound
			})
			if err != nil && !errors.Is(err, errFound) {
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
	for at, column := range file.Columns() {
		owner, isPath := strings.CutSuffix(column.Name, ".path")
		switch picture := slices.Index(l.store.Columns, owner+".bytes"); {
		case slices.Contains(pictures, at):
			l.bytes += file.Size(group, at)
		case isPath && (picture > 0 || picture == 0 && column.Kind != columnar.Text):
		case column.Kind == columnar.Other || column.Kind == columnar.Binary:
			if !slices.Contains(l.unused, column.Name) {
				l.unused = append(l.unused, column.Name)
			}
		default:
			c := l.column(column)
			rows, err = file.Read(group, at, func(row int, value []byte) error {
				if l.add(c, len(l.items)+row, string(value)); c.Kind == columnar.Int && string(value) == columnar.Gap {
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
func (l *parquetListing) keyByPaths() {
	paths, seen := l.take(isSingle, pictureName(l.store.Columns[0])+".path"), map[[2]string]bool{}
	for row, item := range l.items {
		key := [2]string{item.Split, paths.value(row)}
		if key[1] == "" || seen[key] {
			return
		}
		seen[key] = true
	}
	for row := range l.items {
		l.items[row].Key = paths.value(row)
	}
}
