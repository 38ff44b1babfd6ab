package source

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/text/human"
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
	pairs := pairMasks(t)
	if len(pairs.partners) == 0 && (t.Options.Annotations != "" || rivalInputs(t) != nil) {
		return true
	}
	for picture, partners := range pairs.partners {
		_, inSplit := splits.InName(path.Base(path.Dir(picture)))
		if path.Dir(picture) == path.Dir(partners[0]) || 2*len(pairs.partners) > len(pairs.pictures) && (inSplit || roleOfFolder(picture) == inputRole) {
			return true
		}
	}
	return hasFolder(t, "images", "input", "inputs", "LR", "rgb") && hasFolder(t, "masks", "labels", "target", "targets", "HR", "depth", "gt")
}

func (m maskFolders) List(ctx context.Context, t *Tree) (Samples, error) {
	pairs := pairMasks(t)
	pictures, paired := pairs.pictures, pairs.partners
	if len(paired) == 0 {
		if wanted := t.Options.Annotations; wanted != "" {
			return Samples{}, problem.Optionf("no picture pairs with a mask or target when only the names with %q are taken: check {Options.Annotations}", wanted)
		} else if rivals := rivalInputs(t); rivals != nil {
			return Samples{}, problem.Optionf("several pictures have one target (%s): give a part of the names that you want to {Options.Annotations}", human.List(rivals))
		}
		return Samples{}, errUnannotated("mask or target, as images/1.jpg has masks/1.png and 1.jpg has 1_mask.png")
	}
	for _, name := range pairs.orphans {
		t.Reject(name, errOrphan)
	}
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
	field, err := m.field(ctx, t, items, pairs.roleOf, reader)
	if err != nil {
		return Samples{}, err
	}
	items, err = splitByFolders(t, items)
	countUnused(t, items, min(len(field.Classes), 1))
	return reader.samples(items, field), err
}

// field describes the partners, which are masks unless their names or Options.Layout say otherwise.
func (m maskFolders) field(ctx context.Context, t *Tree, items []Item, roleOf func(string) role, reader *annotationReader) (sample.Field, error) {
	first := annotationOf(&items[0]).Mask
	if !m.targets && (roleOf(first) != targetRole || t.Options.Layout != "" || t.Options.MaskClassList != "") {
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
		if (max(roleOfLastWord(name), roleOfFirstWord(name)) > inputRole || folder != previous && roleOfFolder(name) > inputRole) && t.namesSample(name) {
			return true
		}
		previous = folder
	}
	return false
}

// maskPairs are a tree's pictures and their partners.
type maskPairs struct {
	pictures []Item
	partners map[string][]string // By the picture's key.
	orphans  []string
	roleOf   func(name string) role
}

// pairMasks pairs pictures with masks or targets. A set marks those by their folders, or by the last or the first word of their names.
// The way that pairs most counts, so images/face_mask.jpg can be a picture. Options.Annotations chooses among the partners,
// or else among the pictures.
func pairMasks(t *Tree) (best maskPairs) {
	unwanted := func(item Item) bool { return !strings.Contains(item.Key, slashed(t.Options.Annotations)) }
	for _, roleOf := range []func(string) role{roleOfFolder, roleOfLastWord, roleOfFirstWord} {
		isPicture := func(name string) bool { return t.namesSample(name) && roleOf(name) <= inputRole }
		partners := filesWhere(t, func(name string) bool { return t.namesSample(name) && roleOf(name) > inputRole })
		if len(partners) <= len(best.partners) || !anySharesStem(t, isPicture, partners) {
			continue
		}
		pairs := maskPairs{roleOf: roleOf, pictures: filesWhere(t, isPicture)}
		if slices.ContainsFunc(partners, func(item Item) bool { return !unwanted(item) }) {
			partners = slices.DeleteFunc(partners, unwanted)
		} else {
			pairs.pictures = slices.DeleteFunc(pairs.pictures, unwanted)
		}
		if pairs.partners, pairs.orphans = pair(pairs.pictures, partners, pairedStem); len(pairs.orphans) > 0 {
			if paired, orphans := pair(pairs.pictures, partners, stemWithoutSplit); len(orphans) < len(pairs.orphans) && len(paired) >= len(pairs.partners) {
				pairs.partners, pairs.orphans = paired, orphans
			}
		}
		if len(pairs.partners) > len(best.partners) {
			best = pairs
		}
	}
	// A competition's test pictures have no masks.
	inTest := func(item Item) bool { return splitIn(path.Dir(item.Key)) == "test" }
	if !slices.ContainsFunc(best.pictures, func(item Item) bool { return best.partners[item.Key] != nil && inTest(item) }) {
		best.pictures = slices.DeleteFunc(best.pictures, inTest)
	}
	return best
}

// anySharesStem reports whether any picture could pair at all. If none can, a large set with a few names like masks' stays out of memory.
func anySharesStem(t *Tree, isPicture func(name string) bool, partners []Item) bool {
	stems := map[string]bool{}
	for _, partner := range partners {
		stems[stemWithoutSplit(partner.Key)] = true
	}
	for name := range t.Files() {
		if isPicture(name) && stems[stemWithoutSplit(name)] {
			return true
		}
	}
	return false
}

// rivalInputs returns the input pictures that are named as the first target is, if there are several, as DIV2K has one for each scale.
func rivalInputs(t *Tree) (rivals []string) {
	targets := filesWhere(t, func(name string) bool { return t.namesSample(name) && roleOfFolder(name) == targetRole })
	for name := range t.Files() {
		if targets != nil && roleOfFolder(name) == inputRole && pairedStem(name) == pairedStem(targets[0].Key) {
			rivals = append(rivals, name)
		}
	}
	if len(rivals) < 2 {
		return nil
	}
	return rivals
}

// scaleMark ends the name of a reduced picture, as in DIV2K's 0001x4.png.
var scaleMark = regexp.MustCompile(`(\d)x[2348]$`)

// stemWithoutSplit is pairedStem for a set whose pictures end in their split and whose masks do not, as DRIVE's 21_training.tif and 21_manual1.gif.
func stemWithoutSplit(name string) string {
	stem := pairedStem(name)
	if start, last := path.Split(stem); start != "" && splitIn(last) != "" {
		return strings.TrimSuffix(start, "/")
	}
	return stem
}

// pairedStem is the part of a name that a picture and its mask share.
func pairedStem(name string) string {
	return withoutRoles(scaleMark.ReplaceAllString(baseOf(name), "$1"))
}
