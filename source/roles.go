package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// role is what a word in a path says of the files that have it.
type role int

const (
	noRole      role = iota
	inputRole        // They are the pictures.
	maskRole         // They are annotations.
	targetRole       // They are pictures that a model learns to make.
	variantRole      // The word only tells kinds of file apart, as the L in CamVid's 1_L.png.
)

// imageFolders are named for holding images, and never for a class.
var imageFolders = []string{"images", "image", "imgs", "img", "img_dir", "JPEGImages", "PNGImages", "leftImg8bit", "imagesTr"}

var roles = func() map[string]role {
	roles := map[string]role{}
	for r, words := range map[role]string{
		inputRole: strings.ToLower(strings.Join(imageFolders, " ")) + " input inputs lr rgb frames sat",
		maskRole: "mask masks seg segs segmentation segmentations label labels labelstr annotation annotations annot ann anns " +
			"gt gtfine groundtruth truth trimaps xml xmls segmentationclass segmentationobject manual1 manual2 1stho 2ndho",
		targetRole:  "target targets depth depths hr",
		variantRole: "dir ground l color labelids labeltrainids instanceids",
	} {
		for word := range strings.FieldsSeq(words) {
			roles[word] = r
		}
	}
	return roles
}()

const wordBreaks = "/_-. "

// observers respells DRIVE's folders as its files are spelled, since neither of their words means a mask alone.
var observers = strings.NewReplacer("1st_manual", "manual1", "2nd_manual", "manual2")

func wordsOf(name string) []string {
	if strings.Contains(name, "_manual") {
		name = observers.Replace(name)
	}
	return strings.FieldsFunc(name, func(char rune) bool { return strings.ContainsRune(wordBreaks, char) })
}

func roleOfWord(word string) role { return roles[strings.ToLower(word)] }

// withoutRoles returns the words of a name that have no role, so that train/images and train_labels are both train.
func withoutRoles(name string) string {
	return strings.Join(slices.DeleteFunc(wordsOf(norm.NFC.String(name)), func(word string) bool { return roleOfWord(word) != noRole }), "/")
}

func roleOfLastWord(name string) role {
	stem := strings.TrimSuffix(name, path.Ext(name))
	return tellingRole(stem[strings.LastIndexAny(stem, wordBreaks)+1:])
}

func roleOfFirstWord(name string) role {
	base := path.Base(name)
	return tellingRole(base[:max(strings.IndexAny(base, wordBreaks), 0)])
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
