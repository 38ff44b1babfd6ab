package encode

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"

	"github.com/tfshard/tfshard/internal/jobs/errand"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/store"
)

// shuffling is the errand that shuffles and cuts one split, with 8 bytes of memory a sample. Its report is a
// list of 32-bit numbers: that of the shards, and then for each shard its length and the places of its samples.
type shuffling struct {
	Cutter  cutter
	Count   int
	Samples errand.Parcel // A number for each, with its place in the upper half and its recordSize in the lower.
}

const placeSize = 4

// cutOnCluster is cutSplits on other machines. It keeps the shards' places in a temporary file.
func (p *plan) cutOnCluster(ctx context.Context, names []string, counts map[string]int) (err error) {
	to := p.target
	var all []errand.Errand
	for _, name := range names {
		samples, err := to.depot().Wrap(ctx, to.Store, func(out io.Writer) error {
			return errand.WriteNumbers(out, func(yield func(uint64) bool) {
				for place, item := range p.items.All() {
					if item.Split == name && !yield(uint64(place)<<32|uint64(recordSize(item))) {
						return
					}
				}
			})
		})
		if err := cmp.Or(p.items.Err(), err); err != nil {
			return err
		}
		all = append(all, &shuffling{to.cutterFor(name), counts[name], samples})
	}
	if to.shuffled, err = spill.NewScratch(); err != nil {
		return err
	}
	offset := int64(0)
	err = to.errandRunner()(ctx, all, func(report io.Reader) error {
		var count, length uint32
		err := binary.Read(report, binary.LittleEndian, &count)
		var shards []plannedShard
		for ; count > 0 && err == nil; count-- {
			if err = binary.Read(report, binary.LittleEndian, &length); err == nil {
				size := int64(length) * placeSize
				shards, offset = append(shards, plannedShard{onDisk: io.NewSectionReader(to.shuffled, offset, size)}), offset+size
				_, err = io.CopyN(to.shuffled, report, size)
			}
		}
		if err != nil {
			return err
		}
		return p.addSplit(names[len(p.splits)], shards)
	})
	return cmp.Or(err, to.shuffled.Flush())
}

// Run implements errand.Errand.
func (s *shuffling) Run(ctx context.Context, files store.Store, report io.Writer) error {
	samples, total := make([]uint64, 0, s.Count), int64(0)
	err := s.Samples.Read(ctx, files, func(in io.Reader) (err error) {
		samples, err = errand.AppendNumbers(samples, in)
		return err
	})
	if err != nil {
		return err
	}
	sizeOf := func(sample uint64) int64 { return int64(sample & math.MaxUint32) }
	for _, sample := range samples {
		total += sizeOf(sample)
	}
	runs := shuffleAndCut(s.Cutter, samples, total, sizeOf)
	encoded := binary.LittleEndian.AppendUint32(nil, uint32(len(runs)))
	for _, run := range runs {
		encoded = binary.LittleEndian.AppendUint32(encoded, uint32(len(run)))
		for _, sample := range run {
			encoded = binary.LittleEndian.AppendUint32(encoded, uint32(sample>>32))
		}
		if _, err := report.Write(encoded); err != nil {
			return err
		}
		encoded = encoded[:0]
	}
	return nil
}
