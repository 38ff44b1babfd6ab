package encode

import (
	"errors"

	"github.com/zeebo/xxh3"
)

var errRepeatedKey = errors.New("another sample of its split has this key")

var recentKeySlots uint64 = 1 << 20

// recentKeys lets Add find most repeated keys, in fixed memory. Commit finds the rest.
// Half of a key's hash chooses a slot, and the other half is kept there.
type recentKeys []uint64

func (r recentKeys) has(key xxh3.Uint128) bool { return r[key.Hi%uint64(len(r))] == key.Lo }

func (r recentKeys) add(key xxh3.Uint128) { r[key.Hi%uint64(len(r))] = key.Lo }
