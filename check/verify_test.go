package check_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/fixture"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

func example(image []byte, class int64) []byte {
	var builder proto.Builder
	builder.Bytes("image", image)
	builder.Ints("label", class)
	return builder.Append(nil)
}

func publish(t *testing.T, shards ...[][]byte) fixture.Files {
	folder := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, shard.DraftOptions{}, shard.Manifest{Classes: []string{"a"}}, record.None, shards...))
	return fixture.Read(t, folder)
}

// faults gives the messages for each file.
func faults(t *testing.T, files fixture.Files, options check.Options) map[string]string {
	report, err := check.Verify(t.Context(), []string{files.Write(t)}, options)
	require.Equal(t, report.Problems.Err(), err)
	found := map[string]string{}
	for _, fault := range report.Problems {
		found[filepath.Base(fault.File)] += fault.Error() + "\n"
	}
	return found
}

func TestEveryBadShardIsReported(t *testing.T) {
	two := [][]byte{[]byte("first"), []byte("second")}
	files := publish(t, two, two, two, two)
	assert.Empty(t, faults(t, files, check.Options{}))

	name := func(i int) string { return shard.Name("train", i, 4) }
	files[name(0)][13]++
	files[name(0)][35]++
	files[name(1)] = files[name(1)][:21]
	delete(files, name(2))
	files["extra.tfrecord"] = files[name(3)]
	found := faults(t, files, check.Options{})
	assert.Len(t, found, 4)
	assert.Regexp(t, "record 0 at byte 0: payload checksum.*\n.*record 1 at byte 21: payload checksum", found[name(0)])
	assert.Contains(t, found[name(1)], "it ends after 1 record")
	assert.Contains(t, found[name(2)], "does not exist")
	assert.Contains(t, found["extra.tfrecord"], "does not list")

	maps.DeleteFunc(files, func(name string, _ []byte) bool { return filepath.Ext(name) != ".tfrecord" })
	assert.Contains(t, faults(t, files, check.Options{})[name(2)], "gap")
}

func TestNoRecordsIsAFailure(t *testing.T) {
	assert.NotEmpty(t, faults(t, fixture.Files{"a.tfrecord": nil}, check.Options{}))
	assert.NotEmpty(t, faults(t, fixture.Files{"notes.txt": nil}, check.Options{}))
}

func TestDeepChecksExamplesImagesAndLabels(t *testing.T) {
	photo := fixture.JPEG(64, 64, 0)
	files := publish(t, [][]byte{example(photo, 0), []byte("text"), example(photo[:len(photo)-99], 0), example(photo, 1)})
	assert.Empty(t, faults(t, files, check.Options{}))
	assert.Regexp(t, "^.*record 1 .*\n.*record 2 .*JPEG.*\n.*record 3 .*class is 1.*\n$", faults(t, files, check.Options{Deep: true})[shard.Name("train", 0, 1)])
}
