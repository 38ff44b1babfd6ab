package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
)

// GitHub shows ten annotations of a level for each step, and drops a summary of more than 1 MiB.
const (
	maxAnnotations  = 10
	maxSummaryLines = 50 // In one section.
	maxLineLength   = 600
)

// A workflow command has its own escapes for its message, and more for its properties. Line breaks never reach them.
var (
	commandMessage  = strings.NewReplacer("%", "%25")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	// markup has the characters that mean something in HTML, or that make a link or a cell in Markdown.
	markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "[", "&#91;", "`", "&#96;", "|", "&#124;")
)

// oldCommand starts the older form of a workflow command, which the runner obeys anywhere in a line.
const oldCommand = "##["

// defuse keeps a key, a label or a path in a line of output from being taken for a workflow command.
func defuse(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, ":", `\x3a`, 1)
	}
	return strings.ReplaceAll(line, oldCommand, `##\x5b`)
}

// annotate shows problems on their files in GitHub Actions. The level is error or warning.
func (o *output) annotate(level string, problems problem.List) {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	to := o.stdout
	if o.json {
		to = o.stderr // The runner reads both.
	}
	for _, fault := range problems[:min(len(problems), maxAnnotations)] {
		properties := "title=tfshard verify"
		if fault.File != "" && !address.IsURL(fault.File) {
			properties += ",file=" + commandProperty.Replace(human.Printable(inWorkspace(fault.File)))
		}
		if broken, ok := errors.AsType[*check.RuleError](fault); ok {
			properties += fmt.Sprint(",line=", broken.Line)
		}
		message := defuse(human.Printable(shorten(fault.Error(), maxLineLength)))
		_, _ = fmt.Fprintf(to, "::%s %s::%s\n", level, properties, commandMessage.Replace(message))
	}
}

// inWorkspace returns a path from the top of the repository, where GitHub looks for it.
func inWorkspace(path string) string {
	absolute, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(path)
}

// section is the first few of a list of findings, a line each.
type section struct {
	title string
	lines []string
	total int
}

func newSection[T any](title string, items []T, limit int, describe func(T) string) section {
	s := section{title: title, total: len(items)}
	for _, item := range items[:min(len(items), limit)] {
		s.lines = append(s.lines, describe(item))
	}
	return s
}

// summarize adds to the job's summary in GitHub Actions. The lines go in preformatted HTML, in which nothing becomes a link or a mention.
func (o *output) summarize(heading, outcome string, sections []section) {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return
	}
	var page strings.Builder
	fmt.Fprintf(&page, "### %s\n\n%s\n\n", heading, strings.ToUpper(outcome[:1])+outcome[1:])
	for _, s := range sections {
		shown := s.lines[:min(len(s.lines), maxSummaryLines)]
		if len(shown) == 0 {
			continue
		}
		fmt.Fprintf(&page, "#### %s (%s)\n\n<pre>\n", s.title, human.Number(s.total))
		for _, line := range shown {
			page.WriteString(markup.Replace(shorten(human.Printable(line), maxLineLength/2)) + "\n")
		}
		if len(shown) < s.total {
			fmt.Fprintf(&page, "and %s more\n", human.Number(s.total-len(shown)))
		}
		page.WriteString("</pre>\n\n")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = file.WriteString(page.String())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		o.note("note: the job's summary was not written: %v", err)
	}
}
