package tree

import (
	"hash/crc32"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/tfshard/tfshard/problem"
)

var errNameEncoding = problem.Errorf("its name is not UTF-8: give the encoding of the archive's names, such as {Options.Encoding=gbk}, shift_jis or cp850")

// decodeName returns a name whose encoding the archive does not state. UTF-8 stays as it is,
// since the encoding that the user gave may be meant for a table. With an error, the name is only fit to be shown.
func (a *Archive) decodeName(raw string) (string, error) {
	from := a.encoding
	if _, singleByte := from.(*charmap.Charmap); utf8.ValidString(raw) && (from == encoding.Nop || singleByte || !mayBeDoubleByte(raw)) {
		return raw, nil
	}
	if from == encoding.Nop && a.zip && !utf8.ValidString(raw) {
		name, _ := charmap.CodePage437.NewDecoder().String(raw) // The zip format's own encoding. Every byte has a character.
		if !looksWestern(name) {
			return name, errNameEncoding
		}
		return name, nil
	}
	// A "/" that is not decoded as itself rules out UTF-16, which no archive uses.
	name, _ := from.NewDecoder().String("/" + raw)
	if name, ok := strings.CutPrefix(name, "/"); ok && !strings.ContainsRune(name, utf8.RuneError) {
		return name, nil
	} else if utf8.ValidString(raw) {
		return raw, nil
	}
	return strings.ToValidUTF8(raw, string(utf8.RuneError)), errNameEncoding
}

// mayBeDoubleByte reports whether valid UTF-8 could as well be in an encoding such as GBK,
// whose 猫 has the bytes of è. Longer UTF-8 sequences hardly ever arise that way.
func mayBeDoubleByte(name string) bool {
	widest := 1
	for _, char := range name {
		widest = max(widest, utf8.RuneLen(char))
	}
	return widest == 2
}

// looksWestern reports whether each part of a name has only ASCII and Latin letters, and more plain
// letters than accented ones. Names in other scripts fail this when they are read as code page 437.
func looksWestern(name string) bool {
	for part := range strings.SplitSeq(strings.TrimSuffix(name, path.Ext(name)), "/") {
		plain, accented := 0, 0
		for _, char := range part {
			switch latin := unicode.Is(unicode.Latin, char); {
			case char < utf8.RuneSelf && latin:
				plain++
			case latin:
				accented++
			case char >= utf8.RuneSelf:
				return false
			}
		}
		if accented > 0 && accented >= plain {
			return false
		}
	}
	return true
}

// unicodePath returns the name in a zip member's Unicode Path field (APPNOTE 4.6.9).
// The field is void if the member has been renamed since it was written.
func unicodePath(raw string, extra []byte) (name string, found bool) {
	const id, version = 0x7075, 1
	field := extraField(extra, id)
	if len(field) <= 5 || field[0] != version {
		return "", false
	}
	return string(field[5:]), le.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(raw)) && utf8.Valid(field[5:])
}
