package decode

import (
	"context"
	"fmt"
	"math"
	"sort"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// Ingredient is one data set of a mix: either shards, or a split of a source as [NewSourceLoader] takes it.
type Ingredient struct {
	Set     *shard.Set
	Listing *source.Listing
	Split   string // Of the listing.
	// Share is the part of each epoch that the set fills. Only its ratio to the other shares counts.
	Share float64
}

// NewMixLoader returns a Loader that draws from several data sets in given shares. An epoch has as many
// samples as all sets together. Classes and characters are joined by name: those of the first set keep their ids,
// and new ones follow. Sets that cannot be joined are refused, and a column that only some have is left out.
func NewMixLoader(ctx context.Context, ingredients []Ingredient, options Options) (_ *Loader, err error) {
	in := &mixedInput{starting: []int64{0}}
	data := dataset{input: in}
	for i, ingredient := range ingredients {
		set := mixedSet{name: fmt.Sprint("set ", i+1), share: ingredient.Share, firstShard: len(in.starting) - 1}
		switch {
		case !(set.share > 0 && set.share <= math.MaxFloat32) || (ingredient.Set == nil) == (ingredient.Listing == nil):
			return nil, problem.Optionf("%s of the mix needs a share above 0, and either shards or a listing", set.name)
		case ingredient.Listing != nil:
			set.name = address.Public(ingredient.Listing.Path())
			set.dataset, err = sourceData(ingredient.Listing, ingredient.Split, &options)
		case len(ingredient.Set.Shards) > 0:
			set.name = address.Public(address.Dir(ingredient.Set.Shards[0].Path))
			set.dataset, err = shardData(ctx, ingredient.Set, &options)
		default:
			err = errNoRecords
		}
		if err == nil {
			err = in.add(ctx, set)
		}
		if err != nil {
			return nil, err
		}
		data.remoteBytes += set.remoteBytes
		if packedWith := set.description.Transform; packedWith != "" {
			data.description.Transform += packedWith + ","
		}
	}
	if len(in.sets) == 0 {
		return nil, problem.Optionf("a mix needs at least one data set")
	}
	if data.spec, err = joinSpecs(in.sets, options.FeaturesOnly); err != nil {
		return nil, problem.Optionf("the sets cannot be mixed: %w", err)
	}
	data.mixed = in.sets
	return newLoader(ctx, data, options)
}

// mixedSet is one data set of a mix.
type mixedSet struct {
	dataset
	name                 string
	share                float64
	firstShard, endShard int // Among those of all sets.

	origins []origin           // One for each field of the mix.
	newIDs  map[string][]int64 // The mix's class id for each of the set's, by field, where they differ.
}

// mixedInput lays the shards of several inputs end to end.
type mixedInput struct {
	sets     []mixedSet
	starting []int64
	hash     uint64
}

func (in *mixedInput) add(ctx context.Context, set mixedSet) error {
	starts, err := set.input.starts(ctx)
	if err != nil {
		return err
	}
	before := in.starting[set.firstShard]
	for _, start := range starts[1:] {
		in.starting = append(in.starting, before+start)
	}
	set.endShard = len(in.starting) - 1
	hash, err := set.input.fingerprint(ctx)
	in.sets, in.hash = append(in.sets, set), mix.Pair(in.hash, hash)
	return err
}

func (in *mixedInput) starts(context.Context) ([]int64, error) { return in.starting, nil }

func (in *mixedInput) fingerprint(context.Context) (uint64, error) { return in.hash, nil }

func (in *mixedInput) setOf(shard int) int {
	return sort.Search(len(in.sets), func(i int) bool { return in.sets[i].endShard > shard })
}

func (in *mixedInput) shardAt(i int) *shard.Shard {
	set := &in.sets[in.setOf(i)]
	return set.input.shardAt(i - set.firstShard)
}

// within calls use with the number of an item's set. Meanwhile the item has the shard number by which that set knows it.
func (in *mixedInput) within(it *item, use func(set int)) {
	set := in.setOf(int(it.shard))
	it.shard -= int32(in.sets[set].firstShard)
	use(set)
	it.shard += int32(in.sets[set].firstShard)
}

func (in *mixedInput) appendName(dst []byte, it *item) []byte {
	in.within(it, func(set int) { dst = in.sets[set].input.appendName(dst, it) })
	return dst
}

func (in *mixedInput) problem(it *item, cause error) (found *problem.Error) {
	in.within(it, func(set int) { found = in.sets[set].input.problem(it, cause) })
	return found
}

func (in *mixedInput) newReader() reader {
	r := &mixedReader{mixedInput: in}
	for i := range in.sets {
		r.readers = append(r.readers, in.sets[i].input.newReader())
	}
	return r
}

// mixedReader gives each set's samples with the fields and the class ids of the mix.
type mixedReader struct {
	*mixedInput
	readers []reader
	sample  sample.Sample
	objects []sample.Objects // By field: those of the sample, with only the columns of the mix.
}

func (r *mixedReader) fetch(ctx context.Context, it *item) (err error) {
	r.within(it, func(set int) {
		// A source's sample is made here, and a record's anew each time that it is parsed.
		if err = r.readers[set].fetch(ctx, it); err == nil && it.Damage == nil && r.sets[set].shards == nil {
			it.Damage = r.sets[set].renumber(it.sample, it.labelOnly)
		}
	})
	return err
}

func (r *mixedReader) parse(it *item) (whole *sample.Sample, example *proto.View, err error) {
	var set *mixedSet
	r.within(it, func(i int) {
		set = &r.sets[i]
		whole, example, err = r.readers[i].parse(it)
	})
	if err != nil || len(whole.Values) == 0 {
		return whole, example, err
	}
	if set.shards != nil && len(set.newIDs) > 0 {
		err = set.renumber(whole, false)
	}
	r.sample.Key, r.sample.Values = whole.Key, r.sample.Values[:0]
	r.objects = resize(r.objects, len(set.origins))
	for i, from := range set.origins {
		value := whole.Values[from.field]
		if own, ok := value.(*sample.Objects); ok && from.picksColumns {
			columns := r.objects[i].Columns[:0]
			for _, j := range from.columns {
				columns = append(columns, own.Columns[j])
			}
			r.objects[i] = *own
			r.objects[i].Columns, value = columns, &r.objects[i]
		}
		r.sample.Values = append(r.sample.Values, value)
	}
	return &r.sample, example, err
}

func (r *mixedReader) release(it *item) { r.within(it, func(set int) { r.readers[set].release(it) }) }

func (r *mixedReader) close() {
	for _, reader := range r.readers {
		reader.close()
	}
}
