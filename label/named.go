package label

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

const (
	digits      = "0123456789"
	lower       = "abcdefghijklmnopqrstuvwxyz"
	upper       = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	operators   = "()+-×÷="
	punctuation = ` !"#&'()*+,-./:;?`
)

// namedCharsets keep the orders of captcha_trainer and text-recognizer, so that
// models trained there go on working.
var namedCharsets = map[string]string{
	"digits":             digits,
	"decimal-number":     digits + ".",
	"arithmetic":         digits + operators,
	"letters":            lower + upper,
	"letters-lower":      lower,
	"letters-upper":      upper,
	"alphanumeric":       digits + lower + upper,
	"alphanumeric-lower": digits + lower,
	"alphanumeric-upper": digits + upper,
	"emnist":             digits + upper + lower + punctuation,
	"emnist-lower":       digits + lower + punctuation,
}

// ParseCharset builds the charset that a user typed:
//
//	digits           a built-in name, as docs/read-text.md lists them
//	file:chars.txt   a file with a character a line, all side by side, or an id and a tab before each
//	0123456789abc    the characters themselves
//	chars:emnist     the same, even if they spell a name or a path
//
// Bare characters that are also the path of a file are refused as ambiguous.
//
// A file is UTF-8, or UTF-16 with a byte order mark, of at most 64 MiB. With a character
// a line, every line takes an id, even an empty one, and a repeated character uses its
// last id. Write the space as <space>. Any other name in brackets, such as <nul>, reserves an id.
func ParseCharset(typed string, options Options) (*Charset, error) {
	if chars, ok := namedCharsets[typed]; ok {
		return typedCharset(chars, options)
	}
	if chars, ok := strings.CutPrefix(typed, "chars:"); ok {
		return typedCharset(chars, options)
	}
	if path, ok := strings.CutPrefix(typed, "file:"); ok {
		return loadCharset(path, options)
	}
	if err := checkLiteral(typed); err != nil {
		return nil, err
	}
	return typedCharset(typed, options)
}

// checkLiteral catches what was probably not meant as a list of characters.
func checkLiteral(typed string) error {
	if info, err := os.Stat(typed); err == nil && info.Mode().IsRegular() {
		return fmt.Errorf("charset %q is also a file: write file:%[1]s to read it, or chars:%[1]s for these characters", typed)
	}
	if name := strings.ReplaceAll(strings.ToLower(typed), "_", "-"); namedCharsets[name] != "" {
		return fmt.Errorf("charset %q is almost a name: write %s for that charset, or chars:%[1]s for these characters", typed, name)
	}
	if _, err := typedCharset(typed, Options{}); err != nil {
		return fmt.Errorf("%w; give each character once (there are no ranges), or file:PATH, or one of %s",
			err, strings.Join(slices.Sorted(maps.Keys(namedCharsets)), ", "))
	}
	return nil
}
