package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tfshard/tfshard/cli/internal/handover"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/internal/text/jsonvalue"
	"github.com/tfshard/tfshard/internal/text/wording"
	"github.com/tfshard/tfshard/problem"
)

// output sends results to stdout, as text or as one JSON object, and all else to stderr.
type output struct {
	stdout, stderr io.Writer
	json           bool
	fields         map[string]any // Of the JSON object.
	problems       problem.List
	flags          flagTable
	python         *handover.Peer // Nil unless the Python package started the command.

	mutex sync.Mutex // Warnings and progress come from other goroutines.
	bar   *progressbar.ProgressBar
	err   error // From writing a result.
}

func newOutput(stdout, stderr io.Writer, json bool) *output {
	return &output{stdout: stdout, stderr: stderr, json: json, fields: map[string]any{"records": 0}, problems: problem.List{}}
}

// say prints a line of the result, unless JSON takes its place.
func (o *output) say(format string, args ...any) {
	if !o.json {
		o.err = cmp.Or(o.err, o.line(o.stdout, format, args...))
	}
}

// note prints a line for the person at the terminal.
func (o *output) note(format string, args ...any) { _ = o.line(o.stderr, format, args...) }

func (o *output) line(to io.Writer, format string, args ...any) error {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = wording.Translate(err, o.flags.translate)
		}
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.bar != nil {
		_ = o.bar.Clear()
	}
	_, err := fmt.Fprintln(to, defuse(human.Printable(fmt.Sprintf(format, args...))))
	return err
}

// report lists problems on stderr and in the JSON object.
func (o *output) report(problems problem.List) {
	for _, fault := range problems {
		o.note("%v", fault)
	}
	o.problems = append(o.problems, problems...)
}

// withFlags returns a copy of problems whose messages name flags in place of the library's options.
func (o *output) withFlags(problems problem.List) problem.List {
	translated := make(problem.List, len(problems))
	for i, fault := range problems {
		translated[i] = new(*fault)
		translated[i].Err = wording.Translate(fault.Err, o.flags.translate)
	}
	return translated
}

// sendJSON prints a value as one line.
func (o *output) sendJSON(value any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	if err == nil {
		_, err = o.stdout.Write(bytes.ReplaceAll(jsonvalue.Harden(line.Bytes()), []byte(oldCommand), []byte(`##\u005b`)))
	}
	return err
}

// progress returns a function that draws a bar on a terminal, and nil elsewhere.
func (o *output) progress(activity string, inBytes bool) func(done, total int64) {
	if file, ok := o.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	var bar *progressbar.ProgressBar
	return func(done, total int64) {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		if bar == nil { // It takes the place of the last activity's.
			o.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(o.stderr), progressbar.OptionSetDescription(activity),
				progressbar.OptionShowBytes(inBytes), progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
			bar = o.bar
		}
		_ = o.bar.Set64(done)
	}
}

// verdict ends a command whose problems have been reported.
type verdict string

func (v verdict) Error() string { return string(v) }

// finish reports the error that a command ended with, and prints the JSON object.
func (o *output) finish(err error) error {
	err = cmp.Or(err, o.err)
	if errors.Is(err, errPipeClosed) {
		return err
	}
	_, reported := errors.AsType[verdict](err)
	if reported {
		o.note("tfshard: %v", err)
	} else {
		for _, fault := range problem.Of(err) {
			o.note("tfshard: %v", fault)
			o.problems = append(o.problems, fault)
		}
	}
	if o.bar != nil {
		_ = o.bar.Clear()
	}
	if o.json {
		o.fields["problems"], o.fields["ok"] = o.problems, err == nil
		if reported && len(o.problems) > 0 {
			o.fields["kind"] = problem.KindOf(o.problems[0])
		} else if err != nil {
			o.fields["kind"] = problem.KindOf(err)
		}
		for name, value := range o.fields {
			if problems, ok := value.(problem.List); ok {
				o.fields[name] = o.withFlags(problems)
			}
		}
		return cmp.Or(err, o.sendJSON(o.fields))
	}
	return err
}

// reportSome prints a bounded number of problems, shared evenly among the files. JSON gets them all.
func (o *output) reportSome(problems problem.List) {
	const maxLines = 40
	ranks, seen := make([]int, len(problems)), map[string]int{}
	for i, fault := range problems {
		ranks[i] = seen[fault.File]
		seen[fault.File]++
	}
	each, shown := max(maxLines/max(len(seen), 1), 1), 0
	for i, fault := range problems {
		if len(problems) <= maxLines || ranks[i] < each && shown < maxLines {
			o.note("%s", shorten(wording.Translate(fault, o.flags.translate).Error(), maxLineLength))
			shown++
		}
	}
	if shown < len(problems) {
		o.note("and %s; --json lists them all", human.Count(len(problems)-shown, "more problem"))
	}
	o.problems = append(o.problems, problems...)
}

// shorten keeps both ends of a line, which name the place and the cause.
func shorten(line string, length int) string {
	if chars := []rune(line); len(chars) > length {
		return string(chars[:length/2]) + "..." + string(chars[len(chars)-length/2:])
	}
	return line
}

// setFields adds a struct's members to the JSON object.
func (o *output) setFields(value any) error {
	var members map[string]json.RawMessage
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &members)
	}
	for name, member := range members {
		o.fields[name] = member
	}
	return err
}

// sayTable prints indented columns.
func sayTable(out *output, rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = table.Write([]byte("\t" + human.Printable(cell))) // A Builder cannot fail.
		}
		_, _ = table.Write([]byte("\n"))
	}
	_ = table.Flush()
	for line := range strings.Lines(text.String()) {
		out.say("%s", strings.TrimRight(line, " \n"))
	}
}

// present makes a nil slice an empty one, which JSON shows as [].
func present[T any](values []T) []T { return append([]T{}, values...) }

// listCounts names the first few classes, each with its count.
func listCounts[N int | int64](counts map[string]N) string {
	var items []string
	for _, class := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, class+" "+human.Number(counts[class]))
	}
	return human.List(items)
}
