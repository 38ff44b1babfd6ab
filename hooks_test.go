package tfshard

import (
	"os"
	"testing"

	"github.com/dlclark/regexp2/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func readYAML(t *testing.T, path string, into any) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, into))
}

func TestThePreCommitHookTakesShardsAndNoCheckpoints(t *testing.T) {
	var hooks []struct{ Files string }
	readYAML(t, ".pre-commit-hooks.yaml", &hooks)
	for path, want := range map[string]bool{
		"a.tfrecord": true, "train-00000-of-00002": true, "data-00000-of-00002.gz": true, "d/tfshard.json": true, "a.tfrecord-00000-of-00002": true,
		"ckpt-1.data-00000-of-00001": false, "variables/variables.data-00000-of-00001": false, "model-00001-of-00002.safetensors": false,
	} {
		matches, err := regexp2.MustCompile(hooks[0].Files).MatchString(path)
		require.NoError(t, err)
		assert.Equal(t, want, matches, path)
	}
}

func TestTheActionPastesNoInputIntoAScript(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	readYAML(t, "action.yml", &action)
	require.NotEmpty(t, action.Runs.Steps)
	for _, step := range action.Runs.Steps {
		assert.NotContains(t, step.Run, "${{")
	}
}
