// Package human writes numbers and names for people to read.
package human

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Number groups digits: 52,428,911.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count puts a number before a noun whose plural ends in s: "1 shard", "1,024 records".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Size writes a byte count in decimal units: 256 MB.
func Size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// Listed is the most names that a list shows.
const Listed = 5

// List joins the first few names, and counts the rest.
func List(names []string) string { return ListOf(names, len(names)) }

// ListOf is List for a caller that has kept only the first Listed of some names.
func ListOf(first []string, count int) string {
	if count <= Listed {
		return strings.Join(first, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(first[:Listed], ", "), Number(count-Listed))
}

// Printable escapes what a terminal would act on or hide: control characters,
// invisible formatting and bytes that are not UTF-8.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		char, size := utf8.DecodeRuneInString(text)
		piece := text[:size]
		if !strconv.IsGraphic(char) || char == utf8.RuneError && size == 1 {
			piece = strings.Trim(strconv.Quote(piece), `"`)
		}
		out.WriteString(piece)
		text = text[size:]
	}
	return out.String()
}
