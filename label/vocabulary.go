package label

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// vocabulary is what all encoders share: the numbering of their symbols, which
// are characters or pieces, and of the special tokens and the blank.
type vocabulary struct {
	cleaner
	spellings []string // By id. Empty for the blank and for idle ids.
	first     int32    // The id of the first symbol.
	blank     int32
	tokens    Tokens
	identity  string
}

// tokenName matches a symbol that names a token and is no text, like <s> or [PAD].
var tokenName = regexp.MustCompile(`^(<[^\s<>]+>|\[[^\s\[\]]+\])$`)

// newVocabulary numbers symbols. Rules holds anything else that affects a label's
// ids. It is printed into the encoder's identity, which saved loader states record.
func newVocabulary(kind string, symbols []string, rules any, options Options) (vocabulary, error) {
	if err := options.validate(); err != nil {
		return vocabulary{}, err
	}
	if len(symbols) == 0 {
		return vocabulary{}, fmt.Errorf("the %s is empty", kind)
	}
	v := vocabulary{cleaner: newCleaner(options)}
	v.number(symbols, options)
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %q %v", v.spellings, v.tokens, options.Replace, options.Case, rules))
	v.identity = fmt.Sprintf("%s %x with %d classes and blank %d", kind, digest[:8], v.Classes(), v.blank)
	return v, nil
}

func (v *vocabulary) number(symbols []string, options Options) {
	if options.Numbering == BlankFirst || options.Numbering == CaptchaTrainer {
		v.first = v.add("") + 1
	}
	v.spellings = append(v.spellings, symbols...)
	if options.Numbering == TextRecognizer {
		v.blank = v.add("")
	}
	// A pad token that is also text cannot share that id, and needs none of its own: the blank pads.
	// In text-recognizer, "_" is the name of the blank.
	pad := Normalize(options.Pad)
	if slices.Contains(symbols, pad) && !tokenName.MatchString(pad) || pad == "_" && options.Numbering == TextRecognizer {
		pad = ""
	}
	firstToken := len(v.spellings)
	control := func(spelling string) int32 { // Only a name in brackets may be one of the symbols.
		if tokenName.MatchString(spelling) {
			return v.token(spelling, 0)
		}
		return v.token(spelling, firstToken)
	}
	v.tokens = Tokens{control(pad), control(options.Start), control(options.End), v.token(options.Unknown, 0)}
	switch options.Numbering {
	case CaptchaTrainer:
		v.add("")
		fallthrough
	case BlankLast:
		v.blank = v.add("")
	}
	if v.tokens.Pad == none {
		v.tokens.Pad = v.blank
	}
}

func (v *vocabulary) add(spelling string) int32 {
	v.spellings = append(v.spellings, spelling)
	return int32(len(v.spellings) - 1)
}

// token returns the first id from the given one on that has this spelling, or else adds it.
func (v *vocabulary) token(spelling string, from int) int32 {
	if spelling == "" {
		return none
	}
	if i := slices.Index(v.spellings[from:], Normalize(spelling)); i >= 0 {
		return int32(from + i)
	}
	return v.add(Normalize(spelling))
}

// Classes returns the number of outputs that a model needs, with the blank.
func (v *vocabulary) Classes() int { return len(v.spellings) }

// Blank returns the id of the CTC blank.
func (v *vocabulary) Blank() int32 { return v.blank }

// Tokens returns the ids of the special tokens.
func (v *vocabulary) Tokens() Tokens { return v.tokens }

// String is a short text that differs between encoders whose ids differ.
func (v *vocabulary) String() string { return v.identity }

// join puts the spellings of ids together, as [Encoder.Text] describes.
func (v *vocabulary) join(ids []int32) string {
	// One token may serve as both start and end.
	if len(ids) > 0 && ids[0] == v.tokens.Start {
		ids = ids[1:]
	}
	var text strings.Builder
	for _, id := range ids {
		switch {
		case id < 0:
		case id == v.tokens.End:
			return text.String()
		case int(id) >= len(v.spellings):
			text.WriteRune(utf8.RuneError)
		case id != v.tokens.Pad && id != v.tokens.Start:
			text.WriteString(v.spellings[id])
		}
	}
	return text.String()
}
