package source

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
)

// Options say how to read a source. With the zero value, its layout is recognised
// from its files. docs/packing.md shows each option at work.
type Options struct {
	// Layout names the layout, such as "folders", in place of the one that would be recognised.
	Layout string
	// Root is the folder within the source at which keys start. The default is
	// the top or, in an archive, the one folder that holds everything.
	Root string
	// Bytes lists extensions, or "*". Such files are the samples, as plain bytes, in place of images.
	Bytes []string
	// SHA256 is an archive's digest, in hex. A URL needs it.
	SHA256 string
	// DownloadFolder keeps downloads. The default is in the user's cache.
	DownloadFolder string
	// Protocol is a Database.Task.Protocol, and Subset takes only a part of it.
	Protocol, Subset string

	// Annotations chooses among a source's annotations. For COCO it is a JSON file, or a part of the names of several, such
	// as "keypoints". It is YOLO's YAML file, a folder in Pascal VOC's ImageSets, or a part of the names of masks.
	Annotations string
	// MaskClassList is a file with a mask's class on each line, perhaps with its id and its colour.
	MaskClassList string
	// IgnoreID is the id that marks unlabelled pixels in masks. The default is 255.
	IgnoreID *int

	// LabelPattern is a regular expression, which may look ahead. The label is
	// its first group in the file's name, or else its whole match.
	LabelPattern string
	// LabelFile is the ending, such as ".txt", of a file beside each image that holds its label.
	LabelFile string
	// LabelFrom is "folder" or "none", where a table or protocol is not to give the label.
	LabelFrom string
	// LabelKind overrides the default: classes from folders and .cls files, and otherwise text.
	LabelKind schema.LabelKind
	// ClassList is a file with a class on each line, in the order of their ids. The default order is sorted.
	ClassList string
	// IDs is a JSON file, such as a manifest, whose charset and feature_classes number text labels and columns of classes.
	IDs string
	// StoredTransform is the steps that the images have been through already, as extract's recipe states them.
	StoredTransform string
	// AllowEmptyLabels accepts empty text labels.
	AllowEmptyLabels bool
	// AllowDisjointClasses accepts a split that shares no class with train, as for faces or zero-shot learning.
	AllowDisjointClasses bool

	// Table is a label table, on disk or else within the source. Only files with a row are samples.
	Table string
	// Header names the columns of a table that does not or, where there is no table, of the split lists.
	Header []string
	// Encoding is that of all text files, such as windows-1252. The default is UTF-8.
	Encoding string
	// PathColumn and LabelColumn default to "path" and "label".
	PathColumn, LabelColumn string
	// KeyColumn gives each sample a key in place of its path.
	KeyColumn string
	// Columns are further columns of the table, or fields of the protocol, to store as features.
	Columns []Column
	// Separator parts the names in a cell of classes. The default is | ; or , if the column has one, and else spaces.
	Separator string
	// Boxes names four columns of numbers, or one that holds four for each box. Rows with one path add up.
	Boxes []string
	// BoxFormat is xywh, xyxy or cxcywh. The default is what the columns' names say, or else xywh.
	// The unit is the image's size, unless BoxPixels is set.
	BoxFormat string
	BoxPixels bool
	// BoxClassColumn names the class of each box. Its ids are in the feature box_classes.
	BoxClassColumn string
	// BoxClassList is a file with those classes, one on each line, in the order of their ids.
	BoxClassList string
	// VolumeColumn joins the rows that agree in it into one sample with that
	// key. Its slices follow the numbers in SliceColumn, or else the rows.
	VolumeColumn, SliceColumn string

	// SplitColumn names each row's split.
	SplitColumn string
	// SplitLists gives each split a file that lists its paths. "{fold}" in their names, and the table's, stands for Fold.
	SplitLists map[string]string
	Fold       string
	// GroupColumn or GroupPattern, which is matched against the key, names what
	// must not be in two splits, such as a patient or a writer.
	GroupColumn, GroupPattern string

	// Progress, if set, is told how many bytes are downloaded. The total is -1 if it is unknown.
	Progress func(done, total int64)
	// Store holds the files. The default is the local disk.
	Store store.Store

	priorLabels schema.LabelKind // See origin.ListOnDisk.
}

// settings gives each option by the name that flags and recipes have for it.
func (o *Options) settings() map[string]any {
	return map[string]any{
		"layout": &o.Layout, "allow-disjoint-classes": &o.AllowDisjointClasses,
		"stored-transform": &o.StoredTransform, "annotations": &o.Annotations, "mask-classes": &o.MaskClassList, "ignore-id": &o.IgnoreID,
		"root": &o.Root, "bytes": &o.Bytes, "sha256": &o.SHA256, "download-dir": &o.DownloadFolder, "protocol": &o.Protocol, "subset": &o.Subset,
		"label-regex": &o.LabelPattern, "label-file": &o.LabelFile, "label-from": &o.LabelFrom, "label-kind": &o.LabelKind,
		"classes": &o.ClassList, "allow-empty-labels": &o.AllowEmptyLabels, "labels": &o.Table, "header": &o.Header, "encoding": &o.Encoding,
		"path-column": &o.PathColumn, "label-column": &o.LabelColumn, "columns": &o.Columns, "separator": &o.Separator,
		"boxes": &o.Boxes, "box-format": &o.BoxFormat, "box-pixels": &o.BoxPixels, "box-class-column": &o.BoxClassColumn, "box-classes": &o.BoxClassList,
		"ids": &o.IDs, "key-column": &o.KeyColumn, "volume-column": &o.VolumeColumn, "slice-column": &o.SliceColumn,
		"split-column": &o.SplitColumn, "split-lists": &o.SplitLists, "fold": &o.Fold, "group-column": &o.GroupColumn, "group-regex": &o.GroupPattern,
	}
}

// Set sets an option from text, by the name of its flag. A list has commas between its parts.
func (o *Options) Set(name, value string) (err error) {
	settings := o.settings()
	if settings[name] == nil {
		return fmt.Errorf("there is no setting %q, only %s", name, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
	} else if value == "" {
		return errors.New("it cannot be empty")
	}
	switch field := settings[name].(type) {
	case *string:
		*field = value
	case *bool:
		if *field, err = strconv.ParseBool(value); err != nil {
			return errors.New("choose true or false")
		}
	case **int:
		id, err := strconv.ParseUint(value, 10, 16)
		if *field = new(int(id)); err != nil {
			return errors.New("give a whole number from 0 to 65535")
		}
	case *schema.LabelKind:
		return field.Set(value)
	case *[]string:
		*field = splitCommas(value)
	case *[]Column:
		*field, err = parseColumns(splitCommas(value))
	case *map[string]string:
		*field, err = parseSplitLists(splitCommas(value))
	}
	return err
}

func splitCommas(list string) []string {
	parts := strings.Split(list, ",")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts
}

func parseSplitLists(pairs []string) (map[string]string, error) {
	lists := map[string]string{}
	for _, pair := range pairs {
		split, file, _ := strings.Cut(pair, "=")
		if split = strings.TrimSpace(split); file == "" || lists[split] != "" {
			return nil, errors.New("give each split once, as in train=train.txt,test=test.txt")
		}
		lists[split] = strings.TrimSpace(file)
	}
	return lists, nil
}

func (o *Options) pathColumn() string { return cmp.Or(o.PathColumn, "path") }

func (o *Options) labelColumn() string { return cmp.Or(o.LabelColumn, "label") }

// check refuses options that contradict each other, or that would do nothing.
func (o *Options) check(isProtocol bool) error {
	digest, err := hex.DecodeString(o.SHA256)
	switch {
	case o.SHA256 != "" && (err != nil || len(digest) != 32):
		return problem.Optionf("{Options.SHA256} takes 64 hex digits")
	case !slices.Contains([]string{"", fromFolder, fromNowhere}, o.LabelFrom):
		return problem.Optionf("{Options.LabelFrom} takes folder or none")
	case given(o.LabelPattern, o.LabelFile, o.LabelFrom, o.LabelColumn) > 1:
		return problem.Optionf("give only one of {Options.LabelPattern}, {Options.LabelFile}, {Options.LabelFrom} and {Options.LabelColumn}")
	case given(o.GroupColumn, o.GroupPattern) > 1:
		return problem.Optionf("give {Options.GroupColumn} or {Options.GroupPattern}, not both")
	case o.SplitColumn != "" && len(o.SplitLists) > 0:
		return problem.Optionf("give {Options.SplitColumn} or {Options.SplitLists}, not both")
	case o.Table == "" && (o.VolumeColumn != "" || len(o.Boxes) > 1 || len(o.Header) > 0 && len(o.SplitLists) == 0):
		return errNeedsTable
	case isProtocol && (len(o.SplitLists) > 0 || o.Table+o.Root+o.LabelFile+o.ClassList+o.BoxClassList+o.SHA256 != ""):
		return problem.Optionf("a protocol names its own files, splits and labels")
	case !isProtocol && o.Protocol+o.Subset != "":
		return problem.Optionf("{Options.Protocol} and {Options.Subset} are for a database.yml")
	case !slices.Contains([]int{0, 1, 4}, len(o.Boxes)) || slices.Contains(o.Boxes, ""):
		return problem.Optionf("{Options.Boxes} takes four columns, or one that holds all the numbers")
	case o.BoxFormat != "" && !slices.Contains(boxFormats, o.BoxFormat):
		return problem.Optionf("{Options.BoxFormat} takes xywh, xyxy or cxcywh")
	case given(o.KeyColumn, o.VolumeColumn) > 1:
		return problem.Optionf("give {Options.KeyColumn} or {Options.VolumeColumn}, not both")
	case o.SliceColumn != "" && o.VolumeColumn == "":
		return problem.Optionf("{Options.SliceColumn} needs {Options.VolumeColumn}")
	case o.Fold != "" && !strings.Contains(o.Table+fmt.Sprint(o.SplitLists), foldMark):
		return problem.Optionf("{Options.Fold} needs %s in the name of a split list or table", foldMark)
	}
	if _, err := featuresOf(o.Columns); err != nil {
		return err
	}
	for split := range o.SplitLists {
		if err := splits.Check(split); err != nil {
			return err
		}
	}
	return nil
}

var errNeedsTable = problem.Optionf("columns need a table: name it with {Options.Table}")

// checkColumns refuses options for columns, unless a table or a protocol has them.
func (o *Options) checkColumns(isProtocol bool) error {
	needsRows := len(o.Columns) > 0 || o.LabelColumn+o.GroupColumn != ""
	if o.Table == "" && (len(o.Boxes) > 0 || o.KeyColumn+o.SplitColumn != "" || needsRows && !isProtocol) {
		return errNeedsTable
	} else if len(o.Boxes) == 0 && (o.BoxFormat+o.BoxClassColumn != "" || o.BoxPixels) {
		return problem.Optionf("{Options.BoxFormat}, {Options.BoxPixels} and {Options.BoxClassColumn} need {Options.Boxes}")
	}
	return nil
}

func given(values ...string) int {
	return len(slices.DeleteFunc(values, func(value string) bool { return value == "" }))
}
