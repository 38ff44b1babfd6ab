// Package label turns text into the class ids that a model learns, and a
// model's output back into text.
//
//	text ── Encoder.Append ─► ids ── Sparse.AppendRow ─► Sparse ── Padder.Fill ─► Dense
//	text ◄─ Encoder.Text ──── ids ◄─ DecodeGreedy ────── a model's scores
//
// An [Encoder] numbers characters ([Charset]) or word pieces ([LoadWordPieces],
// [LoadSentencePiece]). A character is a Unicode code point of text in NFC.
package label

import (
	"fmt"

	"golang.org/x/text/unicode/norm"
)

// Encoder maps labels to class ids and back. It is safe for concurrent use.
type Encoder interface {
	// Append appends the ids of a label, without start, end or pad tokens. On
	// an error, such as a character with no id, it returns ids as they were.
	Append(ids []int32, text []byte) ([]int32, error)
	// Text spells ids up to the first end token. It leaves out the blank, start
	// and pad tokens and negative ids, and shows an id too large as U+FFFD.
	Text(ids []int32) string
	// Classes returns the number of outputs that a model needs, with the blank.
	Classes() int
	// Blank returns the id of the CTC blank.
	Blank() int32
	// Tokens returns the ids of the special tokens.
	Tokens() Tokens
	// String is a short text that differs between encoders whose ids differ.
	String() string
}

// none is the id of a token that [Options] did not ask for.
const none int32 = -1

// Tokens holds the ids of the special tokens. Without a pad token, Pad is the
// blank. The others are -1 unless [Options] asks for them.
type Tokens struct {
	Pad, Start, End, Unknown int32
}

// unknownCharacter is the error for a character that a charset, tokens file or model has no id for.
func unknownCharacter(character rune, among string) error {
	return fmt.Errorf("character %s is not in the %s", describe(character), among)
}

// describe gives the code point too, as many characters look alike or blank.
func describe(character rune) string { return fmt.Sprintf("%q (%U)", character, character) }

// Normalize returns text in NFC, the form in which characters are counted.
func Normalize(text string) string { return norm.NFC.String(text) }
