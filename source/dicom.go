package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/codec/dicom"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
)

// dicomSeries makes a volume of each series of DICOM slices, and a group of each patient.
type dicomSeries struct{}

const dicomLayout = "dicom"

// A dicomFile is a slice, or a volume in one file.
type dicomFile struct {
	Item
	dicom.Place
}

// Recognizes looks for slices of one series. It leaves a tree whose top folders may be classes of single slices.
func (dicomSeries) Recognizes(ctx context.Context, t *Tree) bool {
	var files []dicomFile
	for _, name := range probeWithNeighbours(t) {
		file := dicomFile{Item: Item{Key: name}}
		if format := codec.ByName(name); len(t.Options.Bytes) > 0 || format != codec.DICOM && format != codec.Unknown {
			return false
		} else if err := file.locate(ctx, t); err != nil {
			t.tolerate(err)
		} else if file.Series != "" {
			files = append(files, file)
		}
	}
	hasVolume := false
	for _, file := range files {
		folder, manySeries, onePatient := topFolderOf(file.Key), false, file.Patient != ""
		for _, other := range files {
			beside := topFolderOf(other.Key) == folder
			if other.Series == file.Series && !beside {
				return false
			}
			hasVolume = hasVolume || other.Series == file.Series && other.Depth != file.Depth
			manySeries, onePatient = manySeries || beside && other.Series != file.Series, onePatient && beside == (other.Patient == file.Patient)
		}
		if manySeries && !onePatient && !isSplitOrRoot(folder) { // The folder is neither a series' nor a patient's.
			return false
		}
	}
	return hasVolume
}

// probeWithNeighbours returns a few files, each with the next and with the first and last of its top folder.
func probeWithNeighbours(t *Tree) (names []string) {
	for _, name := range probe(t, func(name string) bool { return codec.ByName(name) == codec.DICOM || !hasKnownEnding(name) }) {
		at, _ := t.catalog.Search(name)
		first, _ := t.catalog.Search(topFolderOf(name))
		end, _ := t.catalog.Search(topFolderOf(name) + "\xff")
		for _, i := range []int{at, min(at+1, end-1), first, end - 1} {
			names = append(names, t.catalog.Files.At(i).Name)
		}
	}
	return slices.Compact(names)
}

// hasKnownEnding is false for the names that scanners give, such as IM0001, 1.2.840.113 and 0001.IMA.
func hasKnownEnding(name string) bool {
	return strings.Trim(path.Ext(name), ".0123456789") != "" && !hasEnding(name, ".ima")
}

// topFolderOf returns a file's top folder with a slash, or "". Within a split's folder, it includes the next one.
func topFolderOf(name string) string {
	end := strings.Index(name, "/") + 1
	if isSplitOrRoot(name[:end]) {
		end += strings.Index(name[end:], "/") + 1
	}
	return name[:end]
}

func isSplitOrRoot(folder string) bool {
	_, plain := splits.InName(strings.TrimSuffix(folder, "/"))
	return folder == "" || plain && strings.Count(folder, "/") == 1
}

var errNoSlice = errors.New("it is no DICOM image")

// locate reads no more of the file than it needs.
func (f *dicomFile) locate(ctx context.Context, t *Tree) error {
	for size := int64(8 << 10); ; size *= 16 {
		head, err := readHead(ctx, t, f.Key, size)
		if err != nil {
			return err
		} else if codec.Sniff(head) != codec.DICOM && codec.ByName(f.Key) != codec.DICOM {
			return errNoSlice
		}
		var found bool
		if f.Place, found = dicom.Locate(head); found || size >= defaultMaxSize {
			return nil
		} else if int64(len(head)) < size {
			if _, err := dicom.Parse(head); errors.Is(err, dicom.ErrNoImage) {
				return errNoSlice
			}
			return nil // It is damaged, and fails its volume when that is checked.
		}
	}
}

func (dicomSeries) List(ctx context.Context, t *Tree) (Samples, error) {
	files, err := locateAll(ctx, t)
	if err != nil {
		return Samples{}, err
	}
	t.labels.from = cmp.Or(t.labels.from, labelsOfSeries(files))
	found := Samples{Spec: baseSpec(t)}
	found.Spec[0].Stack = true
	stacks := map[string][][]dicomFile{} // By series, one for each direction of slices.
	for _, file := range files {
		if file.Series == "" || file.Frames > 1 {
			found.Items = append(found.Items, file.Item)
			continue
		}
		series := stacks[file.Series]
		if i := slices.IndexFunc(series, func(stack []dicomFile) bool { return stack[0].IsParallel(file.Place) }); i >= 0 {
			series[i] = append(series[i], file)
		} else {
			stacks[file.Series] = append(series, []dicomFile{file})
		}
	}
	for _, series := range stacks {
		for i, stack := range series {
			if item, err := volumeOf(stack, i); err != nil {
				t.Reject(stack[0].Key, err)
			} else {
				found.Items = append(found.Items, item)
			}
		}
	}
	slices.SortFunc(found.Items, compareItems)
	return found, nil
}

// locateAll returns the tree's DICOM images, and counts the other files as passed over.
func locateAll(ctx context.Context, t *Tree) (images []dicomFile, err error) {
	var files []dicomFile
	for name, size := range t.Files() {
		files = append(files, dicomFile{Item: Item{Key: name, Size: size}})
	}
	errs, err := readEach(ctx, t, len(files), func(ctx context.Context, i int) error { return files[i].locate(ctx, t) })
	for i := 0; err == nil && i < len(files); i++ {
		switch file := files[i]; {
		case errors.Is(errs[i], errNoSlice):
			t.listing.Ignored++
		case errs[i] != nil:
			t.Reject(file.Key, errs[i])
		default:
			file.Group = strings.ToValidUTF8(file.Patient, "?")
			images = append(images, file)
		}
	}
	return images, err
}

// labelsOfSeries takes the top folders for classes if some hold several patients, or if none is named like a case.
func labelsOfSeries(files []dicomFile) string {
	patients, shared, cases := map[string]string{}, false, false
	for _, file := range files {
		folder := topFolderOf(file.Key)
		if isSplitOrRoot(folder) {
			return fromNowhere
		}
		name := path.Base(folder)
		patients[name] = cmp.Or(patients[name], file.Patient)
		shared = shared || file.Patient != "" && patients[name] != file.Patient
		cases = cases || name == file.Patient || len(name) > 1 && strings.ContainsAny(name, "0123456789")
	}
	if len(patients) > 1 && (shared || !cases) {
		return fromFolder
	}
	return fromNowhere
}

// volumeOf orders the parallel slices of one series. Its key is their folder and the series' id,
// with a number for each stack of the series after the first.
func volumeOf(stack []dicomFile, number int) (Item, error) {
	slices.SortStableFunc(stack, func(a, b dicomFile) int {
		return cmp.Or(cmp.Compare(a.Depth, b.Depth), cmp.Compare(a.Instance, b.Instance))
	})
	const samePlace = 1e-3 // Millimetres.
	item, names, folder := Item{Group: stack[0].Group}, make([]string, len(stack)), path.Dir(stack[0].Key)
	moves := stack[len(stack)-1].Depth-stack[0].Depth >= samePlace
	for i, file := range stack {
		switch previous := stack[max(i-1, 0)]; {
		case topFolderOf(file.Key) != topFolderOf(previous.Key):
			return item, fmt.Errorf("its series has slices in both %s and %s", previous.Key, file.Key)
		case i > 0 && math.Abs(file.Depth-previous.Depth) < samePlace && (moves || file.Instance == previous.Instance):
			return item, problem.Errorf("the slices %s and %s of its series lie at one position, as copies, echoes or phases do: "+
				"remove one, or say which belong together in a table with {Options.VolumeColumn}", previous.Key, file.Key)
		}
		for folder != "." && !strings.HasPrefix(file.Key, folder+"/") {
			folder = path.Dir(folder)
		}
		names[i], item.Size = file.Key, item.Size+file.Size
	}
	if item.Key = path.Join(folder, url.PathEscape(stack[0].Series)); number > 0 {
		item.Key += fmt.Sprint("-", number+1)
	}
	item.Attach(nil, names...)
	return item, nil
}
