package shard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/store"
)

const (
	tfdsTemplate = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
	// maxUnnamedClasses bounds the names that are made up where a file gives only a count.
	maxUnnamedClasses = 1 << 20
	// maxNameLength is more than any store allows. It stops a template from growing without bound.
	maxNameLength = 1024
)

// tfdsInfo is the part of dataset_info.json that says which shards there are.
type tfdsInfo struct {
	Name       string
	FileFormat string
	Splits     []struct {
		Name             string
		ShardLengths     []json.Number
		FilepathTemplate string
	}
}

// parseTFDS returns nil for JSON that describes no folder of TFRecord files:
// other libraries use the same file name, and TFDS has other formats and layouts.
func parseTFDS(text []byte) (*Manifest, error) {
	var info tfdsInfo
	err := json.Unmarshal(text, &info)
	if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); otherShape {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", setfile.ErrManifestDamaged, err)
	}
	if info.FileFormat != "" && info.FileFormat != "tfrecord" {
		return nil, nil
	}
	manifest := &Manifest{Version: setfile.Version, Description: schema.Description{TFDS: true}}
	for _, listed := range info.Splits {
		split := Split{Name: listed.Name}
		for i, length := range listed.ShardLengths {
			entry := Entry{Name: tfdsShardName(listed.FilepathTemplate, info.Name, listed.Name, i, len(listed.ShardLengths))}
			if entry.Records, err = length.Int64(); err != nil {
				return nil, fmt.Errorf("%w: %q is no number of records", setfile.ErrManifestDamaged, length)
			}
			if len(entry.Name) > maxNameLength {
				return nil, fmt.Errorf("%w: it gives a shard a name of more than %d bytes", setfile.ErrManifestDamaged, maxNameLength)
			}
			if filepath.IsLocal(entry.Name) && strings.Contains(entry.Name, "/") {
				return nil, nil
			}
			split.Shards = append(split.Shards, entry)
		}
		manifest.Splits = append(manifest.Splits, split)
	}
	if err := manifest.Validate(); err != nil || len(manifest.byName) == 0 {
		return nil, err
	}
	return manifest, nil
}

// tfdsShardName fills in a template. It stops early if the name gets too long.
func tfdsShardName(template, dataset, split string, i, count int) string {
	if template == "" {
		template = tfdsTemplate
	}
	total := fmt.Sprintf("%05d", count)
	number := fmt.Sprintf("%0*d", len(total), i)
	for _, field := range [][2]string{
		{"{SHARD_X_OF_Y}", number + "-of-" + total}, {"{SHARD_INDEX}", number}, {"{NUM_SHARDS}", total},
		{"{FILEFORMAT}", "tfrecord"}, {"{SPLIT}", split}, {"{DATASET}", dataset},
	} {
		if len(template) <= maxNameLength {
			template = strings.ReplaceAll(template, field[0], field[1])
		}
	}
	return template
}

// readTFDSClasses reads the class names of the boxes and of the label. Where TFDS has only a count, the ids serve as names.
func (m *Manifest) readTFDSClasses(ctx context.Context, files store.Store, folder string) (err error) {
	if names, err := readTFDSNames(ctx, files, address.Join(folder, "objects-"+setfile.TFDSLabels)); err == nil {
		m.FeatureClasses = map[string][]string{"objects/label": names}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if m.Classes, err = readTFDSNames(ctx, files, address.Join(folder, setfile.TFDSLabels)); errors.Is(err, fs.ErrNotExist) {
		m.Classes, err = readTFDSClassIDs(ctx, files, address.Join(folder, setfile.TFDSFeatures))
	}
	return err
}

func readTFDSNames(ctx context.Context, files store.Store, path string) (classes []string, err error) {
	text, err := setfile.ReadText(ctx, files, path)
	for line := range strings.Lines(string(text)) {
		if name := strings.TrimSpace(line); name != "" {
			classes = append(classes, name)
		}
	}
	return classes, err
}

func readTFDSClassIDs(ctx context.Context, files store.Store, path string) (ids []string, err error) {
	text, err := setfile.ReadText(ctx, files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var described struct {
		FeaturesDict struct {
			Features map[string]struct {
				ClassLabel struct{ NumClasses json.Number }
			}
		}
	}
	if err := json.Unmarshal(text, &described); err != nil {
		return nil, problem.InFilef(path, "%w: %w", setfile.ErrManifestDamaged, err)
	}
	count, _ := described.FeaturesDict.Features["label"].ClassLabel.NumClasses.Int64() // 0 where the label is no class.
	if count > maxUnnamedClasses {
		return nil, nil
	}
	for id := range count {
		ids = append(ids, strconv.FormatInt(id, 10))
	}
	return ids, nil
}
