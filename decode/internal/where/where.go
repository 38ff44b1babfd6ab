// Package where parses and tests conditions on a sample's fields. The grammar is:
//
//	condition  = all {"or" all}
//	all        = term {"and" term}
//	term       = "not" term | "(" condition ")" | subject comparison
//	subject    = NAME | "len(" NAME ")"
//	comparison = ("==" | "!=" | "<" | "<=" | ">" | ">=" | "~") VALUE | ["not"] "in" "(" VALUE {"," VALUE} ")"
//
// A name or a value is a word, or any text in quotes.
package where

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Condition does not change, and is safe for concurrent use.
type Condition struct {
	// Fields are the names that it looks at.
	Fields []string
	test   test
}

// test gets the values of each of the condition's Fields.
type test func(fields []Values) (bool, error)

// Holds reports whether the condition is true of a sample, given the values of each of its Fields.
func (c *Condition) Holds(fields []Values) (bool, error) { return c.test(fields) }

var (
	token    = regexp.MustCompile(`"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|[=!<>]=|&&|\|\||[^\s\pZ"'“‘=!<>&|~()\[\],]+|[^\s\pZ]`)
	synonyms = map[string]string{"=": "==", "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "[": "(", "]": ")"}
)

type parser struct {
	Condition
	tokens  []string
	classes func(field string) []string
	err     error // The first.
}

// Parse reads a condition. classes gives a field's class names by id, if it has any.
func Parse(text string, classes func(field string) []string) (*Condition, error) {
	const longest = 1 << 20
	if len(text) > longest {
		return nil, fmt.Errorf("it is longer than %d bytes", longest)
	}
	p := &parser{tokens: token.FindAllString(text, -1), classes: classes}
	if p.test = p.condition(); len(p.tokens) > 0 {
		p.expected(`"and" or "or"`)
	}
	return &p.Condition, p.err
}

func (p *parser) fail(err error) { p.err, p.tokens = cmp.Or(p.err, err), nil }

func (p *parser) expected(what string) {
	if len(p.tokens) == 0 {
		p.fail(fmt.Errorf("it ends where %s must follow", what))
	} else {
		p.fail(fmt.Errorf("it has %s in place of %s", p.tokens[0], what))
	}
}

// takes removes the next token if it is that symbol or keyword.
func (p *parser) takes(symbol string) bool {
	found := len(p.tokens) > 0 && strings.EqualFold(cmp.Or(synonyms[p.tokens[0]], p.tokens[0]), symbol)
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) needs(symbol string) {
	if !p.takes(symbol) {
		p.expected(strconv.Quote(symbol))
	}
}

// word takes a name or a value.
func (p *parser) word(what string) (text string, quoted bool) {
	if len(p.tokens) > 0 {
		chars := []rune(p.tokens[0])
		quoted = len(chars) > 1 && strings.ContainsRune(`"'“‘`, chars[0])
		if quoted {
			text, p.tokens = string(chars[1:len(chars)-1]), p.tokens[1:]
			return text, true
		} else if !strings.ContainsRune(`"'“‘=!<>&|~()[],`, chars[0]) {
			text, p.tokens = p.tokens[0], p.tokens[1:]
			return text, false
		}
	}
	p.expected(what)
	return "", false
}

func (p *parser) condition() test {
	return p.series("or", func() test { return p.series("and", p.term) })
}

// series reads parts with "or" or "and" between them.
func (p *parser) series(keyword string, part func() test) test {
	parts, decisive := []test{part()}, keyword == "or"
	for p.takes(keyword) {
		parts = append(parts, part())
	}
	return func(fields []Values) (bool, error) {
		for _, part := range parts {
			if holds, err := part(fields); holds == decisive || err != nil {
				return holds, err
			}
		}
		return !decisive, nil
	}
}

func not(inner test) test {
	return func(fields []Values) (bool, error) {
		holds, err := inner(fields)
		return !holds, err
	}
}

func (p *parser) term() test {
	if p.takes("not") {
		return not(p.term())
	} else if p.takes("(") {
		defer p.needs(")")
		return p.condition()
	}
	var c comparison
	c.name, _ = p.word("a field's name")
	if c.ofLength = c.name == "len" && p.takes("("); c.ofLength {
		c.name, _ = p.word("a field's name")
		p.needs(")")
	}
	if c.field = slices.Index(p.Fields, c.name); c.field < 0 {
		c.field, p.Fields = len(p.Fields), append(p.Fields, c.name)
	}
	return p.comparison(&c)
}

func (p *parser) comparison(c *comparison) test {
	negated := p.takes("not")
	operators := []string{"in", "==", "!=", "<", "<=", ">", ">=", "~"}
	i := slices.IndexFunc(operators, p.takes)
	if i < 0 {
		p.expected("one of " + strings.Join(operators, " "))
		return nil
	}
	if c.operator = operators[i]; c.operator == "in" {
		p.needs("(")
		defer p.needs(")")
	}
	for more := true; more; more = c.operator == "in" && p.takes(",") {
		text, quoted := p.word("a value")
		if err := c.addValue(text, quoted, p.classes(c.name)); err != nil {
			p.fail(err)
		}
	}
	if negated != (c.operator == "!=") {
		return not(c.test)
	}
	return c.test
}
