package check

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report as JUnit XML. Each shard is a test case, and so is
// each rule, and any other file that has a problem. A failure lists every problem of its case.
func (r *Report) WriteJUnit(w io.Writer) error {
	files, byFile := slices.Clone(r.Shards), map[string]problem.List{}
	for _, path := range files {
		byFile[path] = nil
	}
	byRule := map[string]problem.List{}
	for _, fault := range r.Problems {
		if broken, ok := errors.AsType[*RuleError](fault); ok {
			byRule[broken.Rule] = append(byRule[broken.Rule], fault)
			continue
		}
		if _, known := byFile[fault.File]; !known {
			files = append(files, fault.File)
		}
		byFile[fault.File] = append(byFile[fault.File], fault)
	}
	suite := junitSuite{Name: "tfshard verify", Output: lines(r.AllWarnings())}
	for _, path := range files {
		suite.add("tfshard.verify", cmp.Or(path, "all shards"), byFile[path])
	}
	for _, rule := range r.Rules {
		suite.add("tfshard.rules", rule.Name, byRule[rule.Name])
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite})
}

func (s *junitSuite) add(class, name string, faults problem.List) {
	test := junitCase{Class: class, Name: human.Printable(name)}
	if len(faults) > 0 {
		s.Failures++
		test.Failure = &junitFailure{Message: human.Printable(faults.Error()), Text: lines(faults)}
	}
	s.Tests, s.Cases = s.Tests+1, append(s.Cases, test)
}

func lines(faults problem.List) string {
	var text strings.Builder
	for _, fault := range faults {
		text.WriteString(human.Printable(fault.Error()) + "\n")
	}
	return text.String()
}
