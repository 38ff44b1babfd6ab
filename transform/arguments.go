package transform

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Arguments are the parameters of one step, which [Definition.New] takes one by one.
// The first error is kept for [Parse] to report, as is a parameter that is not taken.
type Arguments struct {
	left []string
	err  error
}

// Fail reports a parameter that cannot be used.
func (a *Arguments) Fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// take removes and returns the first parameter that matches.
func (a *Arguments) take(matches func(string) bool) (string, bool) {
	i := slices.IndexFunc(a.left, matches)
	if i < 0 {
		return "", false
	}
	word := a.left[i]
	a.left = slices.Delete(a.left, i, i+1)
	return word, true
}

// NextOr takes the next parameter that has no name, if there is one.
func (a *Arguments) NextOr(usual string) string {
	if word, ok := a.take(func(word string) bool { return !strings.Contains(word, "=") }); ok {
		return word
	}
	return usual
}

// Next takes the next parameter that has no name, and fails if there is none.
func (a *Arguments) Next() string {
	word := a.NextOr("")
	if word == "" {
		a.Fail("a parameter is missing")
	}
	return word
}

// Named takes the value of name=VALUE, if it is there.
func (a *Arguments) Named(name, usual string) string {
	if value, ok := a.named(name); ok {
		return value
	}
	return usual
}

func (a *Arguments) named(name string) (value string, ok bool) {
	word, ok := a.take(func(word string) bool { return strings.HasPrefix(word, name+"=") })
	return strings.TrimPrefix(word, name+"="), ok
}

// Flag takes a parameter that is just this word, and reports whether it was there.
func (a *Arguments) Flag(name string) bool {
	_, ok := a.take(func(word string) bool { return word == name })
	return ok
}

// Int reads a whole number.
func (a *Arguments) Int(word string) int {
	n, err := strconv.Atoi(strings.TrimSpace(word))
	if err != nil {
		a.Fail("%q is not a whole number", word)
	}
	return n
}

// Number reads a finite number.
func (a *Arguments) Number(word string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
	if err != nil || !finite(v) {
		a.Fail("%q is not a number", word)
	}
	return v
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }

// numbers takes a list of them, with slashes between.
func (a *Arguments) numbers() (values []float64) {
	for word := range strings.SplitSeq(a.Next(), "/") {
		values = append(values, a.Number(word))
	}
	return values
}

// oneOrAll splits a list of n values, or repeats a single one.
func (a *Arguments) oneOrAll(word string, n int) []string {
	words := strings.Split(word, "/")
	if len(words) == n {
		return words
	}
	if len(words) != 1 {
		a.Fail("%q must hold one value or %d", word, n)
	}
	return slices.Repeat(words[:1], n)
}

// Size takes WIDTHxHEIGHT, or the side of a square.
func (a *Arguments) Size() (width, height int) {
	first, second, both := strings.Cut(a.Next(), "x")
	if !both {
		second = first
	}
	return a.Int(first), a.Int(second)
}

// rangeEnds finds the dash after a digit, since either end may be negative.
var rangeEnds = regexp.MustCompile(`^(.*?[\d.]) ?-(.+)$`)

// Range reads MIN-MAX. A single number N gives lone(N), or just N if lone is nil.
func (a *Arguments) Range(word string, lone func(float64) Range) Range {
	if ends := rangeEnds.FindStringSubmatch(word); ends != nil {
		return Range{a.Number(ends[1]), a.Number(ends[2])}
	}
	if lone == nil {
		return Range{a.Number(word), a.Number(word)}
	}
	return lone(a.Number(word))
}

func aroundZero(v float64) Range { return Range{-v, v} }

// positiveRange takes name=MIN-MAX. It refuses zero, which the constructors take to mean the usual range.
func (a *Arguments) positiveRange(name string, usual Range) Range {
	r := a.Range(a.Named(name, usual.String()), nil)
	if r == (Range{}) {
		a.Fail("%s must be above 0", name)
	}
	return r
}

func (a *Arguments) filter() Filter {
	name := a.NextOr(Bilinear.String())
	i := slices.Index(filterNames, name)
	if i < 0 {
		a.Fail("%q is none of the filters %s", name, strings.Join(filterNames, ", "))
	}
	return Filter(i)
}

// fill takes fill=white, fill=black or fill=NUMBER.
func (a *Arguments) fill(usual string) float64 {
	switch word := a.Named("fill", usual); word {
	case "white":
		return White
	case "black":
		return Black
	default:
		return a.Number(word)
	}
}
