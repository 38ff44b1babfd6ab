package check

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/records/spill"
)

// sighting is what the first pass keeps of a sample: the low 64 bits of each hash in its fingerprint.
type sighting struct {
	Hashes       [parts]uint64
	Split, Label uint32
}

// clashes are those 64-bit hashes that samples share and should not. The second pass finds the samples, and compares all 128 bits.
type clashes [parts]map[uint64]bool

func (c *clashes) any() bool { return len(c[byKey])+len(c[byImage])+len(c[byGroup]) > 0 }

func (c *clashes) cover(hashes fingerprint) bool {
	return c[byKey][hashes[byKey].Lo] || c[byImage][hashes[byImage].Lo] || c[byGroup][hashes[byGroup].Lo]
}

// tagged is a hash with a tag, which differs between samples that must not share that hash.
type tagged struct {
	hash    uint64
	tag     uint32
	clashed bool
}

// clashFinder finds the hashes that come with more than one tag, by a sort that spills to disk.
type clashFinder struct {
	sorter spill.Sorter
	found  clashes
	limit  int // Of each part, only so many of the lowest hashes are kept.
	count  uint32
	err    error
	// recent keeps most repeats of a hash out of the sorter, which holds all that are equal in memory.
	recent  [parts][1 << 12]tagged
	payload [5]byte // The part and the tag.
}

func newClashFinder(memory int64, limit int) *clashFinder {
	return &clashFinder{sorter: spill.Sorter{Limit: memory}, found: clashes{{}, {}, {}}, limit: limit}
}

func (f *clashFinder) add(ctx context.Context, sightings []sighting) {
	for _, seen := range sightings {
		f.count++
		tags := [parts]uint32{byKey: f.count, byImage: uint32(mix.Pair(uint64(seen.Split), uint64(seen.Label))), byGroup: seen.Split}
		for part, hash := range seen.Hashes {
			last := &f.recent[part][hash%uint64(len(f.recent[part]))]
			if hash == 0 || f.err != nil || last.hash == hash && (last.clashed || last.tag == tags[part]) {
				continue
			}
			*last = tagged{hash, tags[part], last.hash == hash}
			f.err = f.sorter.Add(ctx, hash, binary.LittleEndian.AppendUint32(append(f.payload[:0], byte(part)), last.tag))
		}
	}
}

// include takes what another finder has found in the next higher range of hashes.
func (f *clashFinder) include(other *clashes) {
	for part, hashes := range other {
		for _, hash := range slices.Sorted(maps.Keys(hashes)) {
			f.note(part, hash)
		}
	}
}

func (f *clashFinder) note(part int, hash uint64) {
	if len(f.found[part]) < f.limit {
		f.found[part][hash] = true
	}
}

func (f *clashFinder) clashes(ctx context.Context) (*clashes, error) {
	if f.err != nil {
		return nil, f.err
	}
	var last [parts]tagged
	err := f.sorter.Drain(ctx, func(hash uint64, payload []byte) error {
		part, tag := payload[0], binary.LittleEndian.Uint32(payload[1:])
		if last[part].hash == hash && last[part].tag != tag {
			f.note(int(part), hash)
		}
		last[part] = tagged{hash: hash, tag: tag}
		return nil
	})
	return &f.found, cmp.Or(err, ctx.Err())
}
