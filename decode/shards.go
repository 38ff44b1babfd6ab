package decode

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/internal/frame"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// NewLoader returns a Loader of shards. It reads their first record, and refuses
// at once what could not run to the end of an epoch on every rank.
func NewLoader(ctx context.Context, set *shard.Set, options Options) (*Loader, error) {
	data, err := shardData(ctx, set, &options)
	if err != nil {
		return nil, err
	}
	return newLoader(ctx, data, options)
}

func shardData(ctx context.Context, set *shard.Set, options *Options) (dataset, error) {
	in := &shardInput{set: set, keyFeature: cmp.Or(options.Schema.Key, "key")}
	for _, s := range set.Shards {
		in.audits = append(in.audits, newAudit(s))
		in.names = append(in.names, address.Base(s.Path)+":")
		in.bytes += s.Size
		if address.IsURL(s.Path) {
			in.remoteBytes += s.Size
		}
	}
	description := new(schema.Description)
	if set.Manifest != nil {
		description = &set.Manifest.Description
	}
	data := dataset{input: in, spec: description.Spec(), remoteBytes: in.remoteBytes, shards: in, description: *description}
	data.uncounted = slices.ContainsFunc(set.Shards, func(s *shard.Shard) bool { return s.Entry == nil })
	if !options.FeaturesOnly {
		if err := in.findMapping(ctx, description, options); err != nil {
			return data, err
		}
		data.spec = in.mapping.Spec
	}
	if options.Shuffle == ShuffleGlobal {
		return data, in.checkSeekable(ctx)
	}
	return data, nil
}

// shardInput gives the records of a set of shards as samples.
type shardInput struct {
	set                *shard.Set
	names              []string // For each shard, how the key of a record that has none begins.
	audits             []*audit // By shard.
	bytes, remoteBytes int64
	mapping            *schema.Mapping // Nil where only features are read. A sample then has only its key.
	keyFeature         string
	fetcher            fetch.Fetcher
}

// findMapping learns the fields from the first record or, where bad ones are skipped, from the first that is sound.
func (in *shardInput) findMapping(ctx context.Context, description *schema.Description, options *Options) error {
	tries, fault, stop := 1, errNoRecords, errors.New("the search is over")
	if options.SkipBad {
		tries = 1000
	}
	for i, s := range in.set.Shards {
		err := fetch.Span{Shard: s, To: shard.End, Tolerant: true}.Walk(ctx, func(r fetch.Record) error {
			it := &item{shard: int32(i), Record: r}
			if fault = in.tryMapping(it, description, options.Schema); fault != nil {
				fault = in.problem(it, fault)
			}
			if tries--; fault == nil || tries == 0 {
				return stop
			}
			return nil
		})
		if errors.Is(err, stop) {
			break
		} else if err != nil {
			return err
		}
	}
	return fault
}

func (in *shardInput) tryMapping(it *item, description *schema.Description, options schema.Options) (err error) {
	var example proto.View
	var first sample.Sample
	if err = cmp.Or(it.Damage, example.Parse(it.Payload)); err != nil {
		return err
	}
	if in.mapping, err = options.Open(description, &example); err != nil {
		return err
	}
	if err = in.mapping.NeedImage(); err != nil {
		return problem.Errorf("%w, or read other columns with {Options.Features}", err)
	}
	if err = in.mapping.Read(&example, &first); err != nil {
		return err
	}
	if picture := sample.First[*sample.Image](&first); in.set.Manifest == nil && len(picture.Files) == 1 && codec.Sniff(picture.Files[0]) == codec.Unknown {
		_, err = picture.Size()
		return problem.Errorf("%w; if it is an array of pixels, give its size with {schema.Options.Raw}", err)
	}
	return nil
}

func (in *shardInput) checkSeekable(ctx context.Context) error {
	if _, err := in.set.Starts(ctx); err != nil { // It scans in parallel.
		return err
	}
	return in.set.Each(ctx, func(_ int, s *shard.Shard) error {
		seekable, err := s.Seekable(ctx)
		if err == nil && !seekable {
			return problem.Optionf("%s is compressed as one stream, which a global shuffle cannot read at random: "+
				"use {Options.Shuffle=buffer}, or rewrite the shards with {reshard.Run}", address.Public(s.Path))
		}
		return err
	})
}

func (in *shardInput) starts(ctx context.Context) ([]int64, error) { return in.set.Starts(ctx) }

func (in *shardInput) fingerprint(ctx context.Context) (uint64, error) {
	return in.set.Fingerprint(ctx)
}

func (in *shardInput) shardAt(i int) *shard.Shard { return in.set.Shards[i] }

func (in *shardInput) newReader() reader { return &shardReader{input: in} }

func (in *shardInput) appendName(dst []byte, it *item) []byte {
	return strconv.AppendInt(append(dst, in.names[it.shard]...), it.Place.Record, 10)
}

func (in *shardInput) problem(it *item, cause error) *problem.Error {
	path := in.set.Shards[it.shard].Path
	if it.Damage != nil { // That error already has the record's number and offset.
		return problem.InFile(path, it.Damage)
	}
	return &problem.Error{File: path, Record: it.Place.Record, Offset: it.Place.Offset, Err: cause}
}

// shardReader is the reader of a shardInput.
type shardReader struct {
	input   *shardInput
	cursor  shard.Cursor
	example proto.View
	sample  sample.Sample
}

func (r *shardReader) fetch(ctx context.Context, it *item) error {
	s := r.input.set.Shards[it.shard]
	payload, err := r.cursor.At(ctx, s, it.Place.Record)
	if err == nil {
		it.Place.Offset = r.cursor.Position().Offset - int64(len(payload)) - frame.Overhead
		err = r.input.audits[it.shard].add(s, it.Place.Record, r.cursor.Checksum())
	}
	if err != nil && !frame.IsDamage(err) {
		return err
	}
	it.Payload, it.Damage, it.loaded = r.input.fetcher.Copy(it.Payload, payload), err, true
	return nil
}

func (r *shardReader) parse(it *item) (*sample.Sample, *proto.View, error) {
	r.sample.Key = nil
	err := it.Damage
	if err == nil {
		err = r.example.Parse(it.Payload)
	}
	if err == nil && r.input.mapping != nil {
		err = r.input.mapping.Read(&r.example, &r.sample)
	} else if err == nil {
		r.sample.Key, _ = r.example.Get(r.input.keyFeature).Bytes()
	}
	return &r.sample, &r.example, err
}

func (r *shardReader) release(it *item) {
	const small = 16 << 10 // A small buffer stays with its item, because the pool of buffers has a lock.
	it.loaded = false
	if cap(it.Payload) > small {
		it.Payload = r.input.fetcher.Copy(it.Payload, nil)
	}
}

func (r *shardReader) close() { r.cursor.Close() }
