package where

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/sample"
)

// Values is one field of one sample. Classes are Ints, beside which Bytes may have their names.
type Values struct {
	sample.List
	Length int // What len gives.
}

// comparison is true of a field if any of its values stands in a relation to any of the given ones.
type comparison struct {
	name     string
	field    int
	ofLength bool
	operator string

	// The given values, in each form that they have.
	texts   [][]byte
	pattern *regexp.Regexp
	numbers []number
	word    *string // One that is no number, if any.
}

// number holds a whole number exactly, as ids need.
type number struct {
	value   float64
	whole   int64
	isWhole bool
}

// addValue takes a given value. For a field with classes it is a class's name, or else an id.
func (c *comparison) addValue(text string, quoted bool, classes []string) (err error) {
	if c.texts = append(c.texts, []byte(text)); c.operator == "~" {
		if c.pattern, err = regexp.Compile(text); err != nil {
			return err
		}
	}
	known := len(c.numbers)
	for id, name := range classes {
		if !c.ofLength && (c.pattern != nil && c.pattern.MatchString(name) || !c.orders() && name == text) {
			c.numbers = append(c.numbers, number{whole: int64(id), isWhole: true})
		}
	}
	value, floatErr := strconv.ParseFloat(text, 64)
	whole, wholeErr := strconv.ParseInt(text, 10, 64)
	switch hasClasses := len(classes) > 0 && !c.ofLength; {
	case len(c.numbers) > known:
	case floatErr == nil && c.pattern == nil && (!hasClasses || !quoted && wholeErr == nil && (c.orders() || value < float64(len(classes)))):
		c.numbers = append(c.numbers, number{value, whole, wholeErr == nil})
	case c.ofLength || hasClasses && c.orders():
		return fmt.Errorf("%s needs a number here, not %q", c.operator, text)
	case hasClasses:
		const shown = 10
		names := slices.DeleteFunc(slices.Clone(classes), func(name string) bool { return name == "" })
		if len(names) > shown {
			names = append(names[:shown], "others")
		}
		return fmt.Errorf("%s has no class %q; it has %s", c.name, text, human.List(names))
	default:
		c.word = &text
	}
	return nil
}

func (c *comparison) orders() bool { return c.operator[0] == '<' || c.operator[0] == '>' }

// accepts reports whether the relation holds of two values that compare as -1, 0 or 1.
func (c *comparison) accepts(order int) bool {
	if order == 0 {
		return c.operator != "<" && c.operator != ">"
	}
	return strings.HasPrefix(c.operator, "<") && order < 0 || strings.HasPrefix(c.operator, ">") && order > 0
}

func (c *comparison) test(fields []Values) (bool, error) {
	switch field := &fields[c.field]; {
	case c.ofLength:
		return c.matchesInt(int64(field.Length)), nil
	case c.word == nil && len(field.Ints) > 0:
		return slices.ContainsFunc(field.Ints, c.matchesInt), nil
	case c.word == nil && len(field.Floats) > 0:
		return slices.ContainsFunc(field.Floats, c.matchesFloat), nil
	case len(field.Bytes) == 0 && field.Len() > 0:
		return false, fmt.Errorf("%s holds numbers, and is compared with the text %q", c.name, *c.word)
	default:
		return slices.ContainsFunc(field.Bytes, c.matchesText), nil
	}
}

func (c *comparison) matchesInt(v int64) bool {
	return slices.ContainsFunc(c.numbers, func(n number) bool {
		if n.isWhole {
			return c.accepts(cmp.Compare(v, n.whole))
		}
		return c.accepts(cmp.Compare(float64(v), n.value))
	})
}

// matchesFloat rounds the given numbers as the stored ones were. NaN matches nothing.
func (c *comparison) matchesFloat(v float32) bool {
	return !math.IsNaN(float64(v)) && slices.ContainsFunc(c.numbers, func(n number) bool { return c.accepts(cmp.Compare(v, float32(n.value))) })
}

// matchesText orders a text by its value if it is compared with a number, so that 9 comes before 10.
func (c *comparison) matchesText(v []byte) bool {
	if c.pattern != nil {
		return c.pattern.Match(v)
	} else if c.orders() && c.word == nil {
		value, err := strconv.ParseFloat(string(v), 64)
		return err == nil && c.accepts(cmp.Compare(value, c.numbers[0].value))
	}
	return slices.ContainsFunc(c.texts, func(text []byte) bool { return c.accepts(bytes.Compare(v, text)) })
}
