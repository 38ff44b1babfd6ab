package cli

import (
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/shard"
)

// describeWritten reports a set that was made from records, and not from samples.
func describeWritten(out *output, folder string, manifest *shard.Manifest) {
	var records int64
	for _, split := range manifest.Splits {
		records += split.Records()
	}
	out.fields["records"] = records
	out.say("Wrote %s to %s", human.Count(records, "record"), folder)
	describeManifest(out, manifest)
}

// describeManifest gives the splits, classes and charset of a set that was just written.
func describeManifest(out *output, manifest *shard.Manifest) {
	splits, shards := map[string]int64{}, 0
	for _, split := range manifest.Splits {
		var size int64
		for _, entry := range split.Shards {
			size += entry.Bytes
		}
		splits[split.Name], shards = split.Records(), shards+len(split.Shards)
		out.say("  %s: %s in %s, %s", split.Name, human.Count(split.Records(), "record"), human.Count(len(split.Shards), "shard"), human.Size(size))
	}
	out.fields["splits"], out.fields["shards"] = splits, shards
	if len(manifest.Classes) > 0 {
		out.fields["classes"] = manifest.Classes
		out.say("  classes: %s", human.List(manifest.Classes))
	}
	for _, feature := range slices.Sorted(maps.Keys(manifest.FeatureClasses)) {
		out.fields["feature_classes"] = manifest.FeatureClasses
		names := slices.DeleteFunc(slices.Clone(manifest.FeatureClasses[feature]), func(name string) bool { return name == "" }) // Unused ids.
		out.say("  classes in %s: %s", feature, human.List(names))
	}
	if len(manifest.Charset) > 0 {
		out.fields["charset"] = manifest.Charset
		out.say("  charset: %s", human.Count(len(manifest.Charset), "character"))
	}
}
