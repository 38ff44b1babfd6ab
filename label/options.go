package label

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Options says how an [Encoder] cleans and numbers labels. The zero value leaves
// text as it is, and gives K symbols the ids 0…K−1 and the blank the id K.
type Options struct {
	Numbering Numbering

	// Replace maps parts of a label to other text, which may be empty. It is one
	// pass from the left, in which the longest match wins.
	Replace map[string]string
	// Case is applied after Replace.
	Case Case

	// Pad, Start and End each add a token for dense targets, with this spelling,
	// such as "<s>". A name in brackets that the encoder already lists keeps its id.
	// A Pad that is a character of the encoder adds nothing: the blank then pads.
	Pad, Start, End string
	// Unknown is the token for any character with no id, and may be a listed symbol.
	// Without it, such a character is an error.
	Unknown string
}

func (o Options) validate() error {
	if int(o.Numbering) >= len(numberingNames) || int(o.Case) >= len(caseNames) {
		return fmt.Errorf("numbering %s or case %s does not exist", o.Numbering, o.Case)
	}
	for from, to := range o.Replace {
		if from == "" {
			return errors.New("a replacement needs some text to replace")
		}
		if !utf8.ValidString(from) || !utf8.ValidString(to) {
			return fmt.Errorf("the replacement of %q by %q is not UTF-8", from, to)
		}
	}
	return nil
}

// Numbering says where the CTC blank stands among the ids. Special tokens follow
// the symbols, in the order pad, start, end, unknown.
type Numbering uint8

// The numberings, for K symbols and no special tokens.
const (
	BlankLast      Numbering = iota // Symbols 0…K−1 and blank K, as in TensorFlow 1.
	BlankFirst                      // Blank 0 and symbols 1…K, as in PyTorch.
	CaptchaTrainer                  // Symbols 1…K and blank K+2. Ids 0 and K+1 are idle.
	TextRecognizer                  // Like BlankLast, but special tokens follow the blank.
)

var numberingNames = []string{"last", "first", "captcha-trainer", "text-recognizer"}

// String returns "last", "first", "captcha-trainer" or "text-recognizer".
func (n Numbering) String() string { return nameOf(n, numberingNames) }

// Set is the inverse of String, which makes a Numbering a flag.Value.
func (n *Numbering) Set(name string) error { return setByName(n, name, numberingNames) }

// Case says how the letters of a label are folded. The zero value leaves them as they are.
type Case uint8

// Folding maps each character to one character, so ß stays as it is.
const (
	LowerCase Case = iota + 1
	UpperCase
)

var caseNames = []string{"keep", "lower", "upper"}

// String returns "keep", "lower" or "upper".
func (c Case) String() string { return nameOf(c, caseNames) }

// Set is the inverse of String, which makes a Case a flag.Value.
func (c *Case) Set(name string) error { return setByName(c, name, caseNames) }

func nameOf[T ~uint8](value T, names []string) string {
	if int(value) >= len(names) {
		return fmt.Sprint(uint8(value))
	}
	return names[value]
}

func setByName[T ~uint8](value *T, name string, names []string) error {
	i := slices.Index(names, name)
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
	}
	*value = T(i)
	return nil
}
