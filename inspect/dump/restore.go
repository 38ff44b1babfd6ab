package dump

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
)

// Restore publishes lines of the full form as a set in folder, with the same features, splits,
// order and ids. It checks samples as packing does. Messages call the text by name.
//
// Another writer's records are checked only if the first holds an image file. Lines with no manifest give
// the class names that they have, and their labels' characters in sorted order.
func Restore(ctx context.Context, name string, text io.Reader, folder string, options reshard.Options) (*shard.Manifest, error) {
	// Package json would silently replace bytes that are not UTF-8.
	lines := json.NewDecoder(transform.NewReader(text, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)))
	lines.DisallowUnknownFields()
	r := &restorer{Options: options, lines: lines}
	r.set = newSet{stamps: map[stamp]bool{"": true}, names: map[int64]string{}, characters: map[rune]bool{}}
	met := newRepeats(options.AllowOverlap)
	defer met.close()
	sightings := sync.OnceValue(func() *overlap.Sightings { return new(overlap.Sightings) }) // Only pictures need its 8 MB.
	seen := func(hash uint64) bool { return sightings().See(hash) }
	return reshard.Collect(ctx, folder, options, func(manifest *shard.Manifest, add func(string, []byte) error) (err error) {
		checkers := make([]checker, pool.Workers(options.Workers))
		err = pool.Ordered[*restored]{
			Workers: len(checkers),
			Produce: r.produce,
			Work:    func(_ context.Context, worker int, next *restored) { checkers[worker].check(next, seen) },
			Consume: func(next *restored) error {
				if next.err != nil {
					return &problem.Error{File: name, Record: next.number, Offset: problem.Unknown, Key: next.key, Err: next.err}
				} else if next.keyed {
					met.add(next)
				}
				return add(next.split, next.payload)
			},
		}.Run(ctx)
		if err != nil {
			return err
		} else if err := met.check(); err != nil {
			return problem.InFile(name, err)
		} else if manifest.Description, err = r.set.describe(); err != nil {
			return problem.InFile(name, err)
		}
		return nil
	})
}

type restorer struct {
	reshard.Options
	lines *json.Decoder
	set   newSet
}

// restored is a record on its way from a line to a shard.
type restored struct {
	number            int64
	split, key, group string
	payload           []byte
	picture           overlap.Picture
	mapping           *schema.Mapping // Nil where the records are no samples.
	keyed             bool            // tfshard named it, so its key is distinct. Other writers' file names may repeat.
	err               error
}

// produce submits each line's record, and stops after one that has an error.
func (r *restorer) produce(ctx context.Context, submit func(*restored) error) error {
	for n := int64(0); ; n++ {
		var l line
		next := &restored{number: n}
		err := r.lines.Decode(&l)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			next.payload, err = l.encode()
		}
		switch next.split = cmp.Or(r.Name, strings.TrimSpace(l.Split), splits.Default); {
		case err != nil:
			next.err = explain(err)
		case int64(len(next.payload)) > cmp.Or(r.From.MaxRecordSize, frame.DefaultMaxSize):
			next.err = frame.ErrTooLarge
		default:
			next.mapping, next.err = r.set.add(ctx, &l, next.payload, r.From)
			next.keyed = r.set.ours
		}
		failed := next.err != nil
		if err := submit(next); err != nil || failed {
			return err
		}
	}
}

// checker is one worker's memory.
type checker struct {
	sample.Checker
	view   proto.View
	sample sample.Sample
}

func (c *checker) check(next *restored, seen func(hash uint64) bool) {
	if next.err != nil || next.mapping == nil {
		return
	}
	c.sample.Key = nil
	if next.err = c.view.Parse(next.payload); next.err == nil {
		next.err = next.mapping.Read(&c.view, &c.sample)
	}
	if next.key = string(c.sample.Key); next.err == nil {
		next.group, next.err = next.mapping.Spec.GroupOf(&c.sample), c.Check(next.mapping.Spec, &c.sample)
	}
	if next.err == nil {
		next.picture, _ = overlap.Hasher{Spec: next.mapping.Spec}.Picture(&c.sample, &c.sample, seen)
	}
}
