package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
)

func verifyCommand(out *output, on cluster.Cluster) *cli.Command {
	options := check.Options{Cluster: on, Expect: map[string]int64{}, Require: map[string]proto.Kind{}}
	var junit string
	return &cli.Command{
		Name:      "verify",
		Usage:     "prove that shards are intact",
		ArgsUsage: "PATH...",
		Description: `Checks both checksums of every record, and all that the manifest says. PATH is a folder, a file, a glob or name@N.
--json prints ok, records, shards, bytes and splits, and the lists problems, warnings, unchecked, ignored and rules.
In GitHub Actions it also annotates problems and writes a summary; unset GITHUB_ACTIONS or GITHUB_STEP_SUMMARY to stop either.

tfshard verify data
tfshard verify --deep 'shards/train-*'
tfshard verify data --rules rules.yaml --strict
tfshard verify data --expect train=50000,test=10000 --require image:bytes,label --junit report.xml`,
		Flags: slices.Concat(shardFlags(&options.Shards), []cli.Flag{
			manifestFlag(&options.Shards.Manifest),
			toggle("allow-empty", "accept shards with no records", &options.AllowEmpty),
			parsed("expect", "fail unless there are `N` records, or SPLIT=N,... in those splits", func(value string) error { return expectCounts(options.Expect, value) }),
			eachOf("require", "fail unless every record has the features `NAME[:TYPE],...`", func(item string) error { return requireFeature(options.Require, item) }),
			text("rules", "fail unless the data keeps the rules in the YAML `FILE`, which audit --write-rules drafts", &options.Rules),
			toggle("strict", "fail on warnings too, and on what is ignored or cannot be checked", &options.Strict),
			text("junit", "write a JUnit XML report to `FILE`", &junit),
			number("max-problems", "list `N` faults in records, and only count the rest (default: 100000)", 1, &options.MaxProblems),
			workersFlag(&options.Workers),
		}, grouped("Content", []cli.Flag{
			toggle("deep", "also check features, images and labels, and look for repeated keys and images", &options.Deep),
			eachOf("optional", "let some records lack the features `NAME,...`", func(name string) error {
				options.Optional = append(options.Optional, name)
				return nil
			}),
			charsetFlag(&options.Charset),
			maxPixelsFlag(&options.MaxPixels),
		}), schemaFlags(&options.Schema)),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err == nil {
				err = mayHoldReport(ctx, junit)
			}
			if err != nil {
				return err
			}
			options.Progress = out.progress("verifying", true)
			report, err := check.Verify(ctx, paths, options)
			if _, damaged := errors.AsType[problem.List](err); err != nil && !damaged {
				return err
			}
			report.Problems = out.withFlags(report.Problems)
			if err := writeJUnit(ctx, junit, report); err != nil {
				out.reportSome(report.Problems)
				return err
			}
			return describeVerified(out, report, options.Strict)
		},
	}
}

// expectCounts takes a total only as the first item, so that train=50,000 is not read as two counts.
func expectCounts(counts map[string]int64, value string) error {
	for i, item := range strings.Split(value, ",") {
		split, digits, named := strings.Cut(item, "=")
		if !named {
			split, digits = "", item
		}
		split = strings.TrimSpace(split)
		count, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 63)
		if _, repeated := counts[split]; repeated || err != nil || split == "" && (named || i > 0) {
			return errors.New("give one count such as 50000, or one for each split, such as train=50000,test=10000")
		}
		counts[split] = int64(count)
	}
	return nil
}

// requireFeature takes what follows the last colon as a type only if it is one, since a name may hold colons.
func requireFeature(kinds map[string]proto.Kind, item string) error {
	for kind := proto.Bytes; kind <= proto.Int64; kind++ {
		if name, typed := strings.CutSuffix(item, ":"+kind.String()); typed {
			kinds[name] = kind
			return nil
		}
	}
	kinds[item] = proto.Missing
	return nil
}

func describeVerified(out *output, report *check.Report, strict bool) error {
	out.fields["records"], out.fields["shards"], out.fields["bytes"] = report.Records, len(report.Shards), report.Bytes
	out.fields["splits"], out.fields["ignored"], out.fields["unchecked"] = report.Splits, report.Ignored, report.Unchecked
	out.fields["warnings"] = report.Warnings
	var warnings problem.List
	if !strict { // Otherwise they are among the problems.
		warnings = report.AllWarnings()
		noteWarnings(out, report)
	}
	summary := fmt.Sprintf("%s in %s, %s", human.Count(report.Records, "record"), human.Count(len(report.Shards), "shard"), human.Size(report.Bytes))
	kept := slices.DeleteFunc(slices.Clone(report.Rules), func(rule check.Rule) bool { return !rule.OK })
	if len(report.Rules) > 0 {
		out.fields["rules"] = report.Rules
		summary += fmt.Sprintf("; %d of %s kept", len(kept), human.Count(len(report.Rules), "rule"))
	}
	if report.Repairable() {
		summary += "; tfshard repair can save the sound records"
	}
	var failure error
	if len(report.Problems) == 0 {
		summary = "OK: " + summary
		out.say("%s", summary)
	} else {
		out.reportSome(report.Problems)
		summary = fmt.Sprintf("%s; read %s", human.Count(len(report.Problems), "problem"), summary)
		failure = verdict(summary)
	}
	out.annotate("error", report.Problems)
	out.annotate("warning", warnings)
	out.summarize("tfshard verify", summary, []section{
		newSection("problems", report.Problems, maxSummaryLines, (*problem.Error).Error),
		newSection("warnings", warnings, maxSummaryLines, (*problem.Error).Error),
		newSection("rules kept", kept, maxSummaryLines, func(rule check.Rule) string { return rule.Name }),
	})
	return failure
}

func noteWarnings(out *output, report *check.Report) {
	if len(report.Ignored) > 0 && len(report.Shards) > 0 {
		out.note("ignored, since not named like shards: %s", human.List(report.Ignored))
	}
	for _, unchecked := range report.Unchecked {
		out.note("note: %s", unchecked)
	}
	for _, warning := range report.Warnings {
		out.note("warning: %v", warning)
	}
}
