package check_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

func photo(key string, width, seed, class int, group string) []byte {
	return example("key", key, "image", fixture.PNG(width, 4, seed), "label", class, "group", group)
}

// pets is a set whose split train has the given classes, the first three times and the second once.
func pets(t testing.TB, classes ...string) fixture.Files {
	description := schema.Description{Classes: classes, Features: map[string]string{"key": "bytes", "image": "bytes", "label": "int64", "group": "bytes"}}
	return publish(t, shard.Manifest{Description: description}, record.None,
		[][]byte{photo("a", 8, 1, 0, "g"), photo("b", 8, 2, 0, "g")}, [][]byte{photo("c", 9, 3, 0, "g"), photo("d", 5, 4, 1, "g")})
}

func TestEachRule(t *testing.T) {
	files := pets(t, "007", "no", "bird")
	for rules, want := range map[string]string{
		"splits: {train: {samples: 4}}":                        "",
		"splits: {train: {samples: 5}}":                        "line 1: rule splits.train.samples is broken: split train has 4 samples, and should have 5",
		"drift: 20%\nsplits: {train: {samples: 5}}":            "",
		"drift: 19.9%\nsplits: {train: {samples: 5}}":          "line 2: rule splits.train.samples is broken: split train has 4 samples, and should have 5",
		"drift: 9\nsplits: {train: {samples: 2, drift: 1}}":    "line 2: rule splits.train.samples is broken: split train has 4 samples, and should have 1 to 3",
		"splits: {test: {samples: 1}}":                         `line 1: rule splits.test.samples is broken: there is no split "test", only train`,
		"splits: {train: {classes: {007: 3,\n no: 2}}}":        `line 2: rule splits.train.classes is broken: class "no" has 1 sample, and should have 2`,
		"class_floor: 2":                                       `line 1: rule class_floor is broken: each class needs 2 samples in split train: "bird" has 0, "no" has 1`,
		"require: {image: bytes, label: any}":                  "",
		"require: {label: bytes}":                              `line 1: rule require is broken: split train has 4 records with no feature "label" of bytes type`,
		"sizes: {width: {min: 5, max: 9}, height: {max: 4}}":   "",
		"sizes: {width: {min: 6}}":                             "line 1: rule sizes.width is broken: the least width is 5, below 6: record 1 of train-00001-of-00002.tfrecord (d)",
		"sizes: {width: {max: 8}}":                             "line 1: rule sizes.width is broken: the greatest width is 9, above 8: record 0 of train-00001-of-00002.tfrecord (c)",
		"ids: {label: {0: 007, 1: no}}":                        "",
		"ids:\n label:\n  0: no":                               `line 3: rule ids.label is broken: "no" had the id 0, and now has 1`,
		"ids: {label: {3: fish}}":                              `line 1: rule ids.label is broken: "fish" had the id 3, and is gone`,
		"\ufeffno_leaks:\r\n images: true\r\n groups: Yes\r\n": "",
	} {
		if files["rules.yaml"] = []byte(rules); want != "" {
			want = "rules.yaml: " + want + "\n"
		}
		assert.Equal(t, want, faults(t, files, check.Options{Rules: "data/rules.yaml"}), rules)
	}
}

func TestLeaksBreakTheirRuleAndOtherRepeatsDoNot(t *testing.T) {
	files := fixture.Files{
		"train.tfrecord": plain(photo("a", 8, 1, 0, "g"), photo("a", 8, 1, 1, "g"), photo("b", 8, 2, 0, "g")),
		"test.tfrecord":  plain(photo("c", 8, 2, 0, "h")),
		"rules.yaml":     []byte("no_leaks: {images: true}"),
	}
	assert.Equal(t, "rules.yaml: line 1: rule no_leaks.images is broken: record 2 of train.tfrecord (b): its image is in two splits: "+
		"here in train, and in test as record 0 of test.tfrecord (c)\n", faults(t, files, check.Options{Rules: "data/rules.yaml"}))

	alone := verify(t, files, check.Options{Rules: "data/rules.yaml", Shards: shard.Options{Split: "train"}})
	assert.Empty(t, alone.Rules, "one split cannot show that there is no leak")
	assert.Contains(t, alone.Unchecked, "only the split train was read, so rule no_leaks.images went unchecked")
}

func TestANearCopyInAnotherSplitBreaksItsRule(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 96, 96))
	for i := range picture.Pix {
		x, y := float64(i%96), float64(i/96)
		picture.Pix[i] = uint8(128 + 60*math.Sin(x*x/300+y/9) + 60*math.Cos(x*y/200))
	}
	saved := func(key string, quality int) []byte {
		var file bytes.Buffer
		require.NoError(t, jpeg.Encode(&file, picture, &jpeg.Options{Quality: quality}))
		return plain(example("key", key, "image", file.Bytes()))
	}
	files := fixture.Files{"train.tfrecord": saved("a", 95), "test.tfrecord": saved("b", 70)}
	draft, err := check.DraftRules(t.Context(), "data", check.Options{Shards: shard.Options{Store: diskOf(t, files)}})
	require.NoError(t, err)
	assert.Contains(t, string(draft), "near_copies: false")
	files["rules.yaml"] = []byte("no_leaks: {images: true, near_copies: true}")
	assert.Equal(t, "rules.yaml: line 1: rule no_leaks.near_copies is broken: these are near copies: b (test), a (train)\n",
		faults(t, files, check.Options{Rules: "data/rules.yaml"}))
}

func TestMistypedRulesAreAWrongCall(t *testing.T) {
	for rules, want := range map[string]string{
		"# nothing":                           "it has no rules",
		"drift: 5%":                           "it has no rules",
		"class_floor: 1\n---\nclass_floor: 2": "second YAML document",
		"class_floor: 1\nclass_floor: 2":      "line 2: class_floor: it is given twice",
		"class_flor: 1":                       "line 1: class_flor: there is no such rule",
		"class_floor:":                        "one value belongs here",
		"class_floor:1":                       "a plain space follows each colon",
		"splits:\n train:\n  samples: 50,000": `line 3: splits.train.samples: "50,000" is no whole number`,
		"splits: {train: {samples: 50,000}}":  "splits.train.000: there is no such rule",
		"splits:\n train:\n samples: 5":       "line 2: splits.train: lines of the form",
		"drift: 0.1\nclass_floor: 1":          "neither a percentage",
		"require: {label: int}":               `"int" is not one of any, bytes, float, int64`,
		"sizes: {width: {min: 9, max: 8}}":    "its min is above its max",
		"no_leaks: {images: ture}":            `"ture" is not one of`,
		"ids: {label: {cat: 0}}":              "the id comes first",
	} {
		options := check.Options{Rules: "data/rules.yaml", Shards: shard.Options{Store: diskOf(t, fixture.Files{"rules.yaml": []byte(rules)})}}
		_, err := check.Verify(t.Context(), []string{"data"}, options)
		assert.ErrorContains(t, err, want, rules)
		assert.Equal(t, problem.Usage, problem.KindOf(err), rules)
	}
}

func TestASetKeepsItsDraftWhateverItsClassesAreCalled(t *testing.T) {
	name := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.SampledFrom([]string{"null", "~", "<<", " a", "1e3", "#", "\u2028", "\ufeff", "%d"}))
	rapid.Check(t, func(r *rapid.T) {
		files := pets(t, rapid.SliceOfNDistinct(name, 2, 4, rapid.ID).Draw(r, "classes")...)
		rules, err := check.DraftRules(t.Context(), "data", check.Options{Shards: shard.Options{Store: diskOf(t, files)}})
		require.NoError(r, err)
		files["rules.yaml"] = rules
		report := verify(t, files, check.Options{Rules: "data/rules.yaml", Strict: true})
		require.Empty(r, report.Problems, "%s", rules)
		require.GreaterOrEqual(r, len(report.Rules), 6)
	})
}

func TestSpilledHashesFindTheSameRepeats(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	files := fixture.Files{"a.tfrecord": plain(rows(0, 9000)...), "b.tfrecord": plain(rows(0, 2)...)}
	found := faults(t, files, check.Options{Deep: true}.WithHashMemory(20_000))
	assert.Contains(t, found, "(row 1): its key is repeated")
	assert.Equal(t, faults(t, files, check.Options{Deep: true}), found)
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

// TensorFlow 2.19 reads only the first part of each list that is marked, or refuses it.
func TestListsInSeveralRunsGetAWarning(t *testing.T) {
	field := func(tag byte, body string) string { return fmt.Sprintf("%c%c%s", tag, len(body), body) }
	const ints, texts = 0x1a, 0x0a
	packed, lone := field(0x0a, "\x01\x02"), "\x08\x03"
	for feature, scattered := range map[string]bool{
		field(ints, packed): false, field(ints, lone+lone): false, field(texts, packed+packed): false,
		field(ints, packed+packed): true, field(ints, packed+lone): true, field(ints, lone+packed): true,
		field(ints, lone) + field(ints, lone): true, field(texts, packed) + field(texts, packed): true,
	} {
		payload := []byte(field(0x0a, field(0x0a, field(0x0a, "n")+field(0x12, feature))))
		files := publish(t, shard.Manifest{}, record.None, [][]byte{payload, payload})
		report := sameOnCluster(t, files, check.Options{Deep: true})
		assert.Empty(t, report.Problems)
		if assert.Equal(t, scattered, len(report.Warnings) == 1, "%q", feature) && scattered {
			assert.ErrorContains(t, report.Warnings, `record 0 at byte 0: feature "n" is written in several runs, in 2 records`)
			assert.Len(t, verify(t, files, check.Options{Deep: true, Strict: true}).Problems, 1)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("drift: &d 2%\nsplits: {a: {samples: 1, drift: *d, classes: {b: 2}}}\nsizes: {width: {min: 1}}\nids: {label: {0: b}}\nrequire: {c: any}\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if rules, err := check.ParseRules(text); err == nil {
			require.Positive(t, rules)
		}
	})
}
