package check

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
)

// sighting is a record in hashes. Those of a key or image that it lacks are zero.
type sighting struct {
	key, image xxh3.Uint128
	setting    uint32   // Its split and label.
	details    *details // Only in the second pass.
}

type details struct {
	place        *problem.Error
	split, label string
}

func (e *examiner) sight() (seen sighting) {
	g := e.groups[e.chunk.shard]
	if len(e.sample.Key) > 0 {
		seen.key = extend(xxh3.Uint128{Lo: g.seed}, e.sample.Key)
	}
	for _, image := range e.sample.Images {
		seen.image = extend(xxh3.Uint128{Hi: seen.image.Hi, Lo: seen.image.Lo ^ g.setSeed}, image)
	}
	label := uint64(e.sample.Class)
	if e.sample.LabelKind == schema.Text {
		label = xxh3.Hash(e.sample.Text)
	}
	seen.setting = uint32(mix.Pair(g.seed, label))
	return seen
}

func extend(hash xxh3.Uint128, data []byte) xxh3.Uint128 {
	more := xxh3.Hash128(data)
	return xxh3.Uint128{Hi: mix.Pair(hash.Hi, more.Hi), Lo: mix.Pair(hash.Lo, more.Lo)}
}

// repeats finds keys that come twice in a split, and images that come in two splits
// or under two labels. The first pass fills tables with half of each hash. The
// second follows only the hashes that clash there, and compares them in full.
type repeats struct {
	keys, images               clashTable
	suspectKeys, suspectImages map[uint64]bool
	firstKeys, firstImages     map[xxh3.Uint128]*details
	count                      uint32
}

func (r *repeats) add(sightings []sighting) {
	for _, seen := range sightings {
		if r.count++; seen.key != (xxh3.Uint128{}) {
			r.keys.add(seen.key.Lo, r.count)
		}
		if seen.image != (xxh3.Uint128{}) {
			r.images.add(seen.image.Lo, seen.setting)
		}
	}
}

// settle ends the first pass, and reports whether a second is needed. It follows up to limit hashes of each sort.
func (r *repeats) settle(limit int) bool {
	*r = repeats{
		suspectKeys: r.keys.clashes(limit), suspectImages: r.images.clashes(limit),
		firstKeys: map[xxh3.Uint128]*details{}, firstImages: map[xxh3.Uint128]*details{},
	}
	return len(r.suspectKeys)+len(r.suspectImages) > 0
}

func (r *repeats) suspects(seen sighting) bool {
	return r.suspectKeys[seen.key.Lo] || r.suspectImages[seen.image.Lo]
}

func (r *repeats) faults(sightings []sighting) (faults problem.List) {
	for _, seen := range sightings {
		blame := func(format string, args ...any) {
			fault := *seen.details.place
			fault.Err = fmt.Errorf(format, args...)
			faults = append(faults, &fault)
		}
		if first := earlier(r.firstKeys, r.suspectKeys, seen.key, seen.details); first != nil {
			blame("its key is repeated: it is also that of %s", first)
		}
		switch first := earlier(r.firstImages, r.suspectImages, seen.image, seen.details); {
		case first == nil:
		case first.split != seen.details.split:
			blame("its image is in two splits: here in %s, and in %s as %s", seen.details.split, first.split, first)
		case first.label != seen.details.label:
			blame("its image is under two labels: here with %s, and with %s as %s", seen.details.label, first.label, first)
		}
	}
	return faults
}

// earlier returns the first record with a suspect hash, unless that is this one.
func earlier(firsts map[xxh3.Uint128]*details, suspects map[uint64]bool, hash xxh3.Uint128, this *details) *details {
	first := firsts[hash]
	if first == nil && suspects[hash.Lo] {
		firsts[hash] = this
	}
	return first
}

func (d *details) String() string {
	where := fmt.Sprintf("record %d", d.place.Record)
	if d.place.Record == problem.Unknown {
		where = fmt.Sprintf("the record at byte %d", d.place.Offset)
	}
	if where += " of " + address.Base(d.place.File); d.place.Key != "" {
		where += fmt.Sprintf(" (%s)", d.place.Key)
	}
	return where
}
