package sample

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding"
	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/files/textfile"
)

const maxKeyListSize = 1 << 30

// KeyList names samples by their keys, such as those to leave out of a set. It remembers
// which it was asked about, and is safe for concurrent use. A nil list is empty.
type KeyList struct {
	// Name is what messages call the list.
	Name string

	entries map[listedKey]*listEntry
}

// listedKey has an empty split where it means every split.
type listedKey struct{ key, split string }

type listEntry struct {
	line int
	text string
	used atomic.Bool
}

// ReadKeyList reads a key from each line. A tab and the name of a split may follow, to mean the key only there.
// Blank lines, spaces around a key and lines that start with # are passed over. A key may be in double quotes, with Go's escapes.
func ReadKeyList(file io.Reader) (*KeyList, error) {
	text, err := textfile.Read(file, encoding.Nop, maxKeyListSize)
	if err != nil {
		return nil, err
	}
	list, number := &KeyList{Name: "the list", entries: map[listedKey]*listEntry{}}, 0
	for line := range strings.Lines(text) {
		if number, line = number+1, strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, split, _ := strings.Cut(line, "\t")
		if key = strings.TrimSpace(key); key[0] == '"' {
			if key, err = strconv.Unquote(key); err != nil {
				return nil, fmt.Errorf("line %d starts with a double quote, and is not one quoted key", number)
			}
		}
		list.entries[listedKey{comparableKey(key), strings.TrimSpace(split)}] = &listEntry{line: number, text: key}
	}
	return list, nil
}

// comparableKey evens out how systems spell a path: its slashes and its accents.
func comparableKey(key string) string {
	return norm.NFC.String(strings.TrimPrefix(strings.ReplaceAll(key, `\`, "/"), "./"))
}

// AppendKeyLine appends a line that ReadKeyList takes for the key, in the given split or, if that is empty, in all.
func AppendKeyLine(dst []byte, key, split string) []byte {
	if quoted := strconv.Quote(key); quoted[1:len(quoted)-1] != key || strings.TrimSpace(key) != key || strings.HasPrefix(key, "#") {
		key = quoted
	}
	if dst = append(dst, key...); split != "" {
		dst = append(append(dst, '\t'), split...)
	}
	return append(dst, '\n')
}

// Has reports whether the list names a sample.
func (l *KeyList) Has(key, split string) (found bool) {
	if l.Len() == 0 {
		return false
	}
	key = comparableKey(key)
	for _, entry := range [...]*listEntry{l.entries[listedKey{key, ""}], l.entries[listedKey{key, split}]} {
		if entry != nil {
			entry.used.Store(true)
			found = true
		}
	}
	return found
}

// Len returns the number of keys.
func (l *KeyList) Len() int {
	if l == nil {
		return 0
	}
	return len(l.entries)
}

// Unused returns the keys that Has has not matched, in the order of their lines.
func (l *KeyList) Unused() (keys []string) {
	var unused []*listEntry
	if l != nil {
		for _, entry := range l.entries {
			if !entry.used.Load() {
				unused = append(unused, entry)
			}
		}
	}
	slices.SortFunc(unused, func(a, b *listEntry) int { return a.line - b.line })
	for _, entry := range unused {
		keys = append(keys, entry.text)
	}
	return keys
}

// CheckUsed returns an error if the list has keys and none has matched, as when it is that of another set.
func (l *KeyList) CheckUsed() error {
	if unused := l.Unused(); len(unused) > 0 && len(unused) == l.Len() {
		return fmt.Errorf("no sample has any of the keys in %s, such as %q", l.Name, unused[0])
	}
	return nil
}
