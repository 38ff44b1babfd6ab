package label

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Charset is an [Encoder] with one id a character.
type Charset struct {
	vocabulary
	symbols []string
	options Options
	ids     map[rune]int32
	ascii   [utf8.RuneSelf]int32 // Spares most labels the map. None where it has no id.
}

// NewCharset numbers characters in the order given. A letter that is followed by
// its accent counts as the one character that NFC makes of them, so a list that
// a program has collected belongs in [NewCharsetOf]. A duplicate is an error.
func NewCharset(chars string, options Options) (*Charset, error) {
	if !utf8.ValidString(chars) {
		return nil, errors.New("the charset is not UTF-8")
	}
	return NewCharsetOf(splitCharacters(chars), options)
}

// splitCharacters composes neighbours, but unlike NFC never sorts a series of
// marks, which would change their ids.
func splitCharacters(chars string) []string {
	var symbols []string
	for _, typed := range chars {
		if last := len(symbols) - 1; last >= 0 {
			if composed := Normalize(symbols[last] + string(typed)); isCharacter(composed) {
				symbols[last] = composed
				continue
			}
		}
		symbols = append(symbols, strings.Split(Normalize(string(typed)), "")...)
	}
	return symbols
}

func isCharacter(text string) bool { return utf8.RuneCountInString(text) == 1 }

// aliasSeparator parts the characters of a symbol that has several.
const aliasSeparator = "\t"

// NewCharsetOf gives each symbol one id, in order. A symbol is one of these:
//   - a character;
//   - a name in brackets, such as <nul>, which takes an id that no text has;
//   - characters with tabs between them, which all get the id of the first.
func NewCharsetOf(symbols []string, options Options) (*Charset, error) {
	c := &Charset{symbols: slices.Clone(symbols), options: options, ids: make(map[rune]int32, len(symbols))}
	spellings, err := c.addSymbols(symbols)
	if err != nil {
		return nil, err
	}
	if c.vocabulary, err = newVocabulary("charset", spellings, c.ids, options); err != nil {
		return nil, err
	}
	for character := range c.ids {
		c.ids[character] += c.first
	}
	for character := range c.ascii {
		c.ascii[character] = c.lookUp(rune(character))
	}
	return c, nil
}

// addSymbols files each character under its symbol's position, and returns the
// spelling of each symbol.
func (c *Charset) addSymbols(symbols []string) ([]string, error) {
	spellings := make([]string, len(symbols))
	positions := make(map[string]int, len(symbols))
	for i, symbol := range symbols {
		aliases, err := splitSymbol(symbol)
		if err != nil {
			return nil, fmt.Errorf("position %d of the charset: %w", i+1, err)
		}
		for _, alias := range aliases {
			shown := alias
			if character, size := utf8.DecodeRuneInString(alias); size == len(alias) {
				c.ids[character], shown = int32(i), describe(character)
			}
			if earlier, listed := positions[alias]; listed {
				return nil, fmt.Errorf("the charset lists %s twice, at positions %d and %d", shown, earlier+1, i+1)
			}
			positions[alias] = i
		}
		spellings[i] = aliases[0]
	}
	return spellings, nil
}

// splitSymbol returns a symbol's name, or else its characters in NFC.
func splitSymbol(symbol string) ([]string, error) {
	if tokenName.MatchString(symbol) || symbol == aliasSeparator {
		return []string{symbol}, nil
	}
	aliases := strings.Split(symbol, aliasSeparator)
	for i, alias := range aliases {
		aliases[i] = Normalize(alias)
		if !isCharacter(aliases[i]) || !utf8.ValidString(alias) {
			return nil, fmt.Errorf("%.40q is not one character: in NFC, as labels are, it is %U", alias, []rune(aliases[i]))
		}
	}
	return aliases, nil
}

// Symbols returns the list from which [NewCharsetOf] builds the charset again.
func (c *Charset) Symbols() []string { return slices.Clone(c.symbols) }

// Append appends the id of each character of a label. See [Encoder].
func (c *Charset) Append(ids []int32, text []byte) ([]int32, error) {
	return c.encode(ids, text, c.split)
}

func (c *Charset) split(ids []int32, text []byte) ([]int32, error) {
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		var id int32
		if character < utf8.RuneSelf {
			id = c.ascii[character]
		} else {
			id = c.lookUp(character)
		}
		if id == None {
			return nil, &UnknownError{character, "charset"}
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

// Text spells ids. See [Encoder].
func (c *Charset) Text(ids []int32) string { return c.join(ids) }
