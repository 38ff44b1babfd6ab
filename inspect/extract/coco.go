package extract

import (
	"cmp"
	"encoding/json"
	"image"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/tfshard/tfshard/internal/dataset/rle"
	"github.com/tfshard/tfshard/sample"
)

// cocoImage is an entry of COCO's images, with what lies on it. MaskFile is our own addition.
type cocoImage struct {
	ID       any    `json:"id"`
	File     string `json:"file_name"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	MaskFile string `json:"mask_file,omitempty"`

	objects, captions []*cocoAnnotation
}

// cocoAnnotation is an object or a caption.
type cocoAnnotation struct {
	ID    any `json:"id"`
	Image any `json:"image_id"`
	*cocoObject
	Caption *string `json:"caption,omitempty"`
}

type cocoObject struct {
	Category  int64      `json:"category_id"`
	Box       [4]float64 `json:"bbox"`
	Area      float32    `json:"area"`
	Crowd     int        `json:"iscrowd"`
	Outline   any        `json:"segmentation,omitempty"`
	Keypoints []float64  `json:"keypoints,omitempty"`
	Marked    *int       `json:"num_keypoints,omitempty"`
}

type cocoCategory struct {
	ID        int64    `json:"id"`
	Name      string   `json:"name"`
	Keypoints []string `json:"keypoints,omitempty"`
	Skeleton  [][2]int `json:"skeleton,omitempty"`
	Mirror    []int    `json:"flip_idx,omitempty"` // Ultralytics' name.
}

// newCOCOImage describes a checked sample. The areas that its source stated hold only if it was not transformed.
func newCOCOImage(spec sample.Spec, s *sample.Sample, transformed bool) (*cocoImage, error) {
	size, err := sample.First[*sample.Image](s).Size()
	entry := &cocoImage{Width: size.X, Height: size.Y}
	if id, ok := spec.Get(s, sample.ImageID).(*sample.Ints); ok && len(id.Values) == 1 {
		entry.ID = id.Values[0]
	} else if id, ok := spec.Get(s, sample.ImageID).(*sample.Text); ok {
		entry.ID = string(id.Value)
	}
	if captions, ok := spec.Get(s, sample.Captions).(*sample.Texts); ok {
		for _, text := range captions.Values {
			entry.captions = append(entry.captions, &cocoAnnotation{Caption: new(string(text))})
		}
	}
	objects := sample.First[*sample.Objects](s)
	ids, _ := spec.Get(s, sample.BoxIDs).(*sample.Ints)
	areas, _ := spec.Get(s, sample.BoxAreas).(*sample.Floats)
	for row := 0; objects != nil && row < len(objects.Boxes) && err == nil; row++ {
		object := &cocoAnnotation{}
		object.cocoObject, err = newCOCOObject(objects, row, size)
		if ids != nil {
			object.ID = ids.Values[row]
		}
		if areas != nil && !transformed {
			object.Area = areas.Values[row]
		}
		entry.objects = append(entry.objects, object)
	}
	return entry, err
}

func newCOCOObject(objects *sample.Objects, row int, size image.Point) (*cocoObject, error) {
	// Thousandths of a pixel give back the numbers that a source had, without the noise of storing fractions.
	pixels := func(fraction float32, side int) float64 {
		return math.Round(float64(fraction)*float64(side)*1000) / 1000
	}
	b := objects.Boxes[row]
	o := &cocoObject{Box: [4]float64{pixels(b.X, size.X), pixels(b.Y, size.Y), pixels(b.Width, size.X), pixels(b.Height, size.Y)}}
	if o.Area = float32(o.Box[2] * o.Box[3]); len(objects.Classes.IDs) > 0 {
		o.Category = objects.Classes.IDs[row]
	}
	if len(objects.Ignored) > 0 && objects.Ignored[row] {
		o.Crowd = 1
	}
	if each := len(objects.Keypoints) / len(objects.Boxes); each > 0 {
		o.Marked = new(0)
		for _, p := range objects.Keypoints[row*each:][:each] {
			o.Keypoints = append(o.Keypoints, pixels(p.X, size.X), pixels(p.Y, size.Y), float64(p.Visibility))
			*o.Marked += min(p.Visibility, 1)
		}
	}
	if len(objects.Outlines) == 0 {
		return o, nil
	}
	counts, err := objects.RLE(row)
	if shape := (rle.Shape{Size: size}); len(counts) > 0 {
		err = cmp.Or(err, shape.AddText(counts))
		o.Outline, o.Area = map[string]any{"size": []int{size.Y, size.X}, "counts": string(counts)}, float32(shape.Area())
	}
	return o, err
}

// categories lists the field's classes, and any other ids that were met. Objects with no class have the id 0.
func categories(field *sample.Field, met map[int64]string) (list []cocoCategory) {
	names := map[int64]string{}
	maps.Copy(names, met)
	for id, name := range field.Classes {
		if name != "" {
			names[int64(id)] = name
		}
	}
	if len(names) == 0 {
		names[0] = "object"
	}
	var skeleton [][2]int
	for _, pair := range field.Skeleton {
		skeleton = append(skeleton, [2]int{pair[0] + 1, pair[1] + 1})
	}
	for _, id := range slices.Sorted(maps.Keys(names)) {
		list = append(list, cocoCategory{id, cmp.Or(names[id], strconv.FormatInt(id, 10)), field.Keypoints, skeleton, field.Mirror})
	}
	return list
}

// cocoFile returns the JSON of some images, with their objects if there are categories, and else with their captions.
func cocoFile(images []*cocoImage, categories []cocoCategory) ([]byte, error) {
	numberUnlessDistinct(images, func(entry *cocoImage) *any { return &entry.ID })
	annotations := []*cocoAnnotation{}
	for _, entry := range images {
		own := entry.objects
		if categories == nil {
			own = entry.captions
		}
		for _, annotation := range own {
			annotation.Image, annotations = entry.ID, append(annotations, annotation)
		}
	}
	numberUnlessDistinct(annotations, func(annotation *cocoAnnotation) *any { return &annotation.ID })
	content := map[string]any{"info": struct{}{}, "images": images, "annotations": annotations}
	if categories != nil {
		content["categories"] = categories
	}
	text, err := json.Marshal(content)
	return append(text, '\n'), err
}

// numberUnlessDistinct numbers entries from 1, unless each has an id of its own.
func numberUnlessDistinct[T any](entries []T, id func(T) *any) {
	met := map[any]bool{nil: true}
	for _, entry := range entries {
		met[*id(entry)] = true
	}
	for i := 0; i < len(entries) && len(met) <= len(entries); i++ {
		*id(entries[i]) = i + 1
	}
}
