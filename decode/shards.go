package decode

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/frame"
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
	// Each of these reads from the shards, so in a remote store they take the time of one.
	const mapping, seeking, fingerprint, sizing, looks = 0, 1, 2, 3, 4
	err := pool.Each(ctx, looks, looks, func(ctx context.Context, _, look int) (err error) {
		switch {
		case look == mapping && !options.FeaturesOnly:
			err = in.findMapping(ctx, description, options)
		case look == seeking && options.Shuffle == ShuffleGlobal:
			err = in.checkSeekable(ctx)
		case look == fingerprint:
			in.hash, err = set.Fingerprint(ctx)
		case look == sizing && in.remoteBytes > 0 && options.Shuffle != ShuffleGlobal:
			in.recordSize(ctx)
		}
		return err
	})
	if err == nil && in.mapping != nil {
		data.spec = in.mapping.Spec
	}
	return data, err
}

// shardInput gives the records of a set of shards as samples.
type shardInput struct {
	set                *shard.Set
	names              []string // For each shard, how the key of a record that has none begins.
	audits             []*audit // By shard.
	bytes, remoteBytes int64
	mapping            *schema.Mapping // Nil where only features are read. A sample then has only its key.
	keyFeature         string
	sampled            sync.Once
	meanSize           int64 // Set by sampled.
	hash               uint64
	fetcher            fetch.Fetcher
}

// findMapping learns the fields from the first record or, where bad ones are skipped, from the first that is sound.
func (in *shardInput) findMapping(ctx context.Context, description *schema.Description, options *Options) error {
	tries, fault := 1, errNoRecords
	if options.SkipBad {
		tries = 1000
	}
	for i := 0; i < len(in.set.Shards) && fault != nil && tries > 0; i++ {
		err := fetch.Until(ctx, in.set.Shards[i], func(r fetch.Record) bool {
			it := &item{shard: int32(i), Record: r}
			if fault = in.tryMapping(it, description, options.Schema); fault != nil {
				fault = in.problem(it, fault)
			}
			tries--
			return fault == nil || tries == 0
		})
		if err != nil {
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

func (in *shardInput) fingerprint(context.Context) (uint64, error) { return in.hash, nil }

func (in *shardInput) shardAt(i int) *shard.Shard { return in.set.Shards[i] }

func (in *shardInput) newReader() reader {
	r := &shardReader{input: in}
	r.cursor.Room = func(size int) ([]byte, error) {
		r.filling.Payload = in.fetcher.Payloads.Resize(r.filling.Payload, size)
		return r.filling.Payload, nil
	}
	return r
}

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
	input    *shardInput
	cursor   shard.Cursor
	reaching *shard.Shard // Set if the cursor is in a range of this shard that holds the next item.
	filling  *item        // The one that is being fetched.
	example  proto.View
	sample   sample.Sample
}

func (r *shardReader) fetch(ctx context.Context, it *item) error {
	s := r.input.set.Shards[it.shard]
	r.filling = it
	payload, checksum, err := r.read(ctx, s, it)
	if err == nil {
		it.Place.Offset = r.cursor.Position().Offset - int64(len(payload)) - frame.Overhead
		err = r.input.audits[it.shard].add(s, it.Place.Record, checksum)
	}
	if err != nil && !frame.IsDamage(err) {
		return err
	}
	it.Payload, it.Damage, it.loaded = r.input.fetcher.Payloads.Copy(it.Payload, payload), err, true
	return nil
}

// read returns an item's payload and checksum. It opens the range of the item's reach, unless that is open already.
func (r *shardReader) read(ctx context.Context, s *shard.Shard, it *item) (payload []byte, checksum uint64, err error) {
	n, open := it.Place.Record, r.reaching == s
	if r.reaching = nil; !open && it.reach == 0 {
		payload, err = r.cursor.At(ctx, s, n)
		return payload, r.cursor.Checksum(), err
	} else if !open {
		err = r.cursor.Range(ctx, s, n, n+int64(it.reach)+1)
	}
	for err == nil && r.cursor.Position().Record < n {
		err = r.cursor.Skip()
	}
	if checksum = r.cursor.Checksum(); err == nil {
		payload, err = r.cursor.Next()
	}
	if err == nil && it.reach > 0 {
		r.reaching = s
	}
	// The damage may be in a record that was only passed, so the item is asked for alone.
	if it.reach = 0; frame.IsDamage(err) || errors.Is(err, io.EOF) {
		return r.read(ctx, s, it)
	}
	return payload, r.cursor.Checksum() - checksum, err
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
		it.Payload = r.input.fetcher.Payloads.Resize(it.Payload, 0)
	}
}

func (r *shardReader) close() {
	r.cursor.Close()
	r.reaching = nil
}
