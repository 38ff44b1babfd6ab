package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store/localcopy"
)

// saveEvery bounds the work that a kill -9 can lose.
const saveEvery = 10 * time.Second

type reader struct {
	out      *output
	options  decode.Options
	shards   shard.Options
	copy     localcopy.Options
	files    source.Options
	mix      mixFlag
	listings []*source.Listing // Of the paths that are sources.
	encoder  encoderChoice

	epochs, steps  int
	list           bool
	printTransform bool
	npz            npzFolder
	states         stateFiles
}

func readCommand(out *output) *cli.Command {
	r := &reader{out: out, epochs: 1}
	return &cli.Command{
		Name:      "read",
		Usage:     "run the loader, and report its speed or show its batches",
		ArgsUsage: "[PATH]",
		Description: `Builds every batch in full, as for training. PATH is shards (a folder, a file, a glob or name@N), or any source that pack takes.

tfshard read data --split train --transform rgb,random-resized-crop=224,flip,normalize=imagenet
tfshard read data --transform gray,resize=150x50,transpose,unit --list --steps 1
tfshard read rows.tfrecord --features id:bytes,x:float:16 --npz batches`,
		Flags: slices.Concat(
			r.commonFlags(),
			grouped("Output", r.outputFlags()),
			grouped("Order and resuming", r.orderFlags()),
			grouped("Sampling", r.samplingFlags()),
			grouped("Padding, masks and volumes", r.imageFlags()),
			grouped("Speed and memory", append(r.cacheFlags(), decodingFlags(&r.options.Decoding)...)),
			grouped("Text labels", r.encoder.flags(&r.options)),
			schemaFlags(&r.options.Schema),
			sourceFlags(&r.files),
		),
		Action: r.run,
	}
}

func (r *reader) commonFlags() []cli.Flag {
	o := &r.options
	return append(shardFlags(&r.shards),
		transformFlag("put each image through these `STEPS`, such as gray,resize=150x50,unit", &o.Transform),
		sets("BatchSize", number("batch", "put `N` samples in a batch (default: 64)", 1, &o.BatchSize)),
		number("epochs", "read `N` epochs (default: 1)", 1, &r.epochs),
		number("steps", "stop after `N` batches", 1, &r.steps),
		seedFlag(&o.Seed),
		onErrorFlag(&r.options.SkipBad),
		workersFlag(&r.options.Workers),
	)
}

func (r *reader) outputFlags() []cli.Flag {
	return []cli.Flag{
		toggle("list", "describe each batch in a line of JSON", &r.list),
		text("npz", "write each batch to `DIR` as a NumPy file, replacing those of an earlier run", &r.npz.path),
		toggle("print-transform", "print the steps of --transform in full, and read nothing", &r.printTransform),
		parsed("features", "add the features `NAME:TYPE[:COUNT],...`; TYPE is bytes, float, int64 or multi-hot; without --transform, images and labels are not read", func(value string) (err error) {
			r.options.Features, err = decode.ParseFeatures(value)
			return err
		}),
	}
}

func (r *reader) orderFlags() []cli.Flag {
	o := &r.options
	return []cli.Flag{
		parsed("shuffle", "choose the shuffle `buffer|global|none`: through a buffer, over the whole set, or stored order (default: buffer)", o.Shuffle.Set),
		number("min-after-dequeue", "keep at least `N` records in the shuffle buffer (default: 1000)", 0, &o.MinAfterDequeue),
		toggle("drop-last", "leave out the samples that do not fill a batch", &o.DropLast),
		number("rank", "read the share of process `N` of --world, counted from 0", 0, &o.Rank),
		number("world", "share each epoch among `N` processes (default: 1)", 1, &o.World),
		text("save-state", "save in `FILE` how far the run has come, also when it is stopped", &r.states.to),
		text("state", "resume from the `FILE` that --save-state wrote", &r.states.from),
	}
}

func (r *reader) samplingFlags() []cli.Flag {
	o := &r.options
	return []cli.Flag{
		text("where", "keep the samples that meet `CONDITION`, such as 'label in (cat, dog) and width >= 200'", &o.Where),
		parsed("take", "keep a seeded `PART` of the samples: a count such as 1000, or a share such as 0.1 or 10%", o.Take.Set),
		toggle("balance", "draw every class equally often", &o.Balance),
		text("weights", "draw each sample in proportion to the number in its `FEATURE`", &o.Weights),
		parsed("mix", "draw from several data sets, `PATH=SHARE,...`, in place of PATH", r.mix.set),
	}
}

func (r *reader) imageFlags() []cli.Flag {
	o := &r.options
	return []cli.Flag{
		parsed("pad", "pad each image to the batch's widest with `VALUE`", func(value string) error {
			pad, err := strconv.ParseFloat(value, 32)
			if o.Pad, o.PadValue = true, float32(pad); err != nil {
				return errors.New("give a number, such as 0 or 255")
			}
			return nil
		}),
		number("pad-stride", "pad heights and widths, and masks too, to multiples of `N` that hold the batch's largest", 1, &o.PadStride),
		number("bucket", "regroup each `N` batches by aspect ratio, which cuts the padding", 1, &o.Bucket),
		toggle("masks", "turn each sample's boxes into a mask", &o.Decoding.Masks),
		toggle("instance-masks", "add a mask of each object's outline", &o.InstanceMasks),
		number("depth", "read samples as volumes, padded to `N` slices", 1, &o.Decoding.Depth),
	}
}

func (r *reader) cacheFlags() []cli.Flag {
	o := &r.options
	return []cli.Flag{
		text("cache", "keep in `DIR` each image as it is before the first random step, for later epochs and runs", &o.Cache.Folder),
		byteSize("cache-size", "keep the cache within `SIZE` (default: 20GB)", &o.Cache.MaxSize),
		text("local-copy", "keep what is read of shards at a URL in `DIR`, for later epochs and runs", &r.copy.Folder),
		byteSize("local-copy-size", "keep the local copy within `SIZE` (default: 20GB)", &r.copy.MaxSize),
		byteSize("memory", "keep the batches that are being made within `SIZE` (default: 800MB)", &r.options.Memory),
	}
}

func (r *reader) run(ctx context.Context, command *cli.Command) error {
	if r.printTransform {
		r.out.fields["transform"] = r.options.Transform.String()
		r.out.say("%s", r.options.Transform)
		return nil
	}
	paths, err := arguments(command)
	if err != nil {
		return err
	}
	if (len(paths) == 0) == (len(r.mix.paths) == 0) {
		return problem.Optionf("usage: %s [flags] PATH, or --mix in place of PATH", command.FullName())
	}
	if err := r.completeOptions(ctx, command); err != nil {
		return err
	}
	defer func() {
		for _, listing := range r.listings {
			listing.Close()
		}
	}()
	open := func() (*decode.Loader, error) {
		loader, err := r.open(ctx, paths)
		if err == nil {
			r.out.report(loader.Skipped())
		}
		return loader, err
	}
	if r.out.python != nil {
		return r.servePython(ctx, command, open)
	}
	start := time.Now()
	loader, err := open()
	if err != nil {
		return err
	}
	state := loader.State()
	if err := r.states.save(ctx, state, r.options.Rank); err != nil { // A path that cannot be written should not show only at the end.
		return err
	}
	if r.npz.path != "" {
		if err := r.npz.prepare(ctx, loader, r.options.Rank); err != nil {
			return err
		}
	}
	err = r.loop(ctx, loader, &state)
	r.describe(loader, time.Since(start), err == nil && !r.list)
	return cmp.Or(r.states.save(ctx, state, r.options.Rank), err)
}

func (r *reader) completeOptions(ctx context.Context, command *cli.Command) error {
	o := &r.options
	if command.IsSet("min-after-dequeue") && o.MinAfterDequeue == 0 {
		o.MinAfterDequeue = -1
	}
	o.FeaturesOnly = len(o.Features) > 0 && len(o.Transform) == 0
	o.Cache.Warn = func(err error) { r.out.note("warning: %v", err) }
	if r.copy.Folder != "" {
		r.copy.Warn = o.Cache.Warn
		r.shards.Store = localcopy.New(nil, r.copy)
	}
	if err := r.states.resume(ctx, o, r.out); err != nil {
		return err
	}
	return r.encoder.apply(o)
}

// open makes the loader of the one path, or else of the mix.
func (r *reader) open(ctx context.Context, paths []string) (*decode.Loader, error) {
	if len(paths) == 0 {
		return r.openMix(ctx)
	}
	found, err := r.find(ctx, paths[0])
	switch {
	case err != nil:
		return nil, err
	case found.Set == nil:
		return decode.NewSourceLoader(ctx, found.Listing, found.Split, r.options)
	case !reflect.ValueOf(r.files).IsZero():
		return nil, sourceFlagsOnShards(paths[0])
	}
	return decode.NewLoader(ctx, found.Set, r.options)
}

func (r *reader) find(ctx context.Context, path string) (decode.Ingredient, error) {
	ofShards := func() (decode.Ingredient, error) {
		set, err := shard.Open(ctx, path, r.shards)
		if err == nil && len(set.Strays) > 0 {
			r.out.note("warning: left out %s that the manifest does not list: %s", human.Count(len(set.Strays), "shard"), human.List(set.Strays))
		}
		return decode.Ingredient{Set: set}, err
	}
	return shardsOrSource(path, r.files, ofShards, func() (decode.Ingredient, error) { return r.findSource(ctx, path) })
}

func (r *reader) findSource(ctx context.Context, path string) (decode.Ingredient, error) {
	listing, err := sourceAt(r.out, path, r.files).List(ctx)
	if err != nil {
		return decode.Ingredient{}, err
	}
	r.listings, listing.MaxSize = append(r.listings, listing), r.shards.MaxRecordSize
	if r.options.SkipBad && len(listing.Items) > 0 {
		r.out.report(listing.Problems)
	}
	return decode.Ingredient{Listing: listing, Split: r.shards.Split}, nil
}

// loop reads the batches. It keeps state just after the last one that was written out in full.
func (r *reader) loop(ctx context.Context, loader *decode.Loader, state *decode.State) error {
	var progress func(done, total int64)
	if !r.list {
		progress = r.out.progress("reading", false)
	}
	steps, saved := 0, time.Now()
	for batch, err := range loader.Epochs(ctx, r.epochs) {
		if err == nil {
			err = r.show(ctx, batch)
		}
		if err != nil {
			return err
		}
		if r.states.to != "" {
			*state = batch.State()
		}
		batch.Release()
		if progress != nil {
			progress(loader.Stats().Samples, -1)
		}
		if steps++; steps == r.steps {
			break
		}
		if time.Since(saved) > saveEvery {
			if err := r.states.save(ctx, *state, r.options.Rank); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
	return nil
}

func (r *reader) show(ctx context.Context, batch *decode.Batch) error {
	r.out.report(batch.Skipped)
	if r.npz.path != "" {
		if err := r.npz.add(ctx, batch.Arrays); err != nil {
			return err
		}
	}
	if r.list {
		return r.out.sendJSON(listBatch(batch, r.options.Pad))
	}
	return nil
}

func (r *reader) describe(loader *decode.Loader, elapsed time.Duration, inText bool) {
	stats := loader.Stats()
	rate := int64(float64(stats.Samples) / elapsed.Seconds())
	maps.Copy(r.out.fields, map[string]any{
		"records": stats.Samples, "batches": stats.Batches, "skipped": stats.Skipped, "samples_per_second": rate,
		"cache_hits": stats.CacheHits, "cache_misses": stats.CacheMisses,
		"seconds": elapsed.Seconds(), "reading_seconds": stats.Reading.Seconds(), "decoding_seconds": stats.Decoding.Seconds(),
		"waiting_for_input_seconds": stats.WaitingForInput.Seconds(), "waiting_for_consumer_seconds": stats.WaitingForConsumer.Seconds(),
	})
	if encoder := loader.Encoder(); encoder != nil {
		r.out.fields["class_count"], r.out.fields["blank"] = encoder.Classes(), encoder.Blank()
	}
	if stats.Skipped > 0 {
		r.out.note("skipped %s", human.Count(stats.Skipped, "bad sample"))
	}
	if !inText {
		return
	}
	r.out.say("Read %s in %s: %.2f s, %s samples a second", human.Count(stats.Samples, "sample"), human.Count(stats.Batches, "step"), elapsed.Seconds(), human.Number(rate))
	r.out.say("  summed over cores: reading %.2f s, decoding %.2f s", stats.Reading.Seconds(), stats.Decoding.Seconds())
	r.out.say("  waiting: for input %.2f s, for the consumer %.2f s", stats.WaitingForInput.Seconds(), stats.WaitingForConsumer.Seconds())
	if r.options.Cache.Folder != "" {
		r.out.say("  cache: %s found, %s decoded", human.Number(stats.CacheHits), human.Number(stats.CacheMisses))
	}
	if encoder := loader.Encoder(); encoder != nil {
		r.out.say("  labels: %d classes, with the blank at %d", encoder.Classes(), encoder.Blank())
	}
}
