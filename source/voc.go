package source

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/table"
)

// voc is Pascal VOC: an XML file for each image, masks in folders beside JPEGImages, and lists of each split's names in ImageSets.
//
// A picture with no XML is a background sample, and one with no mask gets a mask that ignores every pixel.
// In a set without XML, the objects are those of SegmentationObject.
type voc struct{}

var (
	vocAnnotation  = regexp.MustCompile(`(?s)<annotation[\s>].*<(size|object|filename)>`)
	vocMaskFolders = regexp.MustCompile(`(?i)(^|/)Segmentation(Class|Object)[^/]*/|Visualization/`)
)

func (voc) Recognizes(ctx context.Context, t *Tree) bool {
	if hasFolder(t, "JPEGImages") && hasFolder(t, "SegmentationClass", "SegmentationObject", "ImageSets") {
		return true
	}
	// Oxford's pets all have masks, and only some have XML. The others are no backgrounds.
	mostlyMasks := func() bool {
		return !hasFolder(t, "SegmentationClass") && maskFolders{}.Recognizes(ctx, t) && len(pairMasks(t).partners) > len(filesEnding(t, ".xml"))
	}
	return anyHolds(ctx, t, ".xml", vocAnnotation) && !mostlyMasks()
}

func (voc) List(ctx context.Context, t *Tree) (Samples, error) {
	pictures := slices.DeleteFunc(inputPictures(t, ".xml"), func(item Item) bool { return vocMaskFolders.MatchString(item.Key) })
	xmls, orphans := pair(pictures, filesEnding(t, ".xml"), baseOf)
	for _, name := range orphans {
		if holds(ctx, t, name, vocAnnotation) {
			t.Reject(name, errOrphan)
		}
	}
	masksIn := func(folder string) map[string][]string {
		masks, orphans := pair(pictures, filesWhere(t, func(name string) bool { return t.namesSample(name) && liesIn(name, []string{folder}) }), baseOf)
		for _, name := range orphans {
			t.Reject(name, errOrphan)
		}
		return masks
	}
	masks, objectMasks := masksIn("SegmentationClass"), masksIn("SegmentationObject")
	if len(xmls)+len(masks) == 0 {
		return Samples{}, errUnannotated("Pascal VOC annotation, as JPEGImages/1.jpg has Annotations/1.xml or SegmentationClass/1.png")
	}
	task := cmp.Or(t.Options.Annotations, "Main")
	if t.Options.Annotations == "" && len(xmls) == 0 && len(masks) > 0 {
		task = "Segmentation"
	}
	items, lists, err := followImageSets(ctx, t, pictures, task)
	if err != nil {
		return Samples{}, err
	}
	items, err = readItems(ctx, t, items, func(ctx context.Context, item *Item) error {
		a := &annotation{Mask: cmp.Or(masks[item.Key]...), ObjectMask: cmp.Or(objectMasks[item.Key]...)}
		if annotate(t, item, a); a.Mask == "" && isAmong(task, []string{"Segmentation"}) && item.Split != "test" {
			return errNoMask
		}
		text, err := readPartner(ctx, t, xmls[item.Key], a)
		if err == nil && a.File != "" {
			err = parseVOC(text, a)
		}
		return inFile(t.place(a.File).Path(), err)
	})
	if err != nil {
		return Samples{}, err
	}
	reader, boxes, mask := &annotationReader{Noun: "object"}, sample.Field{Name: sample.Boxes, Kind: "objects", Ignorable: len(xmls) > 0}, sample.Field{}
	var fields sample.Spec
	if len(masks) > 0 {
		if mask, err = reader.Masks.learn(ctx, t, items, vocColors); err != nil {
			return Samples{}, err
		}
		fields, lists = sample.Spec{mask}, lists+min(len(mask.Classes), 1)
	}
	if boxes.Outlines = len(objectMasks) > 0; len(xmls) == 0 {
		boxes.Classes = mask.Classes // The objects are found in the masks.
	}
	if len(xmls) > 0 || boxes.Outlines {
		fields = slices.Insert(fields, 0, boxes)
	}
	countUnused(t, items, len(xmls)+lists)
	return reader.samples(items, fields...), nil
}

// followImageSets returns the pictures that the lists in ImageSets/task put in splits, and the number of those lists.
// If there are none, it takes all pictures. trainval.txt counts only where there is no train.txt, and then as train.
func followImageSets(ctx context.Context, t *Tree, pictures []Item, task string) (items []Item, lists int, err error) {
	byName := map[string][]Item{}
	for _, picture := range pictures {
		byName[baseOf(picture.Key)] = append(byName[baseOf(picture.Key)], picture)
	}
	for _, list := range filesEnding(t, ".txt") {
		folder, split := path.Dir(list.Key), baseOf(list.Key)
		if _, hasTrain := t.Find(folder + "/train.txt"); split == "trainval" && !hasTrain {
			split = "train"
		}
		top, inSets := strings.CutSuffix(strings.ToLower(strings.TrimSuffix(folder, "/")), strings.ToLower("ImageSets/"+path.Base(task)))
		if !inSets || !slices.Contains(splitKeys, split) {
			continue
		}
		text, err := t.ReadText(ctx, list.Key)
		if lists++; err != nil {
			return nil, 0, err
		}
		seen := map[string]bool{}
		for number, line := range table.Lines(text) {
			name := table.Trim(line)
			named := slices.Concat(byName[name], byName[baseOf(slashed(name))])
			i := slices.IndexFunc(named, func(item Item) bool { return strings.HasPrefix(strings.ToLower(item.Key), top) })
			if i < 0 {
				t.Reject(list.Key, fmt.Errorf("line %d: there is no picture %s in the source", number, name))
			} else if item := named[i]; !seen[item.Key] {
				item.Split, seen[item.Key] = split, true
				items = append(items, item)
			}
		}
	}
	if lists == 0 && t.Options.Annotations != "" {
		return nil, 0, problem.Optionf("for Pascal VOC, {Options.Annotations} names a folder of lists in ImageSets, such as Main or Segmentation, and %s is none", task)
	} else if lists == 0 {
		items, err = splitByFolders(t, pictures)
	}
	return withoutValInTrainval(items), lists, err
}

// withoutValInTrainval removes from train what another list has too, since trainval.txt includes val.txt.
func withoutValInTrainval(items []Item) []Item {
	inVal := map[string]bool{}
	for _, item := range items {
		inVal[item.Key] = inVal[item.Key] || item.Split == "val"
	}
	return slices.DeleteFunc(items, func(item Item) bool { return item.Split == "train" && inVal[item.Key] })
}

// parseVOC reads an XML file. The parts of an object, such as a person's hands, are no objects.
func parseVOC(text string, into *annotation) error {
	var file struct {
		XMLName xml.Name `xml:"annotation"`
		Width   float64  `xml:"size>width"`
		Height  float64  `xml:"size>height"`
		Objects []struct {
			Name      string `xml:"name"`
			Difficult string `xml:"difficult"`
			Left      string `xml:"bndbox>xmin"`
			Top       string `xml:"bndbox>ymin"`
			Right     string `xml:"bndbox>xmax"`
			Bottom    string `xml:"bndbox>ymax"`
		} `xml:"object"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(&file); errors.Is(err, io.EOF) {
		return errors.New("it holds no XML")
	} else if bad, ok := errors.AsType[*strconv.NumError](err); ok {
		return fmt.Errorf("its size %q is not a number", bad.Num)
	} else if err != nil {
		return err
	}
	into.Size = image.Pt(int(file.Width), int(file.Height))
	for i, o := range file.Objects {
		var corners [4]float32
		for n, typed := range []string{o.Left, o.Top, o.Right, o.Bottom} {
			number, err := strconv.ParseFloat(table.Trim(typed), 32)
			if corners[n] = float32(number); err != nil {
				return fmt.Errorf("object %d: its %s is %q, and not a number", i+1, []string{"xmin", "ymin", "xmax", "ymax"}[n], typed)
			}
		}
		left, top := corners[0]-1, corners[1]-1 // Pixels count from 1, and a box includes its last.
		into.Objects = append(into.Objects, object{
			Class: label.Normalize(table.Trim(o.Name)), Box: [4]float32{left, top, corners[2] - left, corners[3] - top},
			ID: int64(i + 1), Ignored: isAmong(table.Trim(o.Difficult), []string{"1", "true"}),
		})
	}
	return nil
}

// vocColor returns VOC's colour for an id, as 0xRRGGBB. The id's bits go in turn to red, green and blue, from their top.
func vocColor(id int) (color uint32) {
	for bit := range 8 {
		color |= uint32(id>>bit&1) << (23 - bit%3*8 - bit/3)
	}
	return color
}

var vocColors = func() map[uint32]uint16 {
	colors := map[uint32]uint16{}
	for id := range 256 {
		colors[vocColor(id)] = uint16(id)
	}
	return colors
}()
