package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/source"
	_ "github.com/tfshard/tfshard/source/parquet" // The command reads Parquet.
)

// sourceFlags are the same for pack, read and audit, and have the names of a recipe's settings.
func sourceFlags(into *source.Options) []cli.Flag {
	setting := func(name, usage string) cli.Flag {
		return parsed(name, usage, func(value string) error { return into.Set(name, value) })
	}
	return slices.Concat(
		grouped("Labels in the source", []cli.Flag{
			sets("LabelPattern", setting("label-regex", "take labels from file names: the first group of the regular expression `RE`, or else its whole match")),
			sets("Table", setting("labels", "take labels from `TABLE`: CSV, TSV, JSON Lines, or a path and a label on each line")),
			setting("label-file", "take each label from the file with this `ENDING` beside its image, such as .txt"),
			setting("label-from", "take labels from `folder|none` (class folders, or nowhere), and only other columns from the table"),
			setting("label-kind", "treat labels as `text|class` (default: class for folders, otherwise text)"),
			sets("ClassList", setting("classes", "number classes from 0 by the lines of `FILE` (default: whole numbers are their own ids, and names are sorted)")),
			setting("ids", "number characters and columns of classes as the manifest `FILE` does"),
			toggle("allow-empty-labels", "accept empty text labels", &into.AllowEmptyLabels),
			toggle("allow-disjoint-classes", "accept a split that shares no class with train", &into.AllowDisjointClasses),
		}),
		grouped("Files of the source", []cli.Flag{
			setting("layout", "read the source as the layout `NAME`, such as folders, coco, yolo, voc, masks, parquet or webdataset (default: as recognised)"),
			setting("root", "start at the folder `DIR` within the source"),
			setting("sha256", "check an archive against the digest `HEX`; a URL needs it"),
			sets("DownloadFolder", setting("download-dir", "keep downloads in `DIR` (default: in the user's cache)")),
			setting("protocol", "take `Database.Task.Protocol` from a database.yml"),
			setting("subset", "take only the protocol's `train|development|test`, or its trials, as in test_trial"),
			setting("bytes", "take files with the extensions `EXT,...`, or * for all, as plain bytes in place of images"),
			setting("stored-transform", "note that the images have been through `STEPS` already, as extract's recipe does"),
			setting("encoding", "read tables, lists and the names in archives in the encoding `NAME` (default: utf-8)"),
		}),
		grouped("Annotations in the source", []cli.Flag{
			setting("annotations", "take annotations from `FILE`, or from the files with this in their names, such as keypoints (default: COCO's instances)"),
			sets("MaskClassList", setting("mask-classes", "name the classes of masks, and give their colours, by the lines of `FILE`")),
			sets("IgnoreID", setting("ignore-id", "mark unlabelled pixels in masks with the id `N` (default: 255)")),
		}),
		grouped("Tables in the source", []cli.Flag{
			setting("path-column", "take paths from the column `NAME` (default: path)"),
			setting("key-column", "take keys from the column `NAME` (default: the paths)"),
			setting("label-column", "take labels from the column or field `NAME` (default: label)"),
			setting("header", "call the columns `NAME,...`, where the table has no header"),
			setting("columns", "store the columns `NAME:TYPE,...` too: text, int, float, class, ints, floats or classes"),
			setting("separator", "split a cell of several classes at `TEXT` (default: | ; or , if the column has one, else spaces)"),
			setting("boxes", "take boxes from the columns `X,Y,W,H`, or from one that holds all four"),
			setting("box-format", "read a box as `xywh|xyxy|cxcywh` (default: as the columns' names say, or else xywh)"),
			toggle("box-pixels", "read boxes in pixels, not in fractions of the image", &into.BoxPixels),
			setting("box-class-column", "take each box's class from the column `NAME`"),
			sets("BoxClassList", setting("box-classes", "number the boxes' classes from 0 by the lines of `FILE` (default: whole numbers are their own ids, and names are sorted)")),
			setting("volume-column", "make one volume of the rows that agree in the column `NAME`"),
			setting("slice-column", "order a volume's slices by the numbers in the column `NAME`"),
		}),
		grouped("Splits of the source", []cli.Flag{
			setting("split-lists", "take splits from lists of paths: `SPLIT=FILE,...`"),
			setting("fold", "put `N` for {fold} in the names of lists and tables"),
			setting("split-column", "take splits from the column `NAME`"),
			sets("GroupPattern", setting("group-regex", "keep samples in the same split if the first group of `RE` is the same in their keys")),
			setting("group-column", "keep samples in the same split if they agree in the column `NAME`"),
		}),
	)
}

// sourceAt shows the progress of a download.
func sourceAt(out *output, path string, options source.Options) source.Source {
	options.Progress = out.progress("downloading", true)
	return source.At(path, options)
}

// namesSource reports whether a path is named like a source that is no folder.
func namesSource(path string) bool {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return false
	}
	name := strings.ToLower(address.Public(path))
	endings := []string{".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".zip", ".parquet", ".mdb", ".npz", ".npy", "ubyte", "ubyte.gz", ".bin", ".pkl", ".pickle", ".yml", ".yaml"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
