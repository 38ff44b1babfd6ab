package publishing

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

// object is a piece of JSON in one of TFDS's files.
type object = map[string]any

// companions returns the files, by name, in which a set of the schema tfds describes
// itself to TFDS. They follow from the manifest, so every writer keeps them in step.
func companions(m *shard.Manifest) map[string][]byte {
	if m == nil || m.Schema != "tfds" {
		return nil
	}
	files := map[string][]byte{setfile.TFDSInfo: setfile.JSON(describeSplits(m)), setfile.TFDSFeatures: setfile.JSON(describeFeatures(m))}
	if len(m.Classes) > 0 {
		files[setfile.TFDSLabels] = []byte(strings.Join(m.Classes, "\n") + "\n")
	}
	return files
}

// stageCompanions refuses a set that TFDS could not load, and a folder whose files of those names are not ours.
func (d *Draft) stageCompanions(ctx context.Context, manifest *shard.Manifest) error {
	files, ours := companions(manifest), companions(d.Previous)
	if files == nil {
		return nil
	}
	if err := checkTFDS(manifest); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, err := d.files.Stat(ctx, d.path(name)); err == nil && ours[name] == nil {
			return problem.InFilef(d.path(name), "tfshard did not write this file, and will not replace it: move it, or choose another folder")
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := fileio.WriteFile(ctx, d.files, address.Join(d.folder, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkTFDS(m *shard.Manifest) error {
	for _, class := range m.Classes {
		if class == "" || class != strings.TrimSpace(class) || strings.ContainsAny(class, "\r\n") {
			return problem.InFilef("", "TFDS keeps class names as trimmed lines, so it cannot hold %q", class)
		}
	}
	for _, split := range m.Splits {
		if split.Name == "all" {
			return problem.Optionf("TFDS keeps the split name all for itself")
		}
		for i, entry := range split.Shards {
			if entry.Compression != record.None {
				return problem.Optionf("TFDS reads no compressed shards, so the schema tfds needs {Options.Compression=none}")
			} else if entry.Name != setfile.ShardName(split.Name, i, len(split.Shards)) {
				return problem.Optionf("TFDS needs each split to be one series of shards, which %s is not part of: pack all the samples again", entry.Name)
			}
		}
	}
	return nil
}

func describeSplits(m *shard.Manifest) object {
	var splits []object
	for _, split := range m.Splits {
		var lengths []string
		var size int64
		for _, entry := range split.Shards {
			lengths, size = append(lengths, strconv.FormatInt(entry.Records, 10)), size+entry.Bytes
		}
		splits = append(splits, object{
			"name": split.Name, "shardLengths": lengths, "numBytes": strconv.FormatInt(size, 10), "filepathTemplate": "{SPLIT}-{SHARD_X_OF_Y}.{FILEFORMAT}",
		})
	}
	return object{"name": "tfshard", "version": "1.0.0", "fileFormat": "tfrecord", "splits": splits}
}

func describeFeatures(m *shard.Manifest) object {
	shape := func(dimensions ...string) object { return object{"dimensions": dimensions} }
	features := object{}
	for name, kind := range m.Features {
		switch {
		case name == "image":
			features[name] = tfdsFeature("image_feature.Image", "image", object{"shape": shape("-1", "-1", "3"), "dtype": "uint8"})
		case name == "label" && len(m.Classes) > 0:
			features[name] = tfdsFeature("class_label_feature.ClassLabel", "classLabel", object{"numClasses": strconv.Itoa(len(m.Classes))})
		case (name == "key" || name == "label") && kind == "bytes":
			features[name] = tfdsFeature("text_feature.Text", "text", object{})
		case name == "objects/bbox":
			box := tfdsFeature("bounding_boxes.BBoxFeature", "boundingBox", object{"shape": shape("4"), "dtype": "float32"})
			features["objects"] = tfdsFeature("sequence_feature.Sequence", "sequence", object{"feature": tfdsDictionary(object{"bbox": box}), "length": "-1"})
		case !strings.Contains(name, "/"): // A slash would be nesting to TFDS.
			dtype := map[string]string{"bytes": "string", "float": "float32", "int64": "int64"}[kind]
			features[name] = tfdsFeature("tensor_feature.Tensor", "tensor", object{"shape": shape("-1"), "dtype": dtype, "encoding": "none"})
		}
	}
	return tfdsDictionary(features)
}

func tfdsFeature(class, field string, content object) object {
	return object{"pythonClassName": "tensorflow_datasets.core.features." + class, field: content}
}

func tfdsDictionary(features object) object {
	return tfdsFeature("features_dict.FeaturesDict", "featuresDict", object{"features": features})
}
