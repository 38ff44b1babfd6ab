// Package wording remembers where an error's message names an option, so that
// the command can show its flag there and leave all other text alone.
package wording

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Mention matches {Type.Field} or {Type.Field=value} in a format.
var Mention = regexp.MustCompile(`\{(\w+(?:\.\w+)+(?:=[^{}]*)?)\}`)

// mark stands before and after each mention. It is random, so that no user's text holds it.
var mark = rand.Text()

// message is an error whose text has marks.
type message struct {
	marked string
	cause  error
}

func (m *message) Error() string { return strings.ReplaceAll(m.marked, mark, "") }
func (m *message) Unwrap() error { return m.cause }

// Errorf is fmt.Errorf for a format that may hold mentions.
func Errorf(format string, args ...any) error {
	if !Mention.MatchString(format) {
		return fmt.Errorf(format, args...)
	}
	err := fmt.Errorf(Mention.ReplaceAllString(format, mark+"${1}"+mark), args...)
	return &message{marked(err), errors.Join(Causes(err)...)}
}

// Causes returns the errors that err wraps directly.
func Causes(err error) []error {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		return several.Unwrap()
	} else if one := errors.Unwrap(err); one != nil {
		return []error{one}
	}
	return nil
}

// marked returns err's text with marks. A wrapper gets them from the causes whose whole text it quotes.
func marked(err error) string {
	if m, ok := err.(*message); ok { //nolint:errorlint // Wrappers are handled below.
		return m.marked
	}
	head, tail := err.Error(), ""
	for _, cause := range slices.Backward(Causes(err)) {
		text := cause.Error()
		if at := strings.LastIndex(head, text); at >= 0 {
			head, tail = head[:at], marked(cause)+head[at+len(text):]+tail
		}
	}
	return head + tail
}

// Replace returns an error that wraps err and reads like it, with the text of its cause old replaced by that of with.
func Replace(err, old, with error) error {
	return &message{strings.Replace(marked(err), marked(old), marked(with), 1), err}
}

// Split returns err's text in parts. Those at odd indexes are mentions.
func Split(err error) []string { return strings.Split(marked(err), mark) }

// Join makes an error of the parts that Split returned.
func Join(parts []string, cause error) error { return &message{strings.Join(parts, mark), cause} }

// Flatten returns an error whose text shows the marks, for code that passes on only the text. It returns nil for nil.
func Flatten(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(marked(err))
}

// Restore makes an error of a text that may quote a flattened one.
func Restore(text string) error { return &message{marked: text} }

// Translate returns an error that wraps err and reads like it, with each mention passed through translate.
func Translate(err error, translate func(mention string) string) error {
	parts := Split(err)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = translate(parts[i])
	}
	return &message{strings.Join(parts, ""), err}
}
