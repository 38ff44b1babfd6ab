package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/array"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// arrayFiles are MNIST's idx files and NumPy's arrays, alone or in .npz files: all images of a split in one, and their labels in another.
type arrayFiles struct{ withSheet }

var (
	arrayEnding = regexp.MustCompile(`(?i)([-.]idx\d[-.](ubyte|int)(\.gz)?|\.npy)$`)
	pickleName  = regexp.MustCompile(`(?i)(\.(pkl|pickle)(\.gz)?|(^|/)(data_batch_\d|test_batch|cifar-100-python/train))$`)
	imagesWord  = regexp.MustCompile(`(?i)(?:^|[-_.]|train|test|val)(x|images?|imgs?|data|arr_0)(?:$|[-_.\d]|train|test|val)`)
	labelsWord  = regexp.MustCompile(`(?i)(?:^|[-_.]|train|test|val)(y|labels?|targets?|classes|arr_1)(?:$|[-_.\d]|train|test|val)`)
)

func isArray(name string) bool { return arrayEnding.MatchString(name) }

func isPickle(name string) bool { return pickleName.MatchString(name) }

func (arrayFiles) Recognizes(_ context.Context, t *Tree) bool {
	return holdsOnly(t, func(name string) bool { return isArray(name) || isPickle(name) }, 0)
}

// arrayRole returns what an array's name says that it holds, and the rest of its path, which its partner shares.
func arrayRole(name string) (isImages, isLabels bool, rest string) {
	folder, stem := path.Split(arrayEnding.ReplaceAllString(name, ""))
	for _, word := range []*regexp.Regexp{labelsWord, imagesWord} {
		if at := word.FindStringSubmatchIndex(stem); at != nil {
			return word == imagesWord, word == labelsWord, folder + strings.ToLower(stem[:at[2]]+stem[at[3]:])
		}
	}
	return false, false, folder + stem
}

// labelFilesOf returns the names that the labels of an array of images may have beside it.
func labelFilesOf(name string) (names []string) {
	for _, swap := range []*strings.Replacer{
		strings.NewReplacer("images", "labels", "idx3", "idx1"), strings.NewReplacer("imgs", "labels"), strings.NewReplacer("data", "labels"),
		strings.NewReplacer("x", "y"), strings.NewReplacer("X", "y"), strings.NewReplacer("X", "Y"),
	} {
		if other := swap.Replace(name); isArray(name) && other != name {
			names = append(names, other)
		}
	}
	return names
}

func (arrayFiles) List(ctx context.Context, t *Tree) (Samples, error) {
	names, err := containersIn(t, ".npy, .npz or idx files", isArray)
	if pickles := filesWhere(t, isPickle); len(names) == 0 && len(pickles) > 0 {
		return Samples{}, t.listing.inContainer(pickles[0].Key, fmt.Errorf("%w; of CIFAR, download the binary version", array.ErrPickle))
	} else if err != nil {
		return Samples{}, err
	}
	images, labels, err := pairArrays(t, names)
	if err != nil {
		return Samples{}, err
	}
	items := t.newItems()
	rows, columns, splits := pixelRows{}, newSheet(t), splitsOfContainers(images)
	for _, name := range images {
		m, err := openImageArray(ctx, t, name)
		if err == nil && labels[name] != "" {
			err = addArrayLabels(ctx, t, columns, labels[name], items.Len(), m.Array.Shape[0])
		}
		if err != nil {
			return Samples{}, t.listing.inContainer(name, err)
		}
		rows.appendRows(items, name, arrayEnding.ReplaceAllString(name, ""), splits[name], m)
	}
	found, err := columns.samples(ctx, t, items, &recordReader{Store: rows})
	if err == nil {
		found.Spec[0].Stack = rows[images[0]].Depth > 1
	}
	return found, err
}

// pairArrays returns the arrays of images, and the labels of each. A file that is there both compressed and plain counts once.
func pairArrays(t *Tree, names []string) (images []string, labels map[string]string, _ error) {
	names = slices.CompactFunc(names, func(a, b string) bool { return strings.TrimSuffix(a, ".gz") == strings.TrimSuffix(b, ".gz") })
	byRest, labels := map[string]string{}, map[string]string{}
	for _, name := range names {
		if isImages, _, rest := arrayRole(name); isImages || len(names) == 1 {
			if other := byRest[rest]; other != "" {
				return nil, nil, fmt.Errorf("%s and %s seem to be the same images: keep one", other, name)
			}
			images, byRest[rest] = append(images, name), name
		}
	}
	isImages := setOf(images)
	for _, name := range names {
		switch _, isLabels, rest := arrayRole(name); {
		case isImages[name]:
		case isLabels && (byRest[rest] == "" || labels[byRest[rest]] != ""):
			return nil, nil, t.listing.inContainer(name, errors.New("it is not clear whose labels these are: name the arrays alike, as x_train and y_train are"))
		case isLabels:
			labels[byRest[rest]] = name
		default:
			t.warn(t.place(name), "it is passed over, since its name is not that of images or labels")
		}
	}
	if len(images) == 0 {
		return nil, nil, problem.Errorf("no array is named for images: use names such as x_train and y_train, or images and labels")
	}
	return images, labels, nil
}

func openArray(ctx context.Context, t *Tree, name string) (array.Array, error) {
	file, err := t.listing.openContainer(ctx, name, tree.SmallReads)
	if err != nil {
		return array.Array{}, err
	}
	a, err := array.Read(file)
	return a, t.listing.inContainer(name, err)
}

func openImageArray(ctx context.Context, t *Tree, name string) (*imageArray, error) {
	a, err := openArray(ctx, t, name)
	if err != nil {
		return nil, err
	} else if slices.Equal(a.Shape, []int{0}) {
		return &imageArray{Array: a}, nil
	}
	m, err := newImageArray(a)
	if err == nil && strings.HasPrefix(path.Base(name), "emnist-") {
		t.warn(t.place(name), "EMNIST stores its images transposed, and they are taken as they are stored")
	}
	return m, err
}

func addArrayLabels(ctx context.Context, t *Tree, to *sheet, name string, firstRow, rows int) error {
	a, err := openArray(ctx, t, name)
	if err != nil {
		return err
	} else if len(a.Shape) == 0 || len(a.Shape) > 2 || a.Shape[0] != rows {
		return t.listing.inContainer(name, fmt.Errorf("its shape is %v, and there are %d images that each need a label or a row of numbers", a.Shape, rows))
	}
	if rows == 0 {
		return nil
	}
	like, count := columnar.Column{Name: "label", Kind: columnar.Int}, int(a.Stride)/a.Width
	if like.IsList = count > 1; a.Kind == 'f' {
		like.Kind = columnar.Float
	} else if a.Kind == 'S' || a.Kind == 'U' {
		like.Kind = columnar.Text
	}
	column := to.column(like)
	return readValues(ctx, t, name, a, count, func(row int, value string) { to.add(column, firstRow+row, value) })
}
