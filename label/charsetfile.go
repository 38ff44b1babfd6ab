package label

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// loadCharset reads a charset from a text file, which has one of three layouts:
//   - one symbol a line: a character, <space>, or a name such as <nul>;
//   - all characters side by side, on one line or several;
//   - an id, a tab and a symbol on each line, as in FSNS. The ids count from 0,
//     in any order, and characters may share one.
//
// The space may be written as <space>, and has to be where it would end a longer line.
func loadCharset(path string, options Options) (*Charset, error) {
	var charset *Charset
	err := parseLines(path, func(lines []string) error {
		found := layoutOf(lines)
		symbols, err := found.parse(lines)
		if err == nil {
			charset, err = NewCharsetOf(symbols, options)
		}
		if err != nil {
			return fmt.Errorf("read as %s: %w", found.name, err)
		}
		return nil
	})
	return charset, err
}

type layout struct {
	name  string
	parse func(lines []string) (symbols []string, err error)
}

var numberedLine = regexp.MustCompile(`^([0-9]+)\t(.*)$`)

// layoutOf goes by what most lines look like, so that a stray line is
// reported and does not turn the file into another layout.
func layoutOf(lines []string) layout {
	var filled, numbered, single int
	for _, line := range lines {
		if line == "" {
			continue
		}
		filled++
		if numberedLine.MatchString(line) {
			numbered++
		} else if _, ok := parseSymbol(strings.TrimSpace(line)); ok || isCharacter(line) {
			single++
		}
	}
	switch {
	case 2*numbered > filled:
		return layout{"an id, a tab and a character a line", parseNumbered}
	case 2*single > filled && filled > 1:
		return layout{"one character a line", parseListed}
	}
	return layout{"characters side by side", parseSideBySide}
}

func parseSideBySide(lines []string) ([]string, error) {
	for i, line := range lines {
		// An unnoticed space would shift every later id.
		if strings.TrimRight(line, blanks) != line {
			return nil, fmt.Errorf("line %d ends in white space: remove it, or write <space> there for the space", i+1)
		}
	}
	symbols := splitCharacters(strings.ReplaceAll(strings.Join(lines, ""), "<space>", " "))
	// Published lists repeat a few characters. A list of words repeats many.
	if repeats := len(symbols) - len(slices.Compact(slices.Sorted(slices.Values(symbols)))); repeats > 1+len(symbols)/10 {
		return nil, fmt.Errorf("%d of its %d characters are repeats, so it is no list of characters", repeats, len(symbols))
	}
	return symbols, nil
}

func parseSymbol(text string) (symbol string, ok bool) {
	if strings.EqualFold(text, "<space>") {
		return " ", true
	}
	return text, isCharacter(text) || isCharacter(Normalize(text)) || tokenName.MatchString(text)
}

// symbolOnLine ignores spaces and tabs around a symbol, unless one of them is the symbol.
// An empty line gives the empty symbol, so that later lines keep their ids.
func symbolOnLine(text string, line int) (string, error) {
	for _, candidate := range []string{text, strings.Trim(text, "\t"), strings.Trim(text, blanks)} {
		if symbol, ok := parseSymbol(candidate); ok {
			return symbol, nil
		}
	}
	switch trimmed := strings.Trim(text, blanks); {
	case trimmed == "" && text != "":
		return " ", nil
	case trimmed == "" || isSequence(trimmed):
		return trimmed, nil
	}
	return "", fmt.Errorf("line %d has %.40q, which is %d characters", line, text, utf8.RuneCountInString(text))
}

func parseListed(lines []string) ([]string, error) {
	symbols := make([]string, len(lines))
	for i, line := range lines {
		var err error
		if symbols[i], err = symbolOnLine(line, i+1); err != nil {
			return nil, err
		}
	}
	return symbols, nil
}

func parseNumbered(lines []string) ([]string, error) {
	byID := map[int][]string{}
	for i, line := range lines {
		if isBlank(line) {
			continue
		}
		number, text, found := strings.Cut(line, "\t")
		id, err := strconv.Atoi(strings.TrimSpace(number))
		if !found || err != nil {
			return nil, fmt.Errorf("line %d has %.40q, which does not start with an id and a tab", i+1, line)
		}
		symbol, err := symbolOnLine(text, i+1)
		if err != nil {
			return nil, err
		}
		if symbol == "" {
			return nil, fmt.Errorf("line %d has no character: write <space> for the space", i+1)
		}
		byID[id] = append(byID[id], symbol)
	}
	symbols := make([]string, len(byID))
	for id := range symbols {
		if byID[id] == nil {
			return nil, fmt.Errorf("no line has the id %d: ids must count from 0 without a gap", id)
		}
		symbols[id] = strings.Join(byID[id], aliasSeparator)
	}
	return symbols, nil
}
