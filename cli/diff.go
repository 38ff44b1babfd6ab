package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/inspect/diff"
	"github.com/tfshard/tfshard/internal/text/human"
)

func diffCommand(out *output) *cli.Command {
	var options diff.Options
	limit := 20
	return &cli.Command{
		Name:      "diff",
		Usage:     "compare the content of two data sets",
		ArgsUsage: "OLD NEW",
		Description: `Lists the samples that were added, removed, relabelled, changed or moved between splits, and any change of ids, charset or fields.
Order, sharding and compression do not count. It exits with 0 for equal content, and otherwise with 1.
--json prints equal, records and old_records; lists of keys in added, removed, relabelled, changed and moved; changes with a name, old and new in ids, charset and fields; and what could not be compared in unchecked.

tfshard diff released data
tfshard diff released data --split test --json`,
		Flags: slices.Concat(shardFlags(&options.Shards), []cli.Flag{
			number("limit", "print `N` differences of each kind; --json has them all (default: 20)", 0, &limit),
			workersFlag(&options.Workers),
		}, schemaFlags(&options.Schema)),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err != nil {
				return err
			}
			options.Progress = out.progress("comparing", true)
			result, err := diff.Compare(ctx, paths[0], paths[1], options)
			if err != nil {
				return err
			}
			return describeDiff(out, result, limit)
		},
	}
}

func describeDiff(out *output, result *diff.Result, limit int) error {
	out.fields["records"], out.fields["old_records"], out.fields["equal"] = result.NewRecords, result.OldRecords, result.Equal()
	out.fields["unchecked"] = present(result.Unchecked)
	for _, unchecked := range result.Unchecked {
		out.note("note: %s", unchecked)
	}
	sections := []section{
		idSection(out, "ids", result.IDs, limit),
		idSection(out, "charset", result.Charset, limit),
		newSection("fields", result.Fields, limit, func(c diff.Change) string {
			return fmt.Sprintf("%s: %s -> %s", c.Name, cmp.Or(c.Old, "absent"), cmp.Or(c.New, "absent"))
		}),
		sampleSection(out, "added", result.Added, limit),
		sampleSection(out, "removed", result.Removed, limit),
		sampleSection(out, "relabelled", result.Relabelled, limit),
		sampleSection(out, "changed", result.Changed, limit),
		sampleSection(out, "moved", result.Moved, limit),
	}
	out.fields["fields"] = present(result.Fields)
	var counts []string
	for _, s := range sections {
		for _, line := range s.lines {
			out.say("%-10s  %s", s.title, line)
		}
		if s.total > 0 {
			counts = append(counts, s.title+" "+human.Number(s.total))
		}
	}
	if result.Equal() {
		outcome := "Equal: " + human.Count(result.NewRecords, "record")
		out.say("%s", outcome)
		out.summarize("tfshard diff", outcome, nil)
		return nil
	}
	outcome := fmt.Sprintf("the sets differ: %s; from %s to %s", strings.Join(counts, ", "), human.Number(result.OldRecords), human.Count(result.NewRecords, "record"))
	out.summarize("tfshard diff", outcome, sections)
	return verdict(outcome)
}

func sampleSection(out *output, title string, changes []diff.Change, limit int) section {
	keys := make([]string, len(changes))
	for i, c := range changes {
		keys[i] = c.Name
	}
	out.fields[title] = keys
	return newSection(title, changes, limit, func(c diff.Change) string {
		switch {
		case c.Old == c.New:
			return c.Name
		case title == "added" || title == "removed":
			return fmt.Sprintf("%s (%s)", c.Name, c.Old+c.New)
		}
		return fmt.Sprintf("%s (%q -> %q)", c.Name, c.Old, c.New)
	})
}

func idSection(out *output, title string, changes []diff.IDChange, limit int) section {
	out.fields[title] = present(changes)
	id := func(n int) string {
		if n < 0 {
			return "absent"
		}
		return strconv.Itoa(n)
	}
	return newSection(title, changes, limit, func(c diff.IDChange) string {
		return fmt.Sprintf("%s %q: %s -> %s", c.Feature, c.Name, id(c.Old), id(c.New))
	})
}
