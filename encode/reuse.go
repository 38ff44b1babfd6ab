package encode

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// A rerun reuses a shard that a killed run has finished if the options are the same
// and each of its samples loads as it did then. Sizes and times prove too little.

// keepsShards reports whether there can be a finished shard while another is not.
func (p *Plan) keepsShards() bool { return len(p.shards) > 1 && !p.options.DryRun }

// settings spells all that decides a shard's content and outcome, besides its samples.
func (p *Plan) settings() string {
	if !p.keepsShards() {
		return ""
	}
	o := &p.options
	return fmt.Sprintf("%s %q %q %d %d %+v %d %q %t", o.Compression, o.Schema, o.Transform, o.Quality, o.Seed, o.Decoding, o.MaxRecordSize, p.charset, p.compares)
}

// hashInput covers all of the sample as it was loaded, given the digest of its images. It is never 0.
func (p *packer) hashInput(digest uint64) uint64 {
	s, images := &p.sample, p.sample.Images
	s.Images = nil
	p.builder.Reset()
	s.Write(&p.builder, p.listing.Schema())
	s.Images, p.scratch = images, append(p.builder.Append(p.scratch[:0]), s.Text...)
	return max(mix.Pair(digest, xxh3.Hash(p.scratch)), 1)
}

func (p *Plan) keep(ctx context.Context, stage shard.Stage, written *Written) error {
	if !p.keepsShards() || p.doomed.Load() {
		return nil
	}
	note, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(written.inputs, written.Digests)) // Integers cannot fail.
	written.inputs = nil
	return stage.Keep(ctx, shard.Receipt{Entry: written.Entry, Note: note})
}

func (p *Plan) reuse(ctx context.Context, stage shard.Stage, planned plannedShard) (_ Written, ok bool) {
	if !p.keepsShards() {
		return Written{}, false
	}
	receipt, ok := stage.Kept(ctx, planned.name)
	count, hashes := len(planned.items), make([]uint64, len(receipt.Note)/8)
	_, _ = binary.Decode(receipt.Note, binary.LittleEndian, hashes)
	if p.compares {
		count *= 2
	}
	if !ok || len(hashes) != count {
		return Written{}, false
	}
	packer := <-p.packers
	defer func() { p.packers <- packer }()
	written := Written{Entry: receipt.Entry, Digests: hashes[len(planned.items):], Reused: true}
	for n, item := range planned.items {
		if hashes[n] == 0 { // It was bad. The report needs the cause again.
			one := chunk{items: []*source.Item{item}}
			packer.pack(ctx, &one)
			written.Problems, ok = append(written.Problems, one.problems...), len(one.problems) > 0
		} else {
			ok = p.listing.Load(ctx, item, &packer.sample) == nil && packer.hashInput(digestOf(packer.sample.Images)) == hashes[n]
		}
		if !ok || ctx.Err() != nil {
			return Written{}, false
		}
	}
	p.done.Add(int64(len(planned.items)))
	return written, true
}
