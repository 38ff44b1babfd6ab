package source

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/tfshard/tfshard/source/internal/array"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// cifarFiles are the binary version of CIFAR-10 and CIFAR-100. A row is a byte for each label, and then three planes of 32x32 pixels.
type cifarFiles struct{ withSheet }

var cifarName = regexp.MustCompile(`(^|/)(data_batch_\d|test_batch|train|test)\.bin$`)

const cifarPixels = 3 * 32 * 32

// cifarLabel is a byte of each row, and the file that names its classes.
type cifarLabel struct{ column, names string }

var (
	cifar10  = []cifarLabel{{"label", "batches.meta.txt"}}
	cifar100 = []cifarLabel{{"coarse_label", "coarse_label_names.txt"}, {"fine_label", "fine_label_names.txt"}}
)

func (cifarFiles) Recognizes(_ context.Context, t *Tree) bool {
	return holdsOnly(t, cifarName.MatchString, 0)
}

func (cifarFiles) List(ctx context.Context, t *Tree) (Samples, error) {
	names, err := containersIn(t, "binary files of CIFAR", cifarName.MatchString)
	if err != nil {
		return Samples{}, err
	}
	items := t.newItems()
	rows, columns := pixelRows{}, newSheet(t)
	for _, name := range names {
		if path.Dir(name) != path.Dir(names[0]) {
			return Samples{}, fmt.Errorf("%s and %s are different data sets: name one as the source", path.Dir(names[0]), path.Dir(name))
		}
		m, err := openCIFAR(ctx, t, name, columns, items.Len())
		if err != nil {
			return Samples{}, t.listing.inContainer(name, err)
		}
		split := "train"
		if strings.HasPrefix(path.Base(name), "test") {
			split = "test"
		}
		rows.appendRows(items, name, strings.TrimSuffix(name, ".bin"), split, m)
	}
	return columns.samples(ctx, t, items, &recordReader{Store: rows})
}

// openCIFAR returns a file's images, and adds their labels to a sheet.
func openCIFAR(ctx context.Context, t *Tree, name string, to *sheet, firstRow int) (*imageArray, error) {
	labels := cifar100
	if strings.Contains(path.Base(name), "batch") {
		labels = cifar10
	}
	file, err := t.listing.openContainer(ctx, name, tree.SmallReads)
	if err != nil {
		return nil, err
	}
	stride := int64(len(labels) + cifarPixels)
	if file.Size()%stride != 0 || file.Size() == 0 {
		return nil, fmt.Errorf("it is cut short in row %d, or it is no file of CIFAR, whose rows have %d bytes", file.Size()/stride, stride)
	}
	a := array.Array{Shape: []int{int(file.Size() / stride), 3, 32, 32}, Kind: 'u', Width: 1, Stride: stride}
	for _, label := range labels {
		column := to.column(columnar.Column{Name: label.column, Kind: columnar.Int})
		if list, found := t.Find(path.Join(path.Dir(name), label.names)); found && column.classes == nil {
			text, err := t.ReadText(ctx, list.Key)
			if err != nil {
				return nil, err
			}
			for _, line := range table.Lines(text) {
				column.classes = append(column.classes, table.Trim(line))
			}
			t.listing.Ignored--
		}
		if err := readValues(ctx, t, name, a, 1, func(row int, id string) { to.add(column, firstRow+row, id) }); err != nil {
			return nil, err
		}
		a.Offset++
	}
	return newImageArray(a)
}
