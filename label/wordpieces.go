package label

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/label/internal/sentencepiece"
)

// spaceMark stands for the space before a word.
const spaceMark = sentencepiece.SpaceMark

// wordPieces encodes as text-recognizer does. A space or ▁ (U+2581) separates words, which may be empty.
type wordPieces struct {
	vocabulary
	// Both hold positions in the tokens file.
	pieces  map[string]int32
	lexicon map[string][]int32

	leadingMark bool
}

// WordPieceFiles names what [LoadWordPieces] reads.
type WordPieceFiles struct {
	Tokens  string // The path of a file with one piece a line, in the order of their ids.
	Lexicon string // The path of a file with a word and then its pieces on each line. Optional.
	// LeadingMark starts every label with one more ▁, for a lexicon whose words
	// end in the mark.
	LeadingMark bool
}

// LoadWordPieces reads a tokens file and its lexicon. Its encoder looks each word of a
// label up in the lexicon, and spells any other word as ▁ and then its characters.
func LoadWordPieces(files WordPieceFiles, options Options) (Encoder, error) {
	w := &wordPieces{pieces: map[string]int32{}, lexicon: map[string][]int32{}, leadingMark: files.LeadingMark}
	var pieces []string
	err := parseLines(files.Tokens, func(lines []string) (err error) {
		pieces, err = w.parseTokens(lines)
		return err
	})
	if err == nil && files.Lexicon != "" {
		err = parseLines(files.Lexicon, w.parseLexicon)
	}
	if err != nil {
		return nil, err
	}
	if w.vocabulary, err = newVocabulary("tokens file", pieces, []any{w.lexicon, w.leadingMark}, options); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *wordPieces) parseTokens(lines []string) (pieces []string, err error) {
	for len(lines) > 0 && isBlank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	for i, line := range lines {
		found := fields(line)
		if len(found) != 1 {
			return nil, fmt.Errorf("line %d has %.40q, but each line must have one piece, as its number gives the id", i+1, line)
		}
		piece := found[0]
		if earlier, listed := w.pieces[piece]; listed {
			return nil, fmt.Errorf("lines %d and %d both have the piece %.40q", earlier+1, i+1, piece)
		}
		w.pieces[piece], pieces = int32(i), append(pieces, piece)
	}
	if len(pieces) == 0 {
		return nil, errors.New("the file has no pieces")
	}
	return pieces, nil
}

func (w *wordPieces) parseLexicon(lines []string) error {
	for i, line := range lines {
		if entry := fields(line); len(entry) > 0 {
			if err := w.addWord(entry[0], entry[1:]); err != nil {
				return fmt.Errorf("line %d: %w", i+1, err)
			}
		}
	}
	if len(w.lexicon) == 0 {
		return errors.New("the file has no words")
	}
	return nil
}

func (w *wordPieces) addWord(word string, pieces []string) error {
	if len(pieces) == 0 {
		return fmt.Errorf("the word %.40q has no pieces after it", word)
	}
	positions := make([]int32, len(pieces))
	for i, piece := range pieces {
		var listed bool
		if positions[i], listed = w.pieces[piece]; !listed {
			return fmt.Errorf("the piece %.40q is not in the tokens file", piece)
		}
	}
	if earlier, listed := w.lexicon[word]; listed && !slices.Equal(earlier, positions) {
		return fmt.Errorf("the word %.40q has other pieces on an earlier line: keep one of the two", word)
	}
	w.lexicon[word] = positions
	return nil
}

func fields(line string) []string { return strings.Fields(Normalize(line)) }

// Append appends the id of each piece of a label.
func (w *wordPieces) Append(ids []int32, text []byte) ([]int32, error) {
	return w.encode(ids, text, w.split)
}

func (w *wordPieces) split(ids []int32, text []byte) (_ []int32, err error) {
	if w.leadingMark {
		if ids, err = w.spell(ids, []byte(spaceMark)); err != nil {
			return nil, err
		}
	}
	for words := range bytes.SplitSeq(text, []byte(" ")) {
		for word := range bytes.SplitSeq(words, []byte(spaceMark)) {
			if ids, err = w.appendWord(ids, word); err != nil {
				return nil, err
			}
		}
	}
	return ids, nil
}

func (w *wordPieces) appendWord(ids []int32, word []byte) (_ []int32, err error) {
	if positions, listed := w.lexicon[string(word)]; listed {
		for _, position := range positions {
			ids = append(ids, w.first+position)
		}
		return ids, nil
	}
	if ids, err = w.spell(ids, []byte(spaceMark)); err != nil {
		return nil, err
	}
	return w.spell(ids, word)
}

// spell appends one piece for each character.
func (w *wordPieces) spell(ids []int32, text []byte) ([]int32, error) {
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		id := w.tokens.Unknown
		if position, listed := w.pieces[string(text[:size])]; listed {
			id = w.first + position
		} else if id == none {
			return nil, unknownCharacter(character, "tokens file")
		}
		ids, text = append(ids, id), text[size:]
	}
	return ids, nil
}

// Text spells ids, with spaces between the words and none around them.
func (w *wordPieces) Text(ids []int32) string {
	return strings.ReplaceAll(strings.Trim(w.join(ids), spaceMark), spaceMark, " ")
}
