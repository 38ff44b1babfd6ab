package extract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/extract"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	_ "github.com/tfshard/tfshard/source/parquet"
)

func export(t *testing.T, format string) (data, exported string) {
	files := fixture.Files{
		"train/a.b.png": fixture.PNG(4, 4, 1), "train/c.png": fixture.PNG(4, 4, 2), "test/d.jpg": fixture.JPEG(4, 4, 3),
		"metadata.jsonl": []byte(`{"file_name": "train/a.b.png", "other_file_name": "train/c.png", "label": 2, "tags": ["x", "y"], "objects": {"bbox": [[1, 1, 2, 2]], "category": ["z"]}}
{"file_name": "train/c.png", "other_file_name": "train/c.png", "label": 0, "weight": 0.25}
{"file_name": "test/d.jpg", "other_file_name": "train/c.png", "label": -1}`),
	}
	data, exported = pack(t, source.Folder(files.Write(t), source.Options{})), t.TempDir()
	in, err := inspect.Open(t.Context(), data, shard.Options{})
	require.NoError(t, err)
	report, err := extract.Run(t.Context(), in, exported, extract.Options{Format: format})
	require.NoError(t, err)
	assert.Equal(t, 3, report.Records)
	assert.Empty(t, report.LeftOut)
	return data, exported
}

func TestPackingAContainerGivesTheSameShards(t *testing.T) {
	for _, format := range []string{"webdataset", "parquet"} {
		data, exported := export(t, format)
		want, got := fixture.Read(t, data), fixture.Read(t, pack(t, source.At(exported, source.Options{})))
		for _, name := range []string{"train-00000-of-00001.tfrecord", "test-00000-of-00001.tfrecord"} {
			require.NotEmpty(t, want[name])
			assert.Equal(t, want[name], got[name], format)
		}
	}
}

func TestTheirOwnLibrariesReadContainers(t *testing.T) {
	_, tars := export(t, "webdataset")
	_, tables := export(t, "parquet")
	out := testenv.Python(t, "data-judges", "testdata/read_containers.py", tars, tables)
	assert.Equal(t, strings.Repeat(fmt.Sprintf("train/c.png 0 [] 0.25 [] %x\n", fixture.PNG(4, 4, 2)), 2)+
		strings.Repeat(fmt.Sprintf("train/a.b.png 2 ['x', 'y'] None [0.25, 0.25, 0.5, 0.5] %x\n", fixture.PNG(4, 4, 1)), 2), string(out))
}
