package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

const maxRulesSize = 16 << 20

// loadRules reads a file of rules. Any fault in it is a wrong call.
func loadRules(ctx context.Context, files store.Store, path string) (*rulebook, error) {
	var text string
	file, err := fileio.OpenStream(ctx, store.OrDefault(files), path)
	if err == nil {
		defer file.Close()
		text, err = textfile.Read(file, encoding.Nop, maxRulesSize)
	}
	var book *rulebook
	if err == nil {
		book, err = parseRules(text)
	}
	if err != nil {
		return nil, problem.InFile(path, problem.Usage.Wrap(err))
	}
	return book, nil
}

func parseRules(text string) (*rulebook, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errNoRules
	} else if err != nil {
		return nil, textfile.ExplainYAML(err)
	} else if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, errors.New("it has a second YAML document: remove the --- between the rules")
	}
	p := &rulesParser{}
	p.parse(setting{line: document.Content[0].Line, value: document.Content[0]})
	if p.err == nil && len(p.book.rules) == 0 {
		return nil, errNoRules
	}
	return &p.book, p.err
}

var errNoRules = errors.New("it has no rules")

// setting is a value in the file, and the name before it.
type setting struct {
	name  string
	path  string // The names that lead to it, such as splits.train.samples.
	line  int
	value *yaml.Node
}

// rulesParser reads settings strictly, since a rule that is misread never fails. It keeps the first error.
type rulesParser struct {
	book rulebook
	err  error
}

func (p *rulesParser) refuse(s setting, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", s.line, strings.TrimPrefix(s.path+": "+fmt.Sprintf(format, args...), ": "))
	}
}

// within returns the settings in a mapping. If names are given, it may have no others.
func (p *rulesParser) within(parent setting, names ...string) (settings []setting) {
	node := parent.value
	if node.Kind == yaml.AliasNode {
		p.refuse(parent, "an alias cannot stand for rules: write them out")
	} else if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		p.refuse(parent, "lines of the form NAME: VALUE belong here: check the indents, and that a plain space follows each colon")
	}
	seen := map[string]bool{}
	for i := 0; i < len(node.Content) && p.err == nil; i += 2 {
		key := node.Content[i]
		s := setting{key.Value, strings.TrimPrefix(parent.path+"."+key.Value, "."), key.Line, node.Content[i+1]}
		switch {
		case key.Kind != yaml.ScalarNode:
			p.refuse(s, "put this name in quotes")
		case seen[s.name]:
			p.refuse(s, "it is given twice")
		case len(names) > 0 && !slices.Contains(names, s.name):
			p.refuse(s, "there is no such rule: choose among %s", strings.Join(names, ", "))
		}
		seen[s.name], settings = true, append(settings, s)
	}
	return settings
}

// text returns a single value as it is written, so that 007 and no stay names.
func (p *rulesParser) text(s setting) string {
	node := s.value
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind != yaml.ScalarNode || node.Value == "" && node.Tag == "!!null" {
		p.refuse(s, "one value belongs here")
	}
	return node.Value
}

// choice returns the position of the value among words.
func (p *rulesParser) choice(s setting, words ...string) int {
	i := slices.Index(words, strings.ToLower(p.text(s)))
	if i < 0 {
		p.refuse(s, "%q is not one of %s", p.text(s), strings.Join(words, ", "))
	}
	return i
}

func (p *rulesParser) number(s setting) int64 {
	n, err := strconv.ParseUint(strings.ReplaceAll(p.text(s), "_", ""), 10, 53)
	if err != nil {
		p.refuse(s, "%q is no whole number: write plain digits, such as 50000", p.text(s))
	}
	return int64(n)
}

var percentage = regexp.MustCompile(`^(\d{1,4}(?:\.\d{1,4})?) ?%$`)

func (p *rulesParser) drift(s setting) drift {
	if match := percentage.FindStringSubmatch(p.text(s)); match != nil {
		percent, _ := strconv.ParseFloat(match[1], 64)
		return drift{millionths: math.Round(percent * 1e4)}
	} else if samples, err := strconv.ParseUint(p.text(s), 10, 53); err == nil {
		return drift{samples: int64(samples)}
	}
	p.refuse(s, "%q is neither a percentage, such as 2.5%%, nor a whole number of samples", p.text(s))
	return drift{}
}

// drift is how far a count may move either way: by a share of it, or by a number of samples.
type drift struct {
	millionths float64
	samples    int64
}

func (d drift) around(count int64) (least, most int64) {
	margin := d.samples + int64(float64(count)*d.millionths/1e6)
	return max(count-margin, 0), count + margin
}
