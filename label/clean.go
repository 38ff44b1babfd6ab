package label

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/label/internal/trie"
)

// cleaner brings a label into the form that is encoded: NFC, replaced, folded.
type cleaner struct {
	replaced     trie.Trie // Gives a position in replacements.
	replacements []string
	letterCase   Case
}

// cleanBuffers lets concurrent calls clean labels without allocating. Each step
// has a buffer of its own, since it reads that of the step before.
type cleanBuffers struct {
	composed, replaced, folded, recomposed []byte
	segments                               norm.Iter
}

var cleanPool = sync.Pool{New: func() any { return new(cleanBuffers) }}

func newCleaner(options Options) cleaner {
	c := cleaner{letterCase: options.Case}
	for i, from := range slices.Sorted(maps.Keys(options.Replace)) {
		c.replaced.Add(Normalize(from), int32(i))
		c.replacements = append(c.replacements, options.Replace[from])
	}
	return c
}

// encode cleans a label and has split append its ids. It is the shared
// part of every [Encoder.Append].
func (c *cleaner) encode(ids []int32, text []byte, split func([]int32, []byte) ([]int32, error)) ([]int32, error) {
	if !utf8.Valid(text) {
		return ids, fmt.Errorf("label %.80q is not UTF-8", text)
	}
	buffers := cleanPool.Get().(*cleanBuffers)
	defer cleanPool.Put(buffers)
	extended, err := split(ids, c.clean(text, buffers))
	if err != nil {
		return ids, err
	}
	return extended, nil
}

func (c *cleaner) clean(text []byte, b *cleanBuffers) []byte {
	text = b.compose(&b.composed, text)
	if c.replacements == nil && c.letterCase == 0 {
		return text
	}
	if c.replacements != nil {
		b.replaced = c.appendReplaced(b.replaced[:0], text)
		text = b.replaced
	}
	if c.letterCase != 0 {
		b.folded = c.appendFolded(b.folded[:0], text)
		text = b.folded
	}
	// Either step can put a mark after a letter that it combines with.
	return b.compose(&b.recomposed, text)
}

// compose returns text in NFC, written to buffer if it has to change.
func (b *cleanBuffers) compose(buffer *[]byte, text []byte) []byte {
	if norm.NFC.QuickSpan(text) == len(text) {
		return text
	}
	*buffer = (*buffer)[:0]
	for b.segments.Init(norm.NFC, text); !b.segments.Done(); {
		*buffer = append(*buffer, b.segments.Next()...)
	}
	return *buffer
}

func (c *cleaner) appendReplaced(dst, text []byte) []byte {
	for len(text) > 0 {
		// Whole characters match, because in UTF-8 none starts inside another.
		if size, i := c.replaced.Longest(text); size > 0 {
			dst, text = append(dst, c.replacements[i]...), text[size:]
		} else {
			dst, text = append(dst, text[0]), text[1:]
		}
	}
	return dst
}

func (c *cleaner) appendFolded(dst, text []byte) []byte {
	fold := unicode.ToLower
	if c.letterCase == UpperCase {
		fold = unicode.ToUpper
	}
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		dst, text = utf8.AppendRune(dst, fold(character)), text[size:]
	}
	return dst
}
