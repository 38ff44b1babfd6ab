// Package label turns text into the class ids that a model learns, and a
// model's output back into text.
//
//	text ── Encoder.Append ─► ids ── Sparse.AppendRow ─► Sparse ── Padder.Fill ─► Dense
//	text ◄─ Encoder.Text ──── ids ◄─ DecodeGreedy ────── a model's scores
//
// An [Encoder] numbers characters ([Charset]) or word pieces ([WordPieces],
// [SentencePiece]). A character is a Unicode code point of text in NFC.
package label

import (
	"fmt"

	"golang.org/x/text/unicode/norm"
)

// Encoder maps labels to class ids and back. It is safe for concurrent use.
type Encoder interface {
	// Append appends the ids of a label, without start, end or pad tokens. On
	// an error, such as an [*UnknownError], it returns ids as they were.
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

// None is the id of a token that [Options] did not ask for.
const None int32 = -1

// Tokens holds the ids of the special tokens. Without a pad token, Pad is the
// blank. The others may be [None].
type Tokens struct {
	Pad, Start, End, Unknown int32
}

// UnknownError reports a character of a label that has no id.
type UnknownError struct {
	Character rune
	among     string // What lacks the character.
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("character %s is not in the %s", describe(e.Character), e.among)
}

// describe gives the code point too, as many characters look alike or blank.
func describe(character rune) string { return fmt.Sprintf("%q (%U)", character, character) }

// Normalize returns text in NFC, the form in which characters are counted.
func Normalize(text string) string { return norm.NFC.String(text) }
