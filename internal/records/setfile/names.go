// Package setfile is what the readers and the writers of a data set agree on:
// the names of its files, and the text of its indexes. docs/format.md specifies both.
package setfile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// The names in a set's folder, beside its shards.
const (
	Manifest    = "tfshard.json"
	IndexFolder = "index"

	// These exist only while a set is being written.
	Stage   = ".tfshard-stage"
	Lock    = ".tfshard-lock"
	Pending = "tfshard.pending" // Not hidden, so that a copy of the folder includes it.

	// In these, TensorFlow Datasets describes a folder of shards.
	TFDSInfo     = "dataset_info.json"
	TFDSFeatures = "features.json"
	TFDSLabels   = "label.labels.txt"
)

const (
	// Version is the version of the format.
	Version = 1
	// MaxShards is the longest series of shards that is read or written.
	MaxShards = 1_000_000
	// DefaultShardSize bounds the bytes of a shard where the writer is given no other limit.
	DefaultShardSize = 256e6
)

// ShardName returns the file name of a split's shard number i, from 0, of count.
func ShardName(split string, i, count int) string {
	return fmt.Sprintf("%s-%05d-of-%05d.tfrecord", split, i, count)
}

// ShardSuffix matches the extension of a record file, and any compression's after it.
var ShardSuffix = regexp.MustCompile(`(?i)\.(tfrecords?|tfrecs?|tfr|records?)([._](gz|gzip|z|zz|zlib|snappy))?$`)

// otherShard matches train-00002-of-00008, with or without a compression's extension, and train.tfrecord-00003.
var otherShard = regexp.MustCompile(`(?i)\d-of-0*([1-9]\d{0,5}|1000000)(\.(gz|gzip|z|zz|zlib|snappy))?$|\.(tfrecords?|records?)[-_.]\d+$`)

// IsShard reports whether a file in a folder is named like a shard.
func IsShard(name string) bool {
	return !strings.HasPrefix(name, ".") && (ShardSuffix.MatchString(name) || otherShard.MatchString(name))
}

// IsPlain reports whether a name stays inside its folder, on every system.
func IsPlain(name string) bool {
	return filepath.IsLocal(name) && name != "." && !strings.ContainsAny(name, `/\`)
}
