package decode

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/order"
	"github.com/tfshard/tfshard/sample"
)

// bucketed returns a stage that regroups each run of Options.Bucket jobs by the items' aspects.
// It leaves out the batches of the first run that were delivered before the place from.
func bucketed(jobs stage, options *Options, from place, spare *spareJobs) stage {
	return func(ctx context.Context, emit func(*job) error) error {
		var b bucket
		delivered := from.bucketed
		return jobs(ctx, func(j *job) error {
			endsEpoch := len(j.items) == 0
			if !endsEpoch {
				if b.jobs = append(b.jobs, j); len(b.jobs) < options.Bucket {
					return nil
				}
			}
			b.regroup(options)
			for i, regrouped := range b.jobs {
				if i < delivered {
					spare.Put(regrouped)
				} else if err := emit(regrouped); err != nil {
					return err
				}
			}
			b.jobs, delivered = b.jobs[:0], 0
			if endsEpoch {
				return emit(j)
			}
			return nil
		})
	}
}

// bucket is a run of jobs.
type bucket struct {
	jobs   []*job
	sorted []item
}

// regroup deals the items out again, so that each job gets ones of like shape.
// Jobs keep their sizes, and which gets the widest is random.
func (b *bucket) regroup(options *Options) {
	if len(b.jobs) < 2 {
		return
	}
	start := b.jobs[0].start
	b.sorted = b.sorted[:0]
	for i, j := range b.jobs {
		b.sorted = append(b.sorted, j.items...)
		if i < len(b.jobs)-1 {
			j.next = place{epoch: start.epoch, position: start.position, bucketed: i + 1}
		}
	}
	slices.SortStableFunc(b.sorted, func(a, b item) int { return cmp.Compare(a.aspect, b.aspect) })

	turns := order.Permutation{N: int64(len(b.jobs)), Seed: mix.Pair(options.seedFor(start.epoch, bucketSeed), uint64(start.position))}
	rest := b.sorted
	for turn := range turns.N {
		rest = rest[copy(b.jobs[turns.At(turn)].items, rest):]
	}
}

// measured returns a stage that sets each item's aspect from its image's header.
// A bad sample gets 0, and fails when it is decoded.
func measured(jobs stage, in input, workers int) stage {
	const partSize, largeFile = 16, 64 << 10
	return visitItems(jobs, in, workers, partSize, func(ctx context.Context, r reader, it *item) error {
		fetchedHere := !it.loaded
		if fetchedHere {
			if err := r.fetch(ctx, it); err != nil {
				return err
			}
		}
		it.aspect = 0
		s, _, err := r.parse(it)
		if err != nil {
			return nil
		}
		picture := sample.First[*sample.Image](s)
		if size, err := picture.Size(); err == nil {
			it.aspect = float64(size.X) / float64(max(size.Y, 1))
			if fetchedHere && len(picture.Files) > 0 && len(picture.Files[0]) > largeFile {
				r.release(it) // Fetching it again is cheaper than holding a bucket of them.
			}
		}
		return nil
	})
}
