package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/text/human"
)

func repairCommand(out *output) *cli.Command {
	var options check.RepairOptions
	return &cli.Command{
		Name:      "repair",
		Usage:     "save the sound records of damaged shards as a new set",
		ArgsUsage: "PATH OUT",
		Description: `Keeps every record whose checksums hold, and lists each range of bytes that is lost. PATH is never changed.
--json prints the number of records kept, and the list lost. Each range has a file, a start and an end (the first byte after it), which count uncompressed bytes unless compressed is true.

tfshard repair data data-repaired`,
		Flags: append(shardFlags(&options.Shards), manifestFlag(&options.Shards.Manifest), workersFlag(&options.Workers)),
		Action: func(ctx context.Context, command *cli.Command) error {
			paths, err := arguments(command)
			if err != nil {
				return err
			}
			options.Progress = out.progress("repairing", true)
			report, err := check.Repair(ctx, paths[0], paths[1], options)
			out.fields["records"], out.fields["lost"] = report.Records, report.Losses
			if out.reportSome(report.Problems); err != nil {
				return err
			}
			out.say("Kept %s in %s, and lost %s of bytes", human.Count(report.Records, "record"), paths[1], human.Count(len(report.Losses), "range"))
			describeManifest(out, report.Manifest)
			return nil
		},
	}
}
