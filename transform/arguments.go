package transform

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// arguments are the parameters of one step, which its syntax takes one by one.
// The first error sticks, and later calls give zero values.
type arguments struct {
	left []string
	err  error
}

func splitArguments(text string) *arguments {
	if text == "" {
		return &arguments{}
	}
	return &arguments{left: strings.Split(text, ":")}
}

func (a *arguments) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// finish returns the first error, or one for a parameter that was not taken.
func (a *arguments) finish() error {
	if len(a.left) > 0 {
		a.fail("unexpected parameter %q", a.left[0])
	}
	return a.err
}

// take removes and returns the first parameter that matches.
func (a *arguments) take(matches func(string) bool) (string, bool) {
	i := slices.IndexFunc(a.left, matches)
	if i < 0 {
		return "", false
	}
	word := a.left[i]
	a.left = slices.Delete(a.left, i, i+1)
	return word, true
}

// nextOr takes the next parameter that has no name, if there is one.
func (a *arguments) nextOr(usual string) string {
	if word, ok := a.take(func(word string) bool { return !strings.Contains(word, "=") }); ok {
		return word
	}
	return usual
}

func (a *arguments) next() string {
	word := a.nextOr("")
	if word == "" {
		a.fail("a parameter is missing")
	}
	return word
}

// named takes the value of name=VALUE, if it is there.
func (a *arguments) named(name, usual string) string {
	if word, ok := a.take(func(word string) bool { return strings.HasPrefix(word, name+"=") }); ok {
		return word[len(name)+1:]
	}
	return usual
}

func (a *arguments) flag(name string) bool {
	_, ok := a.take(func(word string) bool { return word == name })
	return ok
}

func (a *arguments) integer(word string) int {
	n, err := strconv.Atoi(strings.TrimSpace(word))
	if err != nil {
		a.fail("%q is not a whole number", word)
	}
	return n
}

func (a *arguments) number(word string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
	if err != nil || !finite(v) {
		a.fail("%q is not a number", word)
	}
	return v
}

func (a *arguments) numbers(word string) (values []float64) {
	for part := range strings.SplitSeq(word, "/") {
		values = append(values, a.number(part))
	}
	return values
}

// oneOrAll splits a list of n values, or repeats a single one.
func (a *arguments) oneOrAll(word string, n int) []string {
	words := strings.Split(word, "/")
	if len(words) == n {
		return words
	}
	if len(words) != 1 {
		a.fail("%q must hold one value or %d", word, n)
	}
	return slices.Repeat(words[:1], n)
}

// size takes WIDTHxHEIGHT, or the side of a square.
func (a *arguments) size() (width, height int) {
	first, second, both := strings.Cut(a.next(), "x")
	if !both {
		second = first
	}
	return a.integer(first), a.integer(second)
}

// rangeEnds finds the dash after a digit, since either end may be negative.
var rangeEnds = regexp.MustCompile(`^(.*?[\d.]) ?-(.+)$`)

// rangeOf reads MIN-MAX. A single number goes through lone.
func (a *arguments) rangeOf(word string, lone func(float64) Range) Range {
	if ends := rangeEnds.FindStringSubmatch(word); ends != nil {
		return Range{a.number(ends[1]), a.number(ends[2])}
	}
	return lone(a.number(word))
}

func exactly(v float64) Range { return Range{v, v} }

func aroundZero(v float64) Range { return Range{-v, v} }

// span takes name=MIN-MAX, of which zero is no valid value. It gives the zero Range if there is none.
func (a *arguments) span(name string) Range {
	const absent = "="
	word := a.named(name, absent)
	if word == absent {
		return Range{}
	}
	r := a.rangeOf(word, exactly)
	if r == (Range{}) {
		a.fail("%s must be above 0", name)
	}
	return r
}

func (a *arguments) filter() Filter {
	name := a.nextOr(Bilinear.String())
	i := slices.Index(filterNames, name)
	if i < 0 {
		a.fail("%q is none of the filters %s", name, strings.Join(filterNames, ", "))
	}
	return Filter(i)
}

// fill takes fill=white, fill=black or fill=NUMBER.
func (a *arguments) fill(usual string) float64 {
	switch word := a.named("fill", usual); word {
	case "white":
		return White
	case "black":
		return Black
	default:
		return a.number(word)
	}
}

func (a *arguments) warpOptions() WarpOptions { return WarpOptions{a.filter(), a.fill("black")} }

// color takes white, black, or six hexadecimal digits.
func (a *arguments) color() (r, g, b uint8) {
	switch word := a.next(); word {
	case "white":
		return 255, 255, 255
	case "black":
		return 0, 0, 0
	default:
		if rgb, err := hex.DecodeString(strings.TrimPrefix(word, "#")); err == nil && len(rgb) == 3 {
			return rgb[0], rgb[1], rgb[2]
		}
		a.fail("%q is not white, black or six hexadecimal digits", word)
		return 0, 0, 0
	}
}
