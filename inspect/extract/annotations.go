package extract

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/sample"
)

// annotations gathers what goes into COCO files and mask files.
type annotations struct {
	boxes, mask, target *sample.Field // Nil unless a sample has one.
	captions            bool
	beyondTable         bool // A table could not bring all of it back, so the recipe names another layout.
}

// partner is a file that lies beside an image.
type partner struct {
	ending  string // It replaces the extension of the image's name.
	content []byte // It is valid until the next record is read.
}

const maskEnding = "_mask.png"

// usualFields are those that annotations hold, beside the first objects.
var usualFields = []string{sample.Segmentation, sample.TargetImage, sample.Captions, sample.ImageID, sample.BoxIDs, sample.BoxAreas}

// add gives a row its COCO entry and its partners, and notes in held the fields that those hold.
func (a *annotations) add(r *row, spec sample.Spec, s *sample.Sample, transformed bool, held map[string]bool) (err error) {
	objects := sample.First[*sample.Objects](s)
	for f, value := range spec.With(s) {
		var file []byte
		switch value := value.(type) {
		case *sample.Objects:
			if value == objects && (len(value.Boxes) > 0 || !f.Optional) {
				a.boxes = f
				a.beyondTable = a.beyondTable || len(value.Outlines)+len(value.Keypoints)+len(value.Columns) > 0 || slices.Contains(value.Ignored, true)
			}
		case *sample.Texts:
			if f.Name == sample.Captions {
				a.captions, a.beyondTable, held[f.Name] = true, true, true
			}
		case *sample.Mask:
			if f.Name == sample.Segmentation {
				file, err = maskAsPNG(f, value)
				a.mask, a.beyondTable, held[f.Name], r.partners = f, true, true, append(r.partners, partner{maskEnding, file})
			}
		case *sample.Target:
			if f.Name == sample.TargetImage {
				file, err = value.Encoded(f)
				a.target, a.beyondTable, held[f.Name] = f, true, true
				r.partners = append(r.partners, partner{"_target" + codec.Sniff(file).Extension(), file})
			}
		}
		if err != nil {
			return err
		}
	}
	if objects != nil || a.captions {
		r.coco, err = newCOCOImage(spec, s, transformed)
	}
	return err
}

func maskAsPNG(f *sample.Field, mask *sample.Mask) ([]byte, error) {
	if codec.Sniff(mask.File) == codec.PNG {
		return mask.Encoded(f)
	}
	ids, err := mask.Pixels(f)
	if err != nil {
		return nil, err
	}
	return new(codec.Encoder).Append(nil, ids, codec.PNG, 0)
}

// render returns a COCO file of each kind for each split, the masks' classes and the split lists, by the names
// that claim gives them. It also returns the settings that read them, which are nil if the table's will do.
func (a *annotations) render(t *table, claim func(name string) string) (files map[string][]byte, settings map[string]any, err error) {
	files, settings = map[string][]byte{}, map[string]any{"source": "."}
	add := func(name string, content []byte) string {
		name = claim(name)
		files[name] = content
		return name
	}
	rows, images := map[string][]*row{}, map[string][]*cocoImage{}
	for _, r := range t.rows {
		if rows[r.split] = append(rows[r.split], r); r.coco != nil {
			images[r.split] = append(images[r.split], r.coco)
		}
	}
	kinds := map[string][]cocoCategory{}
	if a.captions {
		kinds["captions"] = nil
	}
	if a.boxes != nil {
		kinds["instances"] = categories(a.boxes, t.boxClasses.met)
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		var names []string
		for _, split := range slices.Sorted(maps.Keys(images)) {
			text, err := cocoFile(images[split], kinds[kind])
			if names = append(names, add(fmt.Sprintf("annotations/%s_%s.json", kind, split), text)); err != nil {
				return nil, nil, err
			}
		}
		settings["layout"], settings["annotations"] = "coco", strings.Join(names, ",")
	}
	if !a.beyondTable {
		return files, nil, nil
	}
	var lists []string
	for _, split := range slices.Sorted(maps.Keys(rows)) {
		list := (&table{rows: rows[split]}).csv([]column{{"path", func(r *row, _ int) string { return r.name }}})
		lists = append(lists, split+"="+add(path.Join("splits", split+".csv"), list))
	}
	if settings["split-lists"] = lists; len(kinds) == 0 && a.mask != nil {
		settings["layout"], settings["annotations"] = "masks", maskEnding
	} else if len(kinds) == 0 {
		settings["layout"], settings["annotations"] = "targets", "_target."
	}
	if a.mask != nil {
		if settings["ignore-id"] = a.mask.IgnoreID(); len(a.mask.Classes) > 0 {
			settings["mask-classes"] = add("class_names.txt", classLines(a.mask.Classes))
		}
	}
	return files, settings, nil
}

// classLines gives each class a line with its id and its name.
func classLines(classes []string) (text []byte) {
	for id, name := range classes {
		if name != "" {
			text = fmt.Appendf(text, "%d %s\n", id, oneLine.Replace(name))
		}
	}
	return text
}
