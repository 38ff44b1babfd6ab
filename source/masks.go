package source

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// maskFolders pairs each image with a mask or another target by name: images/1.jpg and masks/1.png, or 1.jpg and 1_mask.png.
type maskFolders struct {
	targets bool // The partners are pictures, whatever their names say.
}

var errNoMask = errors.New("there is no mask or target of its name")

// Recognizes asks for a pair that class folders would not have: within one folder, or with a picture whose folder is named for inputs or a split.
func (m maskFolders) Recognizes(_ context.Context, t *Tree) bool {
	if m.targets || len(t.Options.Bytes) > 0 || !hasPartners(t) {
		return false
	}
	pictures, partners := sortByRole(t)
	paired, _ := pair(pictures, partners, pairedStem)
	for picture, partners := range paired {
		_, inSplit := splits.InName(path.Base(path.Dir(picture)))
		if path.Dir(picture) == path.Dir(partners[0]) || 2*len(paired) > len(pictures) && (inSplit || roleOfFolder(picture) == inputRole) {
			return true
		}
	}
	return hasFolder(t, "images", "input", "inputs", "LR", "rgb") && hasFolder(t, "masks", "labels", "target", "targets", "HR", "depth", "gt")
}

func (m maskFolders) List(ctx context.Context, t *Tree) (Samples, error) {
	pictures, partners := sortByRole(t)
	paired, orphans := pair(pictures, partners, pairedStem)
	if len(paired) == 0 {
		return Samples{}, problem.Errorf("no image has a mask or target of its name, as images/1.jpg has masks/1.png and 1.jpg has 1_mask.png")
	}
	for _, name := range orphans {
		t.Reject(name, errOrphan)
	}
	labelled := map[string]bool{}
	for picture := range paired {
		labelled[splitIn(path.Dir(picture))] = true
	}
	// A competition's test pictures have no masks.
	pictures = slices.DeleteFunc(pictures, func(item Item) bool { return !labelled["test"] && splitIn(path.Dir(item.Key)) == "test" })
	items, err := t.listing.keep(pictures, func(_ int, item *Item) error {
		if names := paired[item.Key]; len(names) > 1 {
			return problem.Optionf("%s has several masks (%s): give a part of the names that you want to {Options.Annotations}", item.Key, human.List(names))
		} else if len(names) == 0 {
			return errNoMask
		}
		annotate(t, item, &annotation{Mask: paired[item.Key][0]})
		return nil
	})
	if err != nil {
		return Samples{}, err
	}
	reader := &annotationReader{}
	field, err := m.field(ctx, t, items, reader)
	if err != nil {
		return Samples{}, err
	}
	items, err = splitByFolders(t, items)
	countUnused(t, items, min(len(field.Classes), 1))
	return reader.samples(items, field), err
}

// field describes the partners, which are masks unless their names or Options.Layout say otherwise.
func (m maskFolders) field(ctx context.Context, t *Tree, items []Item, reader *annotationReader) (sample.Field, error) {
	first := annotationOf(&items[0]).Mask
	if !m.targets && (roleOfFile(first) != targetRole || t.Options.Layout != "" || t.Options.MaskClassList != "") {
		return reader.Masks.learn(ctx, t, items, nil)
	}
	files, err := t.listing.ReadFiles(ctx, nil, first)
	if err != nil {
		return sample.Field{}, err
	}
	field, err := sample.TargetField(sample.TargetImage, files[0])
	return field, inFile(t.place(first).Path(), err)
}

// hasPartners is a quick look for a name that may be that of a mask or a target.
func hasPartners(t *Tree) bool {
	previous := ""
	for name := range t.Files() {
		folder, _ := path.Split(name)
		if (roleOfStem(name) > inputRole || folder != previous && roleOfFolder(name) > inputRole) && t.namesSample(name) {
			return true
		}
		previous = folder
	}
	return false
}

// sortByRole returns the input pictures, and the masks or targets whose names hold Options.Annotations.
func sortByRole(t *Tree) (pictures, partners []Item) {
	all := filesWhere(t, t.namesSample)
	// Where masks have folders of their own, images/face_mask.jpg is none.
	apart := slices.ContainsFunc(all, func(item Item) bool { return roleOfFolder(item.Key) > inputRole })
	for _, item := range all {
		if roleOfFile(item.Key) <= inputRole || apart && roleOfFolder(item.Key) == inputRole {
			pictures = append(pictures, item)
		} else if strings.Contains(item.Key, slashed(t.Options.Annotations)) {
			partners = append(partners, item)
		}
	}
	return pictures, partners
}

// roleOfFile lets either the name or the folder mark a partner, so masks/img_1.png is one.
func roleOfFile(name string) role { return max(roleOfStem(name), roleOfFolder(name)) }

// roleOfStem returns the role of the last word in a file's name, or of the first.
func roleOfStem(name string) role {
	stem := strings.TrimSuffix(name[strings.LastIndexByte(name, '/')+1:], path.Ext(name))
	last := stem[strings.LastIndexAny(stem, wordBreaks)+1:]
	return max(tellingRole(last), tellingRole(stem[:max(strings.IndexAny(stem, wordBreaks), 0)]))
}

// roleOfFolder returns the role of the last word that has one in a file's folders.
func roleOfFolder(name string) (found role) {
	for _, word := range wordsOf(path.Dir(name)) {
		found = cmp.Or(tellingRole(word), found)
	}
	return found
}

// tellingRole is a word's role, unless it does not tell pictures from their partners.
func tellingRole(word string) role {
	if r := roleOfWord(word); r != variantRole {
		return r
	}
	return noRole
}

// scaleMark ends the name of a reduced picture, as in DIV2K's 0001x4.png.
var scaleMark = regexp.MustCompile(`(\d)x[2348]$`)

// pairedStem is the part of a name that a picture and its mask share.
func pairedStem(name string) string {
	return withoutRoles(scaleMark.ReplaceAllString(baseOf(name), "$1"))
}
