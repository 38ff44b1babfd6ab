package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// coco is images and JSON files that describe them all: annotations/instances_val2017.json, or train/_annotations.coco.json.
//
// Category, image and annotation ids are kept, and a repeated category name gets its id added.
// A panoptic file gives objects and a mask of category ids. Files are streamed, to save memory.
type coco struct{}

// cocoList matches the first entry of a list of images, annotations or categories. Any of them may fill the start of the file.
var cocoList = regexp.MustCompile(`(?s)"images"\s*:\s*\[\s*\{.*?"(file_name|coco_url)"|"annotations"\s*:\s*\[\s*\{.*?"(image_id|segments_info)"|` +
	`"categories"\s*:\s*\[\s*\{[^{]*"supercategory"`)

// cocoName matches the usual names. Such a file is read whatever it holds, so that a damaged one is reported.
var cocoName = regexp.MustCompile(`(^|/)instances_[^/]*$|\.coco\.json$`)

// cocoKinds are words in the names of files that do not hold instances, from the most wanted to the least.
var cocoKinds = []string{"keypoints", "panoptic", "captions", "stuff", "image_info"}

func (coco) Recognizes(ctx context.Context, t *Tree) bool {
	return hasEnding(t.Options.Annotations, ".json") || anyHolds(ctx, t, ".json", cocoList) || hasEmptyCOCOFile(ctx, t)
}

var blankText = regexp.MustCompile(`^\s*$`)

// hasEmptyCOCOFile reports whether a file with a usual name is empty, as after a failed export.
func hasEmptyCOCOFile(ctx context.Context, t *Tree) bool {
	if len(t.Options.Bytes) > 0 || !t.catalog.hasExtension(".json") {
		return false
	}
	names := probe(t, func(name string) bool { return hasEnding(name, ".json") && cocoName.MatchString(name) })
	return slices.ContainsFunc(names, func(name string) bool { return holds(ctx, t, name, blankText) })
}

func (coco) List(ctx context.Context, t *Tree) (Samples, error) {
	files, err := chooseCOCOFiles(ctx, t)
	if err != nil {
		return Samples{}, err
	}
	set := &cocoSet{categories: classTable{}}
	for _, file := range files {
		if err := file.read(ctx, t, set); err != nil {
			return Samples{}, problem.InFile(file.place.Path(), err)
		}
	}
	if set.boxless && !set.objects {
		return Samples{}, problem.InFilef(files[0].place.Path(), "no annotation has a bbox: pass {Options.Layout=folders} if the folders are classes")
	}
	set.names = set.categories.byID()
	var items []Item
	describedBy := map[[2]string]string{}
	for _, file := range files {
		for _, item := range file.items(t, set, len(files) > 1) {
			key := [2]string{item.Key, cmp.Or(item.Split, "train")}
			if other := cmp.Or(describedBy[key], file.name); other != file.name {
				return Samples{}, problem.Optionf("%s and %s both describe %s: choose with {Options.Annotations}", other, file.name, item.Key)
			}
			items, describedBy[key] = append(items, item), file.name
		}
	}
	if items, err = splitByFolders(t, items); err != nil {
		return Samples{}, err
	}
	countUnused(t, items, len(files))
	reader := &annotationReader{Noun: "annotation", Masks: maskFormat{Panoptic: set.panoptic}}
	fields := set.fields(items)
	if set.panoptic {
		fields = append(fields, maskField(t, set.names))
	} else if slices.ContainsFunc(items, func(item Item) bool { return annotationOf(&item).Mask != "" }) {
		var mask sample.Field
		mask, err = reader.Masks.learn(ctx, t, items, nil)
		fields = append(fields, mask)
	}
	return reader.samples(items, fields...), err
}

// chooseCOCOFiles returns the files that Options.Annotations names, or else those of the most wanted kind.
func chooseCOCOFiles(ctx context.Context, t *Tree) (files []*cocoFile, _ error) {
	add := func(place tree.Place, name string) { files = append(files, &cocoFile{place: place, name: name}) }
	wanted := t.Options.Annotations
	if hasEnding(wanted, ".json") {
		for _, written := range splitCommas(wanted) {
			place, name, err := locateAnnotations(ctx, t, written)
			if named := filesEnding(t, "/"+written); err != nil && named != nil {
				for _, file := range named {
					add(t.place(file.Key), file.Key)
				}
			} else if add(place, name); err != nil {
				return nil, err
			}
		}
		return files, nil
	}
	kindOf := func(name string) int {
		return slices.IndexFunc(cocoKinds, func(kind string) bool { return strings.Contains(strings.ToLower(path.Base(name)), kind) })
	}
	best := len(cocoKinds)
	for _, file := range filesEnding(t, ".json") {
		if strings.Contains(file.Key, wanted) && (cocoName.MatchString(file.Key) || holds(ctx, t, file.Key, cocoList)) {
			add(t.place(file.Key), file.Key)
			best = min(best, kindOf(file.Key))
		}
	}
	if len(files) == 0 && wanted != "" {
		return nil, problem.Optionf("no COCO file has %q in its name: check {Options.Annotations}", wanted)
	} else if len(files) == 0 {
		return nil, problem.Errorf("it holds no COCO file: name one with {Options.Annotations}")
	}
	return slices.DeleteFunc(files, func(file *cocoFile) bool { return kindOf(file.name) != best }), nil
}

// items returns the file's pictures that are there and soundly annotated. If it is one of several and
// has no picture at all, as when only val2017 was downloaded, that is a warning.
func (f *cocoFile) items(t *Tree, set *cocoSet, oneOfSeveral bool) (items []Item) {
	var names, masks []string
	for _, picture := range f.pictures {
		names, masks = append(names, picture.name), append(masks, picture.Mask)
	}
	findMask, isMask := finderFor(t, f.name, masks, nil), map[string]bool{}
	for _, name := range masks {
		mask, _ := findMask(name)
		isMask[mask.Key] = true
	}
	findPicture := finderFor(t, f.name, names, func(name string) bool { return isMask[name] })
	if oneOfSeveral && len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { _, found := findPicture(name); return found }) {
		t.warn(f.place, "it is passed over, since none of its pictures, such as %s, is in the source", names[0])
		return nil
	}
	split := splitIn(strings.TrimSuffix(f.name, path.Ext(f.name)))
	for _, picture := range f.pictures {
		item, found := findPicture(picture.name)
		mask, hasMask := findMask(picture.Mask)
		err := cmp.Or(picture.err, set.nameClasses(picture.Objects))
		switch {
		case !picture.listed:
			err = cmp.Or(picture.err, fmt.Errorf("annotation %d is on it, and it is not among the images", picture.anyID))
		case !found:
			err = fmt.Errorf("there is no picture %s in the source", picture.name)
		case picture.Mask != "" && !hasMask:
			err = fmt.Errorf("there is no mask %s in the source", picture.Mask)
		}
		if err != nil {
			t.rejectIn(f.place, &item, fmt.Errorf("image %s: %w", picture.ImageID, err))
			continue
		}
		if item.Split, picture.File, picture.Mask = split, f.name, mask.Key; set.panoptic {
			picture.ObjectMask = mask.Key
		}
		annotate(t, &item, &picture.annotation)
		items = append(items, item)
	}
	return items
}

// cocoSet is what the files of one data set hold between them.
type cocoSet struct {
	categories classTable
	names      []string // Of the categories, by id.
	keypoints  []string
	skeleton   [][2]int
	mirror     []int
	mostPoints int

	objects, outlines, captions, panoptic bool // Some annotation has these.
	boxless                               bool // Some annotation has a category and no box.
	lacksIDs                              bool // Some object's id is no whole number.
}

// nameClasses replaces the ids of the objects' categories with their names.
func (s *cocoSet) nameClasses(objects []object) error {
	for i, o := range objects {
		if objects[i].Class = className(s.names, o.Class); objects[i].Class == "" {
			return fmt.Errorf("annotation %d: there is no category %q", o.ID, o.Class)
		}
	}
	return nil
}

func (s *cocoSet) fields(items []Item) (fields sample.Spec) {
	if s.objects || !s.captions {
		boxes := sample.Field{Name: sample.Boxes, Kind: "objects", Classes: s.names, Ignorable: true, Outlines: s.outlines || s.panoptic}
		boxes.Columns = sample.Spec{{Name: sample.BoxIDs, Kind: "ints"}, {Name: sample.BoxAreas, Kind: "floats"}}
		if s.lacksIDs {
			boxes.Columns = boxes.Columns[1:]
		}
		if boxes.Keypoints = numbered(s.mostPoints); s.mostPoints > 0 && len(s.keypoints) >= s.mostPoints {
			boxes.Keypoints, boxes.Skeleton, boxes.Mirror = s.keypoints, s.skeleton, s.mirror
		}
		fields = append(fields, boxes)
	}
	if s.captions {
		fields = append(fields, sample.Field{Name: sample.Captions, Kind: "texts"})
	}
	for i := range items {
		if _, err := strconv.ParseInt(annotationOf(&items[i]).ImageID, 10, 64); err != nil {
			return append(fields, sample.Field{Name: sample.ImageID, Kind: "text"})
		}
	}
	return append(fields, sample.Field{Name: sample.ImageID, Kind: "ints", Count: 1})
}
