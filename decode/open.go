package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

// NewLoader returns a Loader of shards. It reads their first record, and refuses
// at once what could not run to the end of an epoch on every rank.
func NewLoader(ctx context.Context, set *shard.Set, options Options) (*Loader, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	l := &Loader{options: options, input: newShardInput(set), set: set, byNumber: options.Shuffle == ShuffleGlobal}
	for _, s := range set.Shards {
		if store.IsURL(s.Path) {
			l.remoteBytes += s.Size
		}
	}
	if err := l.findSchema(ctx); err != nil {
		return nil, err
	}
	var charset []string
	if manifest := set.Manifest; manifest != nil {
		l.featureClasses = manifest.FeatureClasses
		l.options.Decoding.Boxes = l.options.Decoding.Boxes || !options.FeaturesOnly && manifest.Features[l.schema.Boxes] != ""
		if l.schema.HasUsualLabel() {
			l.classes, charset = l.schema.ShiftNames(manifest.Classes), manifest.Charset
		}
	}
	if l.labelKind == schema.Text && options.Encoder == nil && len(charset) == 0 {
		// A charset guessed from one split could number another split differently.
		return nil, problem.Optionf("the labels are text, and no manifest lists their characters: give them with --charset")
	}
	if err := l.checkSeekable(ctx); err != nil {
		return nil, err
	}
	counted := !slices.ContainsFunc(set.Shards, func(s *shard.Shard) bool { return s.Entry == nil })
	return l.prepare(ctx, charset, counted || l.byNumber || options.World > 1 || options.Resume != nil)
}

// NewSourceLoader returns a Loader that reads one split straight from its files.
// The split may be left empty if there is only one. Since files can be read in
// any order, ShuffleBuffer is ShuffleGlobal here. The listing's Problems are an
// error unless options.SkipBad is set. The listing must stay open while the Loader is used.
func NewSourceLoader(ctx context.Context, listing *source.Listing, split string, options Options) (*Loader, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	names := listing.Splits()
	switch {
	case len(listing.Problems) > 0 && (!options.SkipBad || len(names) == 0):
		return nil, listing.Problems
	case split == "" && len(names) > 1:
		return nil, splits.Ambiguous(listing.Path(), names)
	case split == "" && len(names) == 1:
		split = names[0]
	case !slices.Contains(names, split):
		return nil, splits.NotFound(listing.Path(), split, names)
	}
	if options.Schema != (schema.Options{}) {
		return nil, problem.Optionf("%s holds image files, and the names of features and a class offset are for shards", listing.Path())
	}
	if options.Shuffle == ShuffleBuffer {
		options.Shuffle = ShuffleGlobal
	}
	l := &Loader{options: options, input: sourceInput{listing, listing.Split(split)}, byNumber: true, schema: listing.Schema()}
	if listing.Readers(1) > 1 {
		for _, item := range listing.Split(split) {
			l.remoteBytes += item.Size
		}
	}
	l.classes, l.featureClasses = listing.Classes(), listing.FeatureClasses()
	if listing.NotImages && !options.FeaturesOnly {
		return nil, problem.Optionf("%s holds plain bytes, not images: read them with --features %s:bytes", listing.Path(), source.BytesFeature)
	} else if !options.FeaturesOnly {
		l.labelKind, l.options.Decoding.Boxes = listing.LabelKind, options.Decoding.Boxes || listing.HasBoxes
	}
	return l.prepare(ctx, listing.Characters(), true)
}

// findSchema learns the features' names and the kind of label from the first sample.
func (l *Loader) findSchema(ctx context.Context) error {
	if l.schema = schema.Default(); l.options.FeaturesOnly {
		return nil
	}
	tries := 1
	if l.options.SkipBad {
		tries = 1000
	}
	var cursor shard.Cursor
	defer cursor.Close()
	fault := errNoRecords
	for i := 0; i < len(l.set.Shards) && tries > 0; i++ {
		if err := cursor.Start(ctx, l.set.Shards[i]); err != nil {
			return err
		}
		for it := new(item); tries > 0; tries-- {
			if err := l.readItem(&cursor, i, it); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			cause := l.adoptSchema(it)
			if cause == nil {
				return nil
			}
			fault = l.input.problem(it, cause)
		}
	}
	return fault
}

func (l *Loader) adoptSchema(it *item) (err error) {
	var view proto.View
	var sample schema.Sample
	if err = cmp.Or(it.damage, view.Parse(it.payload)); err != nil {
		return err
	}
	if l.schema, err = l.options.Schema.Detect(&view); errors.Is(err, schema.ErrNoImage) {
		return fmt.Errorf("%w; name it with --image-feature (and --raw for an array of pixels), or read other columns with --features", err)
	} else if err != nil {
		return err
	}
	if err = l.schema.Read(&view, &sample); err != nil {
		return err
	}
	l.labelKind, l.options.Decoding.Boxes = sample.LabelKind, l.options.Decoding.Boxes || l.schema.HasBoxes(&view)
	if _, err := codec.ReadHeader(sample.Images[0]); l.set.Manifest == nil && len(sample.Images) == 1 && codec.Sniff(sample.Images[0]) == codec.Unknown {
		return fmt.Errorf("%w; if it is an array of pixels, give its size with --raw", err)
	}
	return nil
}

func (l *Loader) checkSeekable(ctx context.Context) error {
	if !l.byNumber {
		return nil
	}
	if _, err := l.set.Starts(ctx); err != nil { // It scans in parallel.
		return err
	}
	return l.set.Each(ctx, func(_ int, shard *shard.Shard) error {
		if seekable, err := shard.Seekable(ctx); err != nil {
			return err
		} else if !seekable {
			return problem.Optionf("%s is compressed as one stream, which a global shuffle cannot read at random: "+
				"use --shuffle buffer, or rewrite the shards with `tfshard reshard PATH OUT --compression gzip`", shard.Path)
		}
		return nil
	})
}

// prepare does the set-up that shards and sources share.
func (l *Loader) prepare(ctx context.Context, charset []string, count bool) (_ *Loader, err error) {
	if err := cmp.Or(l.prepareLabels(charset), l.prepareImages(), l.prepareFeatures()); err != nil {
		return nil, err
	}
	fingerprint, err := l.input.fingerprint(ctx)
	if err != nil {
		return nil, err
	}
	l.settings = l.describe(fingerprint)
	if count {
		if l.starts, err = l.input.starts(ctx); err != nil {
			return nil, err
		}
	}
	schedule := l.schedule(l.starts)
	if state := l.options.Resume; state != nil {
		if err := l.checkState(state, schedule.Samples); err != nil {
			return nil, err
		}
		l.resume = place{state.Epoch, state.Position, state.Bucketed}
	}
	if err := cmp.Or(checkSchedule(schedule, 0), checkSchedule(schedule, l.resume.position)); err != nil {
		return nil, err
	}
	l.openCache(ctx, fingerprint)
	return l, nil
}

func (l *Loader) prepareLabels(charset []string) (err error) {
	o := &l.options
	if l.labelKind != schema.Text {
		if o.Encoder != nil || o.Dense || o.WidthReduction > 0 {
			return problem.Optionf("a charset, dense targets and a width reduction are for text labels, and these batches have none")
		}
		return nil
	}
	if l.encoder = o.Encoder; l.encoder == nil {
		if l.encoder, err = label.NewCharsetOf(charset, o.Labels); err != nil {
			return &problem.OptionError{Err: err}
		}
	}
	if o.Dense {
		if l.padder, err = label.NewPadder(l.encoder, o.DenseLength); err != nil {
			return &problem.OptionError{Err: err}
		}
	}
	return nil
}

func (l *Loader) prepareImages() (err error) {
	if l.options.FeaturesOnly {
		return nil
	}
	if l.plan, err = transform.Compile(l.options.Transform, l.options.Decoding); err != nil {
		return err
	}
	if l.set != nil && l.set.Manifest != nil {
		if err := l.plan.CheckAfter(l.set.Manifest.Transform); err != nil {
			return err
		}
	}
	if shape, fixed := l.plan.Shape(); fixed {
		l.sampleSize = product(shape)
	}
	if pad := float64(l.options.PadValue); l.options.Pad && !l.plan.Float() && (pad != math.Trunc(pad) || pad < 0 || pad > 255) {
		return problem.Optionf("the pipeline gives bytes, so the padding must be a whole number from 0 to 255, not %v", pad)
	}
	return nil
}
