package encode_test

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/shard/reshard"
	"github.com/tfshard/tfshard/source"
)

// world is a kind of sample. All that a sample holds follows from its number, which its key ends in.
type world struct {
	text, groups, boxes, masks, volumes bool
	steps                               string
	schema                              schema.Convention
}

const worldSize, pictures, badSample = 24, 21, 13

func labelOf(n int) string {
	return []string{"eel", "dog", "cat", "bee"}[(n%pictures/7+n%pictures%2)%4]
}
func groupOf(n int) string { return fmt.Sprint("g", n/2) }

// imageOf gives the last few samples the pictures of the first.
func imageOf(n int) []byte {
	if n == badSample {
		return fixture.PNG(8, 8, n)[:60]
	}
	noise, random := image.NewGray(image.Rect(0, 0, 8, 8)), rand.New(rand.NewPCG(uint64(n%pictures), 0))
	for i := range noise.Pix {
		noise.Pix[i] = uint8(random.Uint32())
	}
	return pngOf(noise)
}

func maskOf(id int) *sample.Mask {
	return &sample.Mask{File: pngOf(&image.Gray{Pix: bytes.Repeat([]byte{byte(id)}, 64), Stride: 8, Rect: image.Rect(0, 0, 8, 8)})}
}

func pngOf(m image.Image) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, m)
	return file.Bytes()
}

// step is one change to a set: reshard, Pack or a Writer.
type step struct {
	world
	reshard  *reshard.Options
	byWriter bool
	options  encode.Options
	numbers  []int
	excluded string // A key, or empty.
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w world) draw(random *rand.Rand, first bool) step {
	s := step{world: w, byWriter: w.masks || w.schema == "" && random.IntN(2) == 0}
	o := &s.options
	o.Schema, o.Shards, o.Seed = w.schema, random.IntN(4), random.Uint64N(3)
	o.Compression = oneOf(random, record.None, record.None, record.Gzip, record.Snappy)
	o.KeyPrefix, o.SkipBad = oneOf(random, "", "", "more/"), random.IntN(5) > 0
	if mode := random.IntN(6); !first {
		o.Append, o.Overwrite = mode < 4, mode == 4
	}
	if o.Name = oneOf(random, "", "", "", "val", "train"); o.Name == "" {
		o.Shares = oneOf(random, nil, fifths, encode.Shares{"train": 0.5, "test": 0.5})
	}
	o.AllowNewLabels = (o.Append || o.Name != "") && random.IntN(4) > 0
	start := random.IntN(worldSize - 4)
	for n := start; n < min(start+4+random.IntN(40), worldSize); n++ {
		s.numbers = append(s.numbers, n)
	}
	if !first && random.IntN(4) == 0 {
		s.reshard = &reshard.Options{Overwrite: true, Shards: o.Shards, Shuffle: random.IntN(2) == 0, Compression: oneOf(random, nil, &o.Compression)}
	}
	if (s.reshard != nil || !s.byWriter) && random.IntN(3) == 0 {
		s.excluded = s.key(oneOf(random, s.numbers...))
	}
	return s
}

func (s step) key(n int) string { return fmt.Sprint(s.options.KeyPrefix, n) }

// run returns the keys that were left out with notice.
func (s step) run(set growingSet, workers int) (left []string, err error) {
	o, report := s.options, new(encode.Report)
	if o.Workers = workers; s.steps != "" {
		o.Transform = pipeline(set.T, s.steps)
	}
	if s.excluded != "" {
		o.Exclude, err = sample.ReadKeyList(strings.NewReader(s.excluded))
		require.NoError(set, err)
	}
	switch {
	case s.reshard != nil:
		options := *s.reshard
		options.Workers, options.Exclude = workers, o.Exclude
		_, err = reshard.Run(set.Context(), []string{set.folder}, set.folder, options)
	case s.byWriter:
		report, err = s.write(set, o)
	default:
		report, err = s.pack(set, o)
	}
	if err != nil {
		return nil, err
	}
	for _, fault := range report.Problems {
		if path.Base(fault.Key) != strconv.Itoa(badSample) {
			require.True(set, s.byWriter, fault)
			require.Regexp(set, "keep each group in one split|lacks its class|not in the charset", fault.Error())
		}
	}
	for _, fault := range slices.Concat(report.Problems, report.Copies) {
		left = append(left, o.KeyPrefix+path.Base(fault.Key))
	}
	return left, nil
}

func (s step) pack(set growingSet, options encode.Options) (*encode.Report, error) {
	files, table := fixture.Files{}, "path,key,label,g,x,y,width,height,kind\n"
	set.layout = source.Options{Table: "rows.csv", KeyColumn: "key", LabelColumn: "label", LabelKind: schema.Class}
	for _, n := range s.numbers {
		for slice := range len(s.slices(n)) {
			files[fmt.Sprintf("%d-%d.png", n, slice)] = imageOf(n)
			table += fmt.Sprintf("%d-%d.png,%[1]d,%[3]s,%s,%d,0,4,4,%s\n", n, slice, labelOf(n), groupOf(n), n%4, labelOf(n+1))
		}
	}
	files["rows.csv"] = []byte(table)
	if s.text {
		set.layout.LabelKind = schema.Text
	}
	if s.groups {
		set.layout.GroupColumn = "g"
	}
	if s.volumes {
		set.layout.KeyColumn, set.layout.VolumeColumn = "", "key"
	}
	if s.boxes {
		set.layout.Boxes, set.layout.BoxPixels, set.layout.BoxClassColumn = []string{"x", "y", "width", "height"}, true, "kind"
	}
	return set.try(files, options)
}

func (w world) slices(n int) [][]byte {
	if w.volumes {
		return [][]byte{imageOf(n), imageOf(n)}
	}
	return [][]byte{imageOf(n)}
}

// sample returns a sample for a Writer, and its fields. Masks have so many classes.
func (w world) sample(n, maskClasses int) (sample.Spec, *sample.Sample) {
	spec := sample.Spec{{Name: "image", Kind: "image", Stack: w.volumes}, {Name: "label", Kind: "class"}}
	values := []sample.Value{&sample.Image{Files: w.slices(n)}, &sample.Class{Name: []byte(labelOf(n))}}
	if w.text {
		spec[1].Kind, values[1] = "text", text(labelOf(n))
	}
	if w.boxes {
		objects := &sample.Objects{Boxes: []sample.Box{{X: float32(n%4) / 8, Width: 0.5, Height: 0.5}}}
		objects.Classes.IDs, objects.Classes.Names = []int64{0}, [][]byte{[]byte(labelOf(n + 1))}
		spec, values = append(spec, sample.Field{Name: sample.Boxes, Kind: "objects"}), append(values, objects)
	}
	if w.groups {
		spec, values = append(spec, sample.Field{Name: sample.Group, Kind: "text"}), append(values, text(groupOf(n)))
	}
	if w.masks {
		spec = append(spec, sample.Field{Name: "segmentation", Kind: "mask", Classes: []string{"sky", "sea", "sand", "rock"}[:maskClasses]})
		values = append(values, maskOf(n/6))
	}
	return spec, sample.New(strconv.Itoa(n), values...)
}

func (s step) write(set growingSet, options encode.Options) (*encode.Report, error) {
	spec, _ := s.sample(0, slices.Max(s.numbers)/6+1)
	writer, err := encode.NewWriter(set.Context(), set.folder, spec, options)
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	for _, n := range s.numbers {
		_, next := s.sample(n, 0)
		if err := writer.Add(next); err != nil {
			return nil, err
		}
	}
	return writer.Commit()
}

// inspect checks each sample of a set, and returns the manifest and the split of each key.
func (w world) inspect(set growingSet) (*shard.Manifest, map[string]string) {
	set.verify()
	catalog, err := shard.Find(set.Context(), shard.Options{}, set.folder)
	require.NoError(set, err)
	manifest, splits, owners := catalog.Shards[0].Manifest, map[string]string{}, map[string]string{}
	spec := manifest.Spec()
	for _, split := range manifest.Splits {
		for _, s := range samplesIn(set.T, set.folder, split.Name) {
			n, err := strconv.Atoi(path.Base(string(s.Key)))
			require.NoError(set, err)
			require.NotContains(set, splits, string(s.Key))
			splits[string(s.Key)] = split.Name
			if w.text {
				require.Equal(set, labelOf(n), string(spec.Get(s, sample.Label).(*sample.Text).Value))
			} else {
				require.Equal(set, labelOf(n), manifest.Classes[sample.First[*sample.Class](s).ID])
			}
			if objects := sample.First[*sample.Objects](s); w.boxes {
				require.Equal(set, labelOf(n+1), spec[spec.Index(sample.Boxes)].Classes[objects.Classes.IDs[0]])
				require.InDelta(set, float32(n%4)/8, objects.Boxes[0].X, 1e-4)
			}
			if w.steps == "" {
				require.Equal(set, w.slices(n), sample.First[*sample.Image](s).Files)
			}
			for _, shared := range []string{string(imageOf(n)), spec.GroupOf(s)} {
				owners[shared] = cmp.Or(owners[shared], split.Name)
				require.True(set, shared == "" || owners[shared] == split.Name, "sample %d has kin in another split", n)
			}
		}
	}
	return manifest, splits
}

func filesOf(set growingSet) fixture.Files {
	if _, err := os.Stat(set.folder); err != nil {
		return nil
	}
	return fixture.Read(set, set.folder)
}

// expect returns the keys that a step leaves. An old one has its split, and a new one none.
func (s step) expect(before map[string]string, left []string) map[string]string {
	want := maps.Clone(before)
	if s.reshard != nil {
		delete(want, s.excluded)
		return want
	}
	maps.DeleteFunc(want, func(_, split string) bool { return s.options.Overwrite && cmp.Or(s.options.Name, split) == split })
	for _, n := range s.numbers {
		if key := s.key(n); want[key] == "" && key != s.excluded && !slices.Contains(left, key) {
			want[key] = ""
		}
	}
	return want
}

func TestAnySequenceOfChangesIsRefusedOrLeavesASoundSet(t *testing.T) {
	usual, accepted := spill.ListLimit, 0
	defer func() { spill.ListLimit = usual }()
	const seeds = 16
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			chance := func(in int) bool { return random.IntN(in) == 0 }
			w := world{groups: chance(2), steps: oneOf(random, "", "resize-short=6")}
			switch random.IntN(6) {
			case 0, 1:
				w.boxes = true
			case 2:
				w.masks = true
			case 3:
				w.volumes = true
			case 4:
				w.schema = oneOf(random, schema.ImageNet, schema.TFDS)
			}
			w.text = w.schema != schema.ImageNet && chance(3)
			set, twin := newSet(t, source.Options{}), newSet(t, source.Options{})
			old, splits := sample.Spec(nil), map[string]string{}
			for range 6 {
				s, before := w.draw(random, len(splits) == 0), filesOf(set)
				spill.ListLimit = usual
				left, err := s.run(set, 1)
				t.Logf("%+v: %v", s, err)
				spill.ListLimit = 4
				_, twinErr := s.run(twin, 5)
				require.Equal(t, err == nil, twinErr == nil, twinErr)
				require.True(t, maps.EqualFunc(filesOf(set), filesOf(twin), bytes.Equal), "workers or lists on disk change the files")
				if err != nil {
					require.NotContains(t, err.Error(), "under this key", "a key always has the same content")
					require.True(t, maps.EqualFunc(before, filesOf(set), bytes.Equal), "a refusal has changed the folder")
					continue
				}
				want := s.expect(splits, left)
				manifest, now := w.inspect(set)
				require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(now)))
				for key, split := range want {
					require.Equal(t, cmp.Or(split, now[key]), now[key], key)
				}
				for i, was := range old {
					if f := manifest.Spec()[i]; !s.options.Overwrite {
						require.Subset(t, f.Classes, was.Classes)
						require.True(t, slices.Equal(was.Classes, f.Classes[:len(was.Classes)]) && slices.Equal(was.Charset, f.Charset[:len(was.Charset)]), f.Name)
					}
				}
				old, splits, accepted = manifest.Spec(), now, accepted+1
			}
		})
	}
	require.Greater(t, accepted, 2*seeds, "too many steps are refused")
}

func TestAnAppendNeverNarrowsTheClassesOfMasks(t *testing.T) {
	w, grow := world{masks: true}, encode.Options{Append: true, AllowNewLabels: true}
	add := func(set growingSet, n, classes int) *encode.Report {
		spec, s := w.sample(n, classes)
		return set.commit(set.writer(spec, grow), s)
	}
	set := newSet(t, source.Options{})
	add(set, 20, 4)
	for n, classes := range []int{1, 0} {
		require.Len(t, add(set, n, classes).Manifest.FeatureClasses["segmentation"], 4)
	}

	set = newSet(t, source.Options{})
	add(set, 20, 0)
	spec, _ := w.sample(0, 1)
	_, err := encode.NewWriter(t.Context(), set.folder, spec, grow)
	require.ErrorContains(t, err, "packed with no classes")
}

func TestExcludeKnowsTheSplitsThatTheOptionsMake(t *testing.T) {
	for _, options := range []encode.Options{{Name: "val"}, {Shares: encode.Shares{"train": 0.5, "val": 0.5}, AllowOverlap: true}} {
		var err error
		options.Exclude, err = sample.ReadKeyList(strings.NewReader("a/0.png\na/1.png\tval\na/2.png\ttest"))
		require.NoError(t, err)
		set := newSet(t, source.Options{})
		set.pack(numbered("a/%d.png", 0, 4), options)
		require.ElementsMatch(t, []string{"a/2.png", "a/3.png"}, slices.Collect(maps.Keys(set.places())))
	}
}
