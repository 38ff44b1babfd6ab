package check

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/human"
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
// any other file that has a problem. A failure lists every problem of its file.
func (r *Report) WriteJUnit(w io.Writer) error {
	files, byFile := slices.Clone(r.Shards), map[string]problem.List{}
	for _, path := range files {
		byFile[path] = nil
	}
	for _, fault := range r.Problems {
		if _, known := byFile[fault.File]; !known {
			files = append(files, fault.File)
		}
		byFile[fault.File] = append(byFile[fault.File], fault)
	}
	suite := junitSuite{Name: "tfshard verify", Tests: len(files), Output: strings.Join(r.Unchecked, "\n")}
	for _, path := range files {
		test := junitCase{Class: "tfshard.verify", Name: human.Printable(cmp.Or(path, "all shards"))}
		if faults := byFile[path]; len(faults) > 0 {
			suite.Failures++
			test.Failure = failureOf(faults)
		}
		suite.Cases = append(suite.Cases, test)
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

func failureOf(faults problem.List) *junitFailure {
	var text strings.Builder
	for _, fault := range faults {
		text.WriteString(human.Printable(fault.Error()) + "\n")
	}
	return &junitFailure{Message: human.Printable(faults.Error()), Text: text.String()}
}
