package cli_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/cli"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/record"
)

// call runs the command, which must end with the given code, and returns its output.
func call(t *testing.T, code int, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	require.Equal(t, code, cli.Program{}.Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr), "%v: %s", args, &stderr)
	return stdout.String()
}

const (
	interopPage = "../docs/migrate.md"
	// redsAndLabels is what every loader must make of packPets's two sets.
	redsAndLabels = `[[[10,0],[20,0],[30,1]], [[10,"7"],[20,"Tom Kitten"],[30,"犬"]]]`
)

// packPets packs photos into data by class and into texts/data by name, and returns a function that names a path beside those.
func packPets(t *testing.T, schema string) func(name string) string {
	folder := fixture.Files{
		"photos/cat/a.png": fixture.PNG(8, 6, 10), "photos/cat/b.png": fixture.PNG(200, 9, 20), "photos/dog/c.png": fixture.PNG(8, 6, 30),
		"texts/names.csv": []byte("path,label\ncat/a.png,7\ncat/b.png,Tom Kitten\ndog/c.png,犬\n"),
		"table.csv":       []byte("path,label,box,age\ndog/c.png,Rex,0.25 0.5 0.5 0.25,3\n"),
	}.Write(t)
	at := func(name string) string { return filepath.Join(folder, name) }
	call(t, 0, "", "pack", at("photos"), at("data"), "--shards", "2", "--schema", schema)
	call(t, 0, "", "pack", at("photos"), at("texts/data"), "--labels", at("texts/names.csv"), "--label-kind", "text", "--schema", schema)
	return at
}

func TestPyTorchAndDALILoadOurShardsAsDocumented(t *testing.T) {
	for environment, heading := range map[string]string{"torch": "PyTorch", "dali": "DALI"} {
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			at := packPets(t, "tfshard")
			assert.JSONEq(t, redsAndLabels, string(testenv.Python(t, environment, "testdata/run_snippet.py", interopPage, at(""), heading)))
		})
	}
}

func TestTensorFlowAndTFDSReadOursAndWeReadTheirs(t *testing.T) {
	t.Parallel()
	at := packPets(t, "tfds")
	table := []string{"--labels", at("table.csv"), "--boxes", "box"}
	call(t, 0, "", append([]string{"pack", at("photos"), at("columns"), "--schema", "tfds", "--columns", "age:int"}, table...)...)
	call(t, 0, "", append([]string{"pack", at("photos"), at("imagenet"), "--schema", "imagenet", "--label-kind", "class", "--compression", "gzip"}, table...)...)
	testenv.Python(t, "tfds", "testdata/judge_tfds.py", interopPage, at(""))
	seen, err := os.ReadFile(at("seen.json"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"tf.data":`+redsAndLabels+`, "TFDS":`+redsAndLabels+`, "classes":["cat","dog"],
		"imagenet":[{"image/class/label":1, "image/class/text":"Rex", "image/width":8, "image/object/bbox/ymax":[0.75]}],
		"columns":[{"image":[6,8,3], "key":"dog/c.png", "label":"Rex", "age":[3], "objects":{"bbox":[[0.5,0.25,0.75,0.75]]}}]}`, string(seen))

	theirs := at("theirs/pets/1.0.0")
	call(t, 0, "", "verify", "--deep", theirs, "--split", "train")
	info := call(t, 0, "", "info", theirs, "--json")
	assert.Contains(t, info, `"classes":[{"id":0,"name":"owl","count":3},{"id":1,"name":"cat","count":1}]`)
	assert.Contains(t, info, `"box_classes":[{"id":0,"name":"owl","count":0},{"id":1,"name":"cat","count":3}]`)
	batches := call(t, 0, "", "read", theirs, "--split", "train", "--batch", "1", "--list")
	assert.Contains(t, batches, `"keys":["1.png"],"shape":[1,6,8,3],"classes":[1],"boxes":[[[2,3,6,4.5]]],"box_classes":[[1]]`)
	assert.Contains(t, batches, `"keys":["0.png"],"shape":[1,6,8,3],"classes":[0],"boxes":[[]]`)

	for _, name := range []string{"tensorflow", "tensorflowGZIP", "tensorflowZLIB"} {
		file := at(name + ".tfrecord")
		assert.Contains(t, call(t, 0, "", "read", file, "--charset", "证验", "--list"), `"texts":["验证"]`)
		call(t, 0, call(t, 0, "", "cat", file, "--full"), "pack", "-", at(name))
		assert.Equal(t, call(t, 0, "", "cat", file, "--raw"), call(t, 0, "", "cat", at(name), "--raw"))
	}
}

var manifestMember = regexp.MustCompile(`,"manifest":"[^"]*"}$`)

func TestEveryCommandOnEveryPublicFile(t *testing.T) {
	text, err := os.ReadFile(testenv.Corpus(t, "tfrecord", "expected.json"))
	require.NoError(t, err)
	var expected struct {
		Files map[string]struct {
			Records int
			Digest  string `json:"payloads_sha256"`
			Type    string `json:"payload_type"`
		}
	}
	require.NoError(t, json.Unmarshal(text, &expected))
	require.NotEmpty(t, expected.Files)
	for name, want := range expected.Files {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, folder := testenv.Corpus(t, "tfrecord", name), t.TempDir()
			at := func(name string) string { return filepath.Join(folder, name) }
			counts := func(args ...string) {
				var result struct{ Records int }
				require.NoError(t, json.Unmarshal([]byte(call(t, 0, "", append(args, "--json")...)), &result))
				assert.Equal(t, want.Records, result.Records, args)
			}
			counts("verify", file)
			counts("index", file, "--out", at("index"))
			counts("repair", file, at("repaired"))
			counts("reshard", file, at("resharded"), "--shards", "3", "--compression", "snappy")
			assert.Contains(t, call(t, 0, "", "info", file, "--json"), fmt.Sprintf(`"payloads":{%q:%d}`, want.Type, want.Records))
			assert.Equal(t, want.Digest, fmt.Sprintf("%x", sha256.Sum256([]byte(call(t, 0, "", "cat", at("resharded"), "--raw")))))

			full := call(t, 0, "", "cat", file, "--full")
			assert.True(t, strings.HasSuffix(full, call(t, 0, "", "get", file, fmt.Sprint(want.Records-1), "--full")))
			call(t, 0, full, "pack", "-", at("packed"))
			again := strings.Split(call(t, 0, "", "cat", at("packed"), "--full"), "\n")
			require.Len(t, again, want.Records+1)
			for i, line := range strings.Split(full, "\n") {
				_, content, _ := strings.Cut(line, `"split":"`)
				_, content, _ = strings.Cut(content, `"`)                // A split's name may have been made fit for a file's.
				record := manifestMember.ReplaceAllString(again[i], "}") // Packing may have found a charset.
				require.True(t, strings.HasSuffix(record, content), "record %d", i)
			}
			imageCommands(t, file, at, counts)
		})
	}
}

func imageCommands(t *testing.T, file string, at func(string) string, counts func(...string)) {
	writer, _, _ := strings.Cut(filepath.Base(file), "-")
	flags, hasImages := map[string][]string{"captcha_trainer": nil, "raccoon": nil, "datumaro": nil, "dareblopy": {"--image-feature", "data", "--raw", "shape:chw"}}[writer]
	if !hasImages {
		for _, args := range [][]string{{"read", file}, {"extract", file, at("files")}, {"preview", file, at("sheet.png")}} {
			assert.Contains(t, call(t, 1, "", append(args, "--json")...), `"record":`)
		}
		return
	}
	read := []string{"read", file, "--transform", "resize=16"}
	if writer == "captcha_trainer" {
		read = append(read, "--charset", "digits")
	}
	counts(append(read, flags...)...)
	counts(append([]string{"extract", file, at("files")}, flags...)...)
	counts("pack", at("files/pack.yml"), at("repacked"))
	call(t, 0, "", append([]string{"preview", file, at("sheet.png")}, flags...)...)
	call(t, 0, "", append([]string{"preview", file, at("page.html"), "--limit", "2"}, flags...)...)
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for line := range strings.Lines(call(t, 0, "", "--generate-shell-completion")) {
		if name, _, _ := strings.Cut(strings.TrimSpace(line), ":"); name != "help" {
			_, description, _ := strings.Cut(call(t, 0, "", name, "--help"), "DESCRIPTION:")
			assert.Contains(t, description, "tfshard "+name+" ")
		}
	}
}

func TestTheRecordedSizeDecidesTheFrameOfBoxes(t *testing.T) {
	const turned, kept = `[[[6,0,8,8]]]`, `[[[0,0,4,4]]]`
	for _, c := range []struct {
		width, height int
		boxes         string
		verifyCode    int
	}{{16, 8, turned, 0}, {8, 16, kept, 0}, {5, 5, "", 1}} {
		example := fixture.Features{
			"image/encoded": fixture.Oriented(fixture.JPEG(16, 8, 0), 6), "image/width": c.width, "image/height": c.height,
			"image/object/bbox/xmin": []float32{0}, "image/object/bbox/ymin": []float32{0},
			"image/object/bbox/xmax": []float32{0.5}, "image/object/bbox/ymax": []float32{0.25},
		}.Example()
		folder := fixture.Files{"a.record": fixture.Records(record.None, example)}.Write(t)
		assert.Contains(t, call(t, c.verifyCode, "", "read", folder, "--list"), c.boxes)
		assert.Equal(t, c.verifyCode == 1, strings.Contains(call(t, c.verifyCode, "", "verify", "--deep", folder, "--json"), "EXIF rotation"))
	}
}
