package cli

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/preview"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/shard"
)

func previewCommand(out *output) *cli.Command {
	var from shard.Options
	var options preview.Options
	return &cli.Command{
		Name:      "preview",
		Usage:     "draw samples with their labels, boxes and masks",
		ArgsUsage: "PATH OUT",
		Description: `OUT is a .png contact sheet, or a .html page that also has charts and shows labels in any script.

tfshard preview data sheet.png
tfshard preview data page.html --split train --transform rgb,random-resized-crop=224,flip
tfshard preview data draws.png --transform torchvision --draws 6`,
		Flags: slices.Concat(shardFlags(&from), []cli.Flag{
			number("limit", "show `N` samples (default: 30)", 1, &options.Limit),
			number("draws", "show each sample `N` times side by side, with new draws of the random steps", 1, &options.Draws),
			number("size", "draw photos `N` pixels high, and wide images with the same area (default: 160)", 1, &options.Size),
			seedFlag(&options.Seed),
			toggle("masks", "also draw the mask that each sample's boxes make", &options.Decoding.Masks),
			toggle("overwrite", "replace OUT even if it is no preview", &options.Overwrite),
			transformFlag("show each image after these `STEPS`", &options.Transform),
			workersFlag(&options.Workers),
		}, decodingFlags(&options.Decoding), schemaFlags(&options.Schema)),
		Action: onInput(&from, func(ctx context.Context, in *inspect.Input, path []string) error {
			sheet, err := preview.Save(ctx, in, path[0], options)
			if err != nil {
				return err
			}
			keys := sheet.Keys()
			out.fields["records"], out.fields["keys"] = len(keys), keys
			out.say("Drew %s in %s", human.Count(len(keys), "sample"), path[0])
			if out.reportSome(sheet.Problems()); len(sheet.Problems()) > 0 {
				return verdict(human.Count(len(sheet.Problems()), "sample") + " could not be shown")
			}
			return nil
		}),
	}
}
