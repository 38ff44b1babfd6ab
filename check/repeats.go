package check

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/files/address"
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

// suspect is a sample with a clashing hash, as the second pass describes it.
type suspect struct {
	Hashes              fingerprint
	Place               *problem.Error
	Split, Label, Group string
	Blank               bool // Its image has one colour, so splits may share it.
}

func (s *suspect) String() string { return placeOf(s.Place) }

// placeOf names a record within a sentence.
func placeOf(place *problem.Error) string {
	where := fmt.Sprintf("record %d", place.Record)
	if place.Record == problem.Unknown {
		where = fmt.Sprintf("the record at byte %d", place.Offset)
	}
	if where += " of " + address.Base(place.File); place.Key != "" {
		where += fmt.Sprintf(" (%s)", place.Key)
	}
	return where
}

// leakError is the fault of a sample whose image or group is in another split too.
type leakError struct {
	error
	part int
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
	case hash.part == byImage && first.Split != this.Split && !this.Blank:
		return leakError{fmt.Errorf("its image is in two splits: here in %s, and in %s as %s", this.Split, first.Split, first), byImage}
	case hash.part == byImage && first.Label != this.Label:
		return fmt.Errorf("its image is under two labels: here with %s, and with %s as %s", this.Label, first.Label, first)
	case hash.part == byGroup && first.Split != this.Split:
		hash.split = this.Split
		if f.earlier(hash, this) == nil { // Once for each split is enough.
			return leakError{fmt.Errorf("its group %s is in two splits: here in %s, and in %s with %s", this.Group, this.Split, first.Split, first), byGroup}
		}
	}
	return nil
}
