package check

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/problem"
)

// The parts of a sample that must not repeat.
const (
	byKey   = iota // Within a split.
	byImage        // In another split, or under another label.
	byGroup        // In another split.
	parts
)

// fingerprint has a hash of each part, or zero where the sample lacks it.
type fingerprint [parts]xxh3.Uint128

// extend mixes data into a hash.
func extend(hash xxh3.Uint128, data []byte) xxh3.Uint128 {
	more := xxh3.Hash128(data)
	return xxh3.Uint128{Hi: mix.Pair(hash.Hi, more.Hi), Lo: mix.Pair(hash.Lo, more.Lo)}
}

// sighting is what the first pass keeps of a sample: half of each hash.
type sighting struct {
	Hashes       [parts]uint64
	Split, Label uint32
}

// repeats finds the hashes that clash in the first pass.
type repeats struct {
	tables [parts]clashTable
	count  uint32
}

func (r *repeats) add(sightings []sighting) {
	for _, seen := range sightings {
		r.count++
		tags := [parts]uint32{byKey: r.count, byImage: uint32(mix.Pair(uint64(seen.Split), uint64(seen.Label))), byGroup: seen.Split}
		for part, hash := range seen.Hashes {
			if hash != 0 {
				r.tables[part].add(hash, tags[part])
			}
		}
	}
}

// clashes are the half hashes whose samples the second pass looks for.
type clashes [parts]map[uint64]bool

// clashes returns up to limit of each part, and frees the tables.
func (r *repeats) clashes(limit int) *clashes {
	found := new(clashes)
	for part := range found {
		found[part] = r.tables[part].clashes(limit)
	}
	*r = repeats{}
	return found
}

func (c *clashes) any() bool { return len(c[byKey])+len(c[byImage])+len(c[byGroup]) > 0 }

func (c *clashes) cover(hashes fingerprint) bool {
	return c[byKey][hashes[byKey].Lo] || c[byImage][hashes[byImage].Lo] || c[byGroup][hashes[byGroup].Lo]
}

// suspect is a sample with a clashing hash, as the second pass describes it.
type suspect struct {
	Hashes              fingerprint
	Place               *problem.Error
	Split, Label, Group string
}

func (s *suspect) String() string {
	where := fmt.Sprintf("record %d", s.Place.Record)
	if s.Place.Record == problem.Unknown {
		where = fmt.Sprintf("the record at byte %d", s.Place.Offset)
	}
	if where += " of " + address.Base(s.Place.File); s.Place.Key != "" {
		where += fmt.Sprintf(" (%s)", s.Place.Key)
	}
	return where
}

// firstSuspects has the first sample with each whole hash.
type firstSuspects map[partHash]*suspect

type partHash struct {
	part  int
	hash  xxh3.Uint128
	split string // Set to count within one split only.
}

// earlier returns the first sample with a hash, or nil if this one is the first.
func (f firstSuspects) earlier(hash partHash, this *suspect) *suspect {
	first := f[hash]
	if first == nil {
		f[hash] = this
	}
	return first
}

// faults compares suspects with the earlier ones.
func (f firstSuspects) faults(wanted *clashes, suspects []*suspect) (faults problem.List) {
	for _, this := range suspects {
		for part, hash := range this.Hashes {
			if !wanted[part][hash.Lo] {
				continue
			}
			if cause := f.conflict(partHash{part: part, hash: hash}, this); cause != nil {
				fault := *this.Place
				fault.Err = cause
				faults = append(faults, &fault)
			}
		}
	}
	return faults
}

func (f firstSuspects) conflict(hash partHash, this *suspect) error {
	switch first := f.earlier(hash, this); {
	case first == nil:
	case hash.part == byKey:
		return fmt.Errorf("its key is repeated: it is also that of %s", first)
	case hash.part == byImage && first.Split != this.Split:
		return fmt.Errorf("its image is in two splits: here in %s, and in %s as %s", this.Split, first.Split, first)
	case hash.part == byImage && first.Label != this.Label:
		return fmt.Errorf("its image is under two labels: here with %s, and with %s as %s", this.Label, first.Label, first)
	case first.Split != this.Split:
		hash.split = this.Split
		if f.earlier(hash, this) == nil { // Once for each split is enough.
			return fmt.Errorf("its group %s is in two splits: here in %s, and in %s with %s", this.Group, this.Split, first.Split, first)
		}
	}
	return nil
}
