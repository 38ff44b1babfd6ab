package source

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/records/spill"
)

// webSample is the pictures of one WebDataset sample, by what follows its name: seg for 0001.seg.png, and "" for 0001.jpg.
type webSample map[string]Item

// joinPictures makes one item of the pictures of each sample, and names the further ones to the reader.
// Those that at least half of the samples have are fields, which every sample then needs.
func joinPictures(t *Tree, pictures *spill.List[Item], reader *recordReader) *spill.List[Item] {
	defer pictures.Close()
	counts, samples := map[string]int{}, 0
	for pictures := range webSamples(t, pictures) {
		for name := range pictures {
			counts[name]++
		}
		samples++
	}
	names := slices.Sorted(maps.Keys(counts))
	imageFirst(names)
	if names = slices.DeleteFunc(names, func(name string) bool { return 2*counts[name] < samples }); len(names) > 1 {
		reader.Further = slices.Clone(names[1:])
	}
	if reader.Extracted != nil {
		reader.Further = reader.Extracted.Pictures()[1:]
		names = []string{""}
		for _, field := range reader.Further {
			names = append(names, portable.MemberName(field))
		}
	}
	items := t.newItems()
	for pictures := range webSamples(t, pictures) {
		if item, ok := pictures.join(t, names); ok {
			items.Append(item)
		}
	}
	return items
}

// join returns the sample's item, and rejects what does not fit the set's pictures.
func (s webSample) join(t *Tree, names []string) (item Item, ok bool) {
	if len(s) == 1 && len(names) <= 1 { // A lone picture is the image, whatever its name.
		names = slices.Collect(maps.Keys(s))
	}
	var files []string
	for _, name := range names {
		if picture, found := s[name]; found {
			files, item.Size = append(files, picture.Key), item.Size+picture.Size
		}
	}
	for name, picture := range s {
		if !slices.Contains(names, name) {
			t.Reject(picture.Key, errors.New("it is a further picture that most samples lack"))
		}
	}
	if len(files) == 0 {
		return item, false
	} else if i := slices.IndexFunc(names, func(name string) bool { return s[name].Key == "" }); i >= 0 {
		t.Reject(files[0], fmt.Errorf("its sample lacks the picture %q, which most samples have", cmp.Or(names[i], "image")))
		return item, false
	}
	item.Key = files[0]
	item.Attach(&record{}, files...)
	return item, true
}

// webSamples groups sorted pictures. Those with one name up to the first dot are a sample, unless they have label files of their own.
func webSamples(t *Tree, pictures *spill.List[Item]) iter.Seq[webSample] {
	return func(yield func(webSample) bool) {
		for run := range pictures.Runs(func(a, b *Item) bool { return stemOf(a.Key) == stemOf(b.Key) }) {
			stem, byOwner := stemOf(run[0].Key), map[string]webSample{}
			for _, picture := range run {
				owner, name := stem, strings.TrimSuffix(picture.Key, path.Ext(picture.Key))
				if len(name) > len(stem) {
					if file := labelFileOf(t, picture.Key, cmp.Or(t.labels.ending, jsonEnding)); file != nil {
						owner = strings.TrimSuffix(file.Name, path.Ext(file.Name))
					}
				}
				if byOwner[owner] == nil {
					byOwner[owner] = webSample{}
				}
				if name = name[min(len(owner)+1, len(name)):]; byOwner[owner][name].Key != "" { // As 0001.png beside 0001.jpg.
					name = picture.Key[len(stem)+1:]
				}
				byOwner[owner][name] = picture
			}
			for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
				if !yield(byOwner[owner]) {
					return
				}
			}
		}
	}
}
