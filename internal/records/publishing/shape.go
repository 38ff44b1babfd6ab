package publishing

import (
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
)

// CheckShape refuses a number of shards, or a size for each, that cannot be written. Zero leaves either unset.
func CheckShape(shards int, shardSize int64) error {
	switch {
	case shards != 0 && shardSize != 0:
		return problem.Optionf("give the number of shards or their size, not both")
	case shards < 0 || shards > setfile.MaxShards:
		return problem.Optionf("the number of shards is %d, and must be from 1 to %d", shards, setfile.MaxShards)
	case shardSize < 0:
		return problem.Optionf("a shard's size cannot be negative")
	default:
		return nil
	}
}
