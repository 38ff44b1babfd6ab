package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// cocoFile is one JSON file. It is streamed an entry at a time, since it may have gigabytes, and its lists may come in any order.
type cocoFile struct {
	place    tree.Place
	name     string
	pictures []*cocoPicture
	byID     map[string]*cocoPicture
}

type cocoPicture struct {
	annotation
	name   string
	listed bool  // It is among the images, and not only named by annotations.
	anyID  int64 // Of one of its annotations.
	err    error
}

// scalar is a number, a string or a boolean as text. Tools disagree on which of them an id, a size or a flag is.
type scalar string

func (s *scalar) UnmarshalJSON(value []byte) error {
	if value[0] == '"' {
		return json.Unmarshal(value, (*string)(s))
	} else if string(value) != "null" {
		*s = scalar(bytes.TrimSuffix(value, []byte(".0")))
	}
	return nil
}

func (s scalar) float() (float32, error) {
	number, err := strconv.ParseFloat(string(s), 32)
	return float32(number), err
}

type cocoImage struct {
	ID     scalar `json:"id"`
	Name   string `json:"file_name"`
	URL    scalar `json:"coco_url"`  // LVIS has no other name.
	Mask   string `json:"mask_file"` // An addition of extract: the picture's segmentation.
	Width  scalar `json:"width"`
	Height scalar `json:"height"`
}

type cocoCategory struct {
	ID        scalar   `json:"id"`
	Name      scalar   `json:"name"`
	Keypoints []string `json:"keypoints"`
	Mirror    []int    `json:"flip_idx"` // An addition of extract.
	Skeleton  [][]int  `json:"skeleton"`
}

// cocoAnnotation is an object, a caption, or a panoptic mask with its segments, which are objects.
type cocoAnnotation struct {
	ID        scalar           `json:"id"`
	Image     scalar           `json:"image_id"`
	Category  scalar           `json:"category_id"`
	Box       []scalar         `json:"bbox"`
	Area      scalar           `json:"area"`
	Crowd     scalar           `json:"iscrowd"`
	Outline   jsontext.Value   `json:"segmentation"`
	Keypoints []float32        `json:"keypoints"`
	Caption   *string          `json:"caption"`
	Mask      string           `json:"file_name"`
	Segments  []cocoAnnotation `json:"segments_info"`
}

func (f *cocoFile) read(ctx context.Context, t *Tree, set *cocoSet) error {
	file, err := f.place.Open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	f.byID = map[string]*cocoPicture{}
	var next cocoAnnotation // Its memory serves for all of them.
	lists := struct {
		Images      eachEntry `json:"images"`
		Categories  eachEntry `json:"categories"`
		Annotations eachEntry `json:"annotations"`
	}{
		Images: func(d *jsontext.Decoder) error {
			var entry cocoImage
			return cmp.Or(json.UnmarshalDecode(d, &entry), f.addImage(&entry))
		},
		Categories: func(d *jsontext.Decoder) error {
			var entry cocoCategory
			return cmp.Or(json.UnmarshalDecode(d, &entry), set.addCategory(&entry))
		},
		Annotations: func(d *jsontext.Decoder) error {
			next = cocoAnnotation{Outline: next.Outline[:0], Box: next.Box[:0]}
			err := json.UnmarshalDecode(d, &next)
			f.addAnnotation(set, &next)
			return cmp.Or(err, ctx.Err())
		},
	}
	buffered := tree.Buffered(file, f.place.Path())
	return explainJSON(json.UnmarshalRead(textfile.Decode(buffered, t.encoding), &lists, jsontext.AllowDuplicateNames(true)))
}

// eachEntry reads the entries of a JSON list one by one.
type eachEntry func(*jsontext.Decoder) error

func (read *eachEntry) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if start, err := d.ReadToken(); err != nil || start.Kind() == 'n' {
		return err
	} else if start.Kind() != '[' {
		return errors.New("it is not a list")
	}
	for d.PeekKind() != ']' {
		if err := (*read)(d); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// explainJSON puts an error of the JSON library in a user's terms.
func explainJSON(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short")
	} else if ok {
		return fmt.Errorf("it is not JSON at byte %s, within %q: %w", human.Number(syntax.ByteOffset), syntax.JSONPointer, syntax.Err)
	} else if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("at %q: %w", cmp.Or(wrong.JSONPointer, "/"), cmp.Or(wrong.Err, errors.New("COCO has another kind of value here")))
	}
	return err
}

func (f *cocoFile) picture(id scalar) *cocoPicture {
	picture := f.byID[string(id)]
	if picture == nil {
		picture = &cocoPicture{annotation: annotation{ImageID: string(id)}}
		f.byID[string(id)], f.pictures = picture, append(f.pictures, picture)
	}
	return picture
}

func (f *cocoFile) addImage(entry *cocoImage) error {
	picture, name := f.picture(entry.ID), cmp.Or(entry.Name, string(entry.URL))
	if entry.ID == "" || name == "" {
		return errors.New("an image needs an id and a file_name")
	} else if picture.listed && picture.name != name {
		picture.err = fmt.Errorf("%s and %s both have this id", picture.name, name)
	}
	picture.Mask = cmp.Or(picture.Mask, entry.Mask)
	width, _ := entry.Width.float() // A size that is no number counts as not stated.
	height, _ := entry.Height.float()
	picture.name, picture.listed, picture.Size = name, true, image.Pt(int(width), int(height))
	return nil
}

func (s *cocoSet) addCategory(entry *cocoCategory) error {
	if len(entry.Keypoints) > 0 && s.keypoints == nil {
		s.keypoints, s.mirror = entry.Keypoints, entry.Mirror
		for _, limb := range entry.Skeleton { // Its points count from 1.
			if len(limb) == 2 && slices.Min(limb) >= 1 && slices.Max(limb) <= len(s.keypoints) {
				s.skeleton = append(s.skeleton, [2]int{limb[0] - 1, limb[1] - 1})
			}
		}
	} else if len(entry.Keypoints) > 0 && !slices.Equal(entry.Keypoints, s.keypoints) { // No one list of names fits all classes.
		s.keypoints, s.skeleton = []string{}, nil
	}
	return s.categories.add(string(entry.ID), string(entry.Name))
}

func (f *cocoFile) addAnnotation(set *cocoSet, entry *cocoAnnotation) {
	picture := f.picture(entry.Image)
	picture.anyID, _ = strconv.ParseInt(string(entry.ID), 10, 64)
	switch {
	case entry.Segments != nil:
		picture.Mask, set.panoptic = entry.Mask, true
		for i := range entry.Segments {
			picture.add(set, &entry.Segments[i])
		}
	case entry.Caption != nil && len(entry.Box) == 0:
		picture.Captions, set.captions = append(picture.Captions, *entry.Caption), true
	default:
		picture.add(set, entry)
	}
}

// add adds an object, or notes why the picture is a bad sample. Its Class is its category's id until the categories are known.
func (p *cocoPicture) add(set *cocoSet, entry *cocoAnnotation) {
	id, idErr := strconv.ParseInt(string(entry.ID), 10, 64)
	o := object{ID: id, Class: string(entry.Category), Keypoints: entry.Keypoints, Ignored: entry.Crowd == "1" || entry.Crowd == "true"}
	if len(entry.Outline) > len("null") && bytes.ContainsAny(entry.Outline, "0123456789") {
		o.Outline, set.outlines = string(entry.Outline), true
	}
	err := cmp.Or(o.setBox(entry.Box), checkKeypoints(o.Keypoints))
	if len(o.Keypoints) > 3*maxKeypoints {
		err = fmt.Errorf("it has more than %d keypoints", maxKeypoints)
	}
	if err != nil {
		set.boxless = set.boxless || len(entry.Box) == 0
		p.err = cmp.Or(p.err, fmt.Errorf("annotation %s: %w", entry.ID, err))
		return
	}
	if o.Area, err = entry.Area.float(); err != nil {
		o.Area = o.Box[2] * o.Box[3]
	}
	set.objects, set.lacksIDs, set.mostPoints = true, set.lacksIDs || idErr != nil, max(set.mostPoints, len(o.Keypoints)/3)
	p.Objects = append(p.Objects, o)
}

// setBox takes a bbox, or else the bounds of the object's polygons.
func (o *object) setBox(numbers []scalar) (err error) {
	if len(numbers) == 0 {
		var outline sample.Outline
		err := parseOutline(o.Outline, [2]float64{1, 1}, &outline)
		if corners := slices.Concat(outline.Polygons...); err == nil && len(corners) > 0 {
			o.Box = boundsOf(corners)
			return nil
		}
	}
	for i := 0; i < 4 && len(numbers) == 4 && err == nil; i++ {
		o.Box[i], err = numbers[i].float()
	}
	if len(numbers) != 4 || err != nil {
		return fmt.Errorf("its bbox is %v, and not x, y, width and height", numbers)
	}
	return nil
}
