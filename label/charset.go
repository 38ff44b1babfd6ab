package label

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tfshard/tfshard/label/internal/trie"
)

// Charset is an [Encoder] with one id a character.
type Charset struct {
	vocabulary
	symbols   []string
	options   Options
	ids       map[rune]int32
	ascii     [utf8.RuneSelf]int32 // The same ids, for a faster look-up.
	sequences *trie.Trie           // The positions of symbols of several code points. Nil if there are none.
}

// typedCharset numbers the characters that a user typed. A repeat is an error.
func typedCharset(chars string, options Options) (*Charset, error) {
	if !utf8.ValidString(chars) {
		return nil, errors.New("the charset is not UTF-8")
	}
	symbols, positions := splitCharacters(chars), map[string]int{}
	for i, symbol := range symbols {
		if earlier, listed := positions[symbol]; listed {
			return nil, fmt.Errorf("the charset lists %s twice, at positions %d and %d", describe([]rune(symbol)[0]), earlier+1, i+1)
		}
		positions[symbol] = i
	}
	return NewCharsetOf(symbols, options)
}

// splitCharacters joins a letter and its accent where NFC makes one character of
// them. Unlike NFC it never reorders or splits characters, which would change their ids.
func splitCharacters(chars string) []string {
	var symbols []string
	for typed := range strings.SplitSeq(chars, "") {
		if last := len(symbols) - 1; last >= 0 && isCharacter(Normalize(symbols[last]+typed)) {
			symbols[last] = Normalize(symbols[last] + typed)
		} else {
			symbols = append(symbols, typed)
		}
	}
	return symbols
}

func isCharacter(text string) bool { return utf8.RuneCountInString(text) == 1 }

// isSequence reports whether text can be one symbol of several code points, such as a
// flag or a letter with marks. A plain word cannot, since it is likely a heading.
func isSequence(text string) bool {
	const longest = 8
	return utf8.RuneCountInString(text) <= longest && !strings.ContainsAny(text, blanks) &&
		strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && !unicode.IsLetter(r) })
}

// aliasSeparator stands between characters that share an id.
const aliasSeparator = "\t"

// NewCharsetOf gives each symbol the id of its position. A symbol is one of these:
//   - a character, or a short sequence such as a flag or a letter with marks;
//   - a name in brackets, such as <nul>, or "", which takes an id that no text has;
//   - characters with tabs between them, which share the id and are spelled as the first.
//
// Where several symbols are the same in NFC, text gets the id of the last that is written in NFC.
func NewCharsetOf(symbols []string, options Options) (*Charset, error) {
	spellings, positions := make([]string, len(symbols)), make(map[string]int32, len(symbols))
	exact := map[string]bool{}
	for i, symbol := range symbols {
		if spellings[i] = symbol; symbol == "" || tokenName.MatchString(symbol) {
			continue
		}
		aliases := []string{symbol}
		if symbol != aliasSeparator {
			aliases = strings.Split(symbol, aliasSeparator)
		}
		for _, alias := range aliases {
			text := Normalize(alias)
			if !utf8.ValidString(alias) || !isCharacter(text) && !isSequence(text) {
				return nil, fmt.Errorf("position %d of the charset: %.40q is not one character", i+1, alias)
			}
			if text == alias || !exact[text] {
				positions[text], exact[text] = int32(i), text == alias
			}
		}
		spellings[i] = Normalize(aliases[0])
	}
	c := &Charset{symbols: slices.Clone(symbols), options: options}
	if err := c.index(spellings, positions); err != nil {
		return nil, err
	}
	return c, nil
}

// index builds the look-up tables from the position of each text among the symbols.
func (c *Charset) index(spellings []string, positions map[string]int32) (err error) {
	c.ids = make(map[rune]int32, len(positions))
	for text, position := range positions {
		if character, size := utf8.DecodeRuneInString(text); size == len(text) {
			c.ids[character] = position
			continue
		}
		if c.sequences == nil {
			c.sequences = new(trie.Trie)
		}
		c.sequences.Add(text, position)
	}
	if c.vocabulary, err = newVocabulary("charset", spellings, c.ids, c.options); err != nil {
		return err
	}
	for character := range c.ids {
		c.ids[character] += c.first
	}
	for character := range c.ascii {
		c.ascii[character] = c.lookUp(rune(character))
	}
	return nil
}

// Symbols returns the list from which [NewCharsetOf] builds the charset again.
func (c *Charset) Symbols() []string { return slices.Clone(c.symbols) }

// Append appends the id of each character of a label.
func (c *Charset) Append(ids []int32, text []byte) ([]int32, error) {
	return c.encode(ids, text, c.split)
}

func (c *Charset) split(ids []int32, text []byte) ([]int32, error) {
	for len(text) > 0 {
		if c.sequences != nil {
			if size, position := c.sequences.Longest(text); size > 0 {
				ids, text = append(ids, c.first+position), text[size:]
				continue
			}
		}
		character, size := utf8.DecodeRune(text)
		var id int32
		if character < utf8.RuneSelf {
			id = c.ascii[character]
		} else {
			id = c.lookUp(character)
		}
		if id == none {
			return nil, unknownCharacter(character, "charset")
		}
		ids, text = append(ids, id), text[size:]
	}
	return ids, nil
}

func (c *Charset) lookUp(character rune) int32 {
	if id, listed := c.ids[character]; listed {
		return id
	}
	return c.tokens.Unknown
}

// Text spells ids.
func (c *Charset) Text(ids []int32) string { return c.join(ids) }
