package source

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
)

const patternTimeout = time.Second

// pattern takes a part of a name: its first group, or else its whole match.
type pattern struct {
	role, typed string
	compiled    *regexp2.Regexp
}

// compile returns nil for the empty expression.
func compile(role, typed string) (*pattern, error) {
	if typed == "" {
		return nil, nil
	}
	// The RE2 mode would read Python's named groups too, but makes \w match ASCII only.
	compiled, err := regexp2.Compile(strings.ReplaceAll(label.Normalize(typed), "(?P<", "(?<"), regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, problem.Optionf("the %s: %w", role, err)
	}
	compiled.MatchTimeout = patternTimeout
	return &pattern{role, typed, compiled}, nil
}

func (p *pattern) find(name string) (string, error) {
	match, err := p.compiled.FindStringMatch(label.Normalize(name))
	switch {
	case err != nil:
		return "", problem.Optionf("the %s takes over %v on %s: simplify it", p.role, patternTimeout, name)
	case match == nil:
		return "", fmt.Errorf("its name does not match the %s %s", p.role, p.typed)
	}
	text := match.GroupByNumber(min(1, match.GroupCount()-1)).String()
	if !utf8.ValidString(name) && strings.ContainsRune(text, utf8.RuneError) {
		return name, nil // Matching replaced the bad bytes, which would hide them.
	}
	return text, nil
}
