package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

func auditCommand(out *output) *cli.Command {
	var options audit.Options
	var files source.Options
	var page, discards, rules string
	return &cli.Command{
		Name:      "audit",
		Usage:     "find near copies, leaks, bad pictures and rare labels",
		ArgsUsage: "PATH",
		Description: `PATH is anyone's shards, or a source as pack takes it. Findings do not change the exit code.
--json prints records, the counts by class in splits, each channel's mean and deviation from 0 to 1, and the step normalize. It also lists each finding: groups of keys in near_copies, leaks and conflicts; keys in blank, dark and the other flaws; and a field, name and count for each rare or absent class or character.

tfshard audit data --html audit.html
tfshard audit photos --write-exclude drop.txt         then: tfshard pack photos data --exclude drop.txt`,
		Flags: slices.Concat([]cli.Flag{
			text("html", "show the findings as pictures in the page `FILE`", &page),
			text("write-exclude", "list in the new `FILE` the keys of blank images and of all near copies but one, for --exclude", &discards),
			text("write-rules", "draft in the new `FILE` rules that these shards keep, for verify --rules", &rules),
			maxPixelsFlag(&options.MaxPixels),
			workersFlag(&options.Workers),
		}, shardFlags(&options.From), schemaFlags(&options.Schema), sourceFlags(&files)),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err != nil {
				return err
			} else if name := strings.ToLower(page); page != "" && !strings.HasSuffix(name, ".html") && !strings.HasSuffix(name, ".htm") {
				return problem.Optionf("a page's name ends in .html, and %s does not", address.Public(page))
			}
			for _, draft := range []string{discards, rules} {
				if old, err := store.OrDefault(nil).Stat(ctx, draft); draft != "" && err == nil && old.Size() > 0 {
					return problem.Optionf("%s exists, and may have been edited: remove it, or choose another name", address.Public(draft))
				}
			}
			options.Pictures, options.Progress = page != "", out.progress("auditing", false)
			ofShards := func() (*audit.Report, error) {
				if reflect.ValueOf(files).IsZero() {
					return audit.Shards(ctx, paths, options)
				}
				_, err := shard.Find(ctx, options.From, paths[0])
				return nil, cmp.Or(err, sourceFlagsOnShards(paths[0]))
			}
			report, err := shardsOrSource(paths[0], files, ofShards, func() (*audit.Report, error) {
				if rules != "" {
					return nil, problem.Optionf("--write-rules is for shards: pack %s first", address.Public(paths[0]))
				}
				return auditSource(ctx, out, paths[0], files, options)
			})
			if err != nil {
				return err
			}
			describeAudit(out, report)
			return errors.Join(saveAs(ctx, out, page, report.WriteHTML), saveAs(ctx, out, discards, report.WriteDiscards),
				saveRules(ctx, out, rules, paths[0], options))
		},
	}
}

// auditSource accepts two things that pack refuses: images with no labels, and splits that share no class.
func auditSource(ctx context.Context, out *output, path string, files source.Options, options audit.Options) (*audit.Report, error) {
	files.AllowDisjointClasses = true
	report, err := audit.Source(ctx, sourceAt(out, path, files), options)
	if errors.Is(err, source.ErrNoClassFolders) && files.LabelFrom == "" {
		files.LabelFrom = "none"
		return audit.Source(ctx, sourceAt(out, path, files), options)
	}
	return report, err
}

// saveRules drafts the rules for a set of shards, unless their path is empty.
func saveRules(ctx context.Context, out *output, path, shards string, options audit.Options) error {
	if path == "" {
		return nil
	}
	rules, err := check.DraftRules(ctx, shards, check.Options{Shards: options.From, Schema: options.Schema, MaxPixels: options.MaxPixels, Workers: options.Workers})
	if err != nil {
		return err
	}
	return saveAs(ctx, out, path, fileio.Bytes(rules))
}

// saveAs publishes a file, unless its path is empty.
func saveAs(ctx context.Context, out *output, path string, content fileio.Content) error {
	if path == "" {
		return nil
	}
	files := store.OrDefault(nil)
	err := fileio.MakeDurableFolder(ctx, files, address.Dir(path))
	if err == nil {
		err = fileio.Publish(ctx, files, path, content)
	}
	if err != nil {
		return problem.InFile(path, err)
	}
	out.say("Wrote %s", address.Public(path))
	return nil
}

func describeAudit(out *output, report *audit.Report) {
	maps.Copy(out.fields, map[string]any{
		"records": report.Samples, "splits": report.Splits, "mean": report.Mean, "deviation": report.Deviation, "normalize": report.Normalize(),
	})
	out.reportSome(report.Problems)
	out.say("Audited %s in %s", human.Count(report.Samples, "sample"), report.Path)
	for _, name := range slices.Sorted(maps.Keys(report.Splits)) {
		split := report.Splits[name]
		out.say("  %s: %s", name, human.Count(split.Samples, "sample"))
		for _, field := range slices.Sorted(maps.Keys(split.Classes)) {
			out.say("    %s: %s", field, listCounts(split.Classes[field]))
		}
	}
	out.say("  mean and deviation: %s", report.Normalize())
	clean := len(report.Problems) == 0
	if !clean {
		out.say("Unreadable samples: %s", human.Number(len(report.Problems)))
	}
	for _, finding := range report.Findings() {
		describeFinding(out, finding)
		clean = clean && finding.Len() == 0
	}
	if clean {
		out.say("No findings")
	}
}

func describeFinding(out *output, finding audit.Finding) {
	const shown = 5
	cases := make([]any, 0, finding.Len())
	if finding.Len() > 0 {
		out.say("%s: %s", finding.Title, human.Number(finding.Len()))
	}
	add := func(item any, line func() string) {
		if cases = append(cases, item); len(cases) <= shown {
			out.say("  %s", line())
		}
	}
	for _, group := range finding.Groups {
		add(group, func() string { return describeGroup(group) })
	}
	for _, s := range finding.Samples {
		add(s, func() string { return fmt.Sprintf("%s (%s, %dx%d)", s.Key, s.Split, s.Width, s.Height) })
	}
	for _, scarce := range finding.Scarce {
		add(scarce, func() string {
			line := fmt.Sprintf("%q in %s: %s", scarce.Name, scarce.Field, human.Number(scarce.Count))
			if len(scarce.Splits) > 0 {
				line += ", none in " + human.List(scarce.Splits)
			}
			return line
		})
	}
	if out.fields[finding.Name] = cases; len(cases) > shown {
		out.say("  and %s more, which --json lists", human.Number(len(cases)-shown))
	}
}

func describeGroup(group audit.Group) string {
	members, conflicts := make([]string, len(group)), group.Conflicts()
	for i, s := range group {
		if members[i] = fmt.Sprintf("%s (%s)", s.Key, s.Split); conflicts {
			members[i] = fmt.Sprintf("%s (%s, %q)", s.Key, s.Split, s.Label)
		}
	}
	return human.List(members)
}
