package label

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// LoadCharset reads a charset from a text file, which has one of three layouts:
//   - one symbol a line: a character, <space>, or a name such as <nul>;
//   - all characters side by side, on one line or several;
//   - an id, a tab and a symbol on each line, as in FSNS. The ids count from 0,
//     in any order, and characters may share one.
//
// A space counts like any other character.
func LoadCharset(path string, options Options) (*Charset, error) {
	return parseLines(path, func(lines []string) (*Charset, error) {
		symbols, err := parseSymbols(lines)
		if err != nil {
			return nil, err
		}
		return NewCharsetOf(symbols, options)
	})
}

var numberedLine = regexp.MustCompile(`^([0-9]+)\t(.*)$`)

// parseSymbols goes by what most lines look like, so that a stray line is
// reported and does not turn the file into another layout.
func parseSymbols(lines []string) ([]string, error) {
	var filled, numbered, single int
	for _, line := range lines {
		if line == "" {
			continue
		}
		filled++
		if numberedLine.MatchString(line) {
			numbered++
		} else if _, ok := parseSymbol(strings.TrimSpace(line)); ok {
			single++
		}
	}
	switch {
	case 2*numbered > filled:
		return parseNumbered(lines)
	case 2*single > filled:
		return parseListed(lines)
	}
	return splitCharacters(strings.Join(lines, "")), nil
}

func parseSymbol(text string) (symbol string, ok bool) {
	if strings.EqualFold(text, "<space>") {
		return " ", true
	}
	symbol = Normalize(text)
	return symbol, isCharacter(symbol) || tokenName.MatchString(symbol)
}

// symbolOnLine allows blanks around a symbol, and a blank as the symbol.
func symbolOnLine(text string, line int) (string, error) {
	if text == "" {
		// Editors strip a lone space, and to skip the line would shift every later id.
		return "", fmt.Errorf("line %d has no character: remove it, or write <space> for the space", line)
	}
	for _, candidate := range []string{text, strings.Trim(text, " \t")} {
		if symbol, ok := parseSymbol(candidate); ok {
			return symbol, nil
		}
	}
	return "", fmt.Errorf("line %d has %+.40q, where the other lines have one character each", line, text)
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
		if line == "" {
			continue
		}
		number, text, found := strings.Cut(line, "\t")
		id, err := strconv.Atoi(strings.TrimSpace(number))
		if !found || err != nil {
			return nil, fmt.Errorf("line %d has %.40q, where the other lines have an id, a tab and a character", i+1, line)
		}
		symbol, err := symbolOnLine(text, i+1)
		if err != nil {
			return nil, err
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
