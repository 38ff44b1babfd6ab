package audit

import (
	"context"
	_ "embed" // For the page.
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"io"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/sample"
)

// These bound the size of a page.
const (
	shownCases   = 24 // Of each finding.
	shownMembers = 6  // Of each group.
	shownClasses = 200
	shownBoxes   = 100
	shownText    = 120 // Characters of a key or a label.
	pictureArea  = 160 * 120
	pictureSide  = 480
)

//go:embed page.html
var pageText string

// picture is a small copy of a sample's image.
type picture struct {
	URL   template.URL
	Size  image.Point
	Boxes []sample.Box
}

func first[T any](count int, list []T) []T { return list[:min(count, len(list))] }

// shown returns the finding with only the cases that a page shows.
func (f Finding) shown() Finding {
	f.Groups, f.Samples, f.Scarce = slices.Clone(first(shownCases, f.Groups)), first(shownCases, f.Samples), first(shownCases, f.Scarce)
	return f
}

// members returns those that a page shows of a group. They include one of each split and label, as far as they fit.
func (g Group) members() (members Group) {
	var rest Group
	for _, s := range g {
		if slices.ContainsFunc(members, func(m Sample) bool { return m.Split == s.Split && m.Label == s.Label }) {
			rest = append(rest, s)
		} else if members = append(members, s); len(members) == shownMembers {
			break
		}
	}
	return first(shownMembers, append(members, rest...))
}

// takePictures reads again the samples that a page shows.
func (r *Report) takePictures(ctx context.Context, in *input, options Options) error {
	wanted := map[int][]int64{}
	want := func(samples ...Sample) {
		for _, s := range samples {
			wanted[s.place.Part] = append(wanted[s.place.Part], s.place.Number)
		}
	}
	for _, f := range r.Findings() {
		f = f.shown()
		want(f.Samples...)
		for _, group := range f.Groups {
			want(group.members()...)
		}
		for _, scarce := range f.Scarce {
			if scarce.Example != nil {
				want(*scarce.Example)
			}
		}
	}
	for part, numbers := range wanted {
		slices.Sort(numbers)
		wanted[part] = slices.Compact(numbers)
	}
	r.pictures = map[place]*picture{}
	return in.each(ctx, options, wanted, (*examiner).takePicture, func(seen *sighting) error {
		if seen.fault != nil {
			return seen.fault
		}
		r.pictures[seen.note.Place] = seen.picture
		return nil
	})
}

func (e *examiner) takePicture(into *sighting) error {
	v := &e.viewer
	defer v.Close()
	if err := v.Open(sample.First[*sample.Image](&e.sample)); err != nil {
		return err
	} else if err := v.Decode(pictureArea); err != nil {
		return err
	}
	size := v.Fit(pictureArea)
	if long := max(size.X, size.Y); long > pictureSide {
		size = image.Pt(max(1, size.X*pictureSide/long), max(1, size.Y*pictureSide/long))
	}
	v.Resize(&e.small, &v.Color, size)
	file, err := new(codec.Encoder).Append(nil, &e.small, codec.JPEG, 80)
	into.picture = &picture{URL: template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(file)), Size: size}
	if objects := sample.First[*sample.Objects](&e.sample); objects != nil {
		into.picture.Boxes = slices.Clone(first(shownBoxes, objects.Boxes))
	}
	return err
}

// classRow is one class's counts, by split.
type classRow struct {
	Field, Name string
	Counts      []int64
}

func (r *Report) classRows(splits []string) (rows []classRow) {
	fields := map[string]map[string][]int64{}
	for i, split := range splits {
		for field, counts := range r.Splits[split].Classes {
			if fields[field] == nil {
				fields[field] = map[string][]int64{}
			}
			for name, count := range counts {
				if fields[field][name] == nil {
					fields[field][name] = make([]int64, len(splits))
				}
				fields[field][name][i] = count
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		for _, name := range slices.Sorted(maps.Keys(fields[field])) {
			rows = append(rows, classRow{field, name, fields[field][name]})
		}
	}
	return rows
}

// WriteHTML writes one page that needs no other file and runs no script. It
// shows the first cases of each finding, as pictures if [Options.Pictures] was set.
func (r *Report) WriteHTML(to io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"number": human.Number[int64], "count": human.Number[int], "list": human.List,
		"shown": Finding.shown, "members": Group.members,
		"picture": func(s Sample) *picture { return r.pictures[s.place] },
		"percent": func(share float32) template.CSS { return template.CSS(fmt.Sprintf("%.2f%%", 100*share)) },
		"text": func(text string) string {
			if runes := []rune(human.Printable(text)); len(runes) > shownText {
				return string(runes[:shownText/2]) + "…" + string(runes[len(runes)-shownText/2:])
			}
			return human.Printable(text)
		},
	}).Parse(pageText)
	if err != nil {
		return err
	}
	splits := slices.Sorted(maps.Keys(r.Splits))
	rows := r.classRows(splits)
	return page.Execute(to, map[string]any{
		"Report": r, "Splits": splits, "Problems": first(shownCases, r.Problems), "Rows": first(shownClasses, rows), "AllRows": len(rows),
	})
}
