package cli_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
)

// textures is a made-up set with the layout and the counts of the Describable Textures.
type textures struct {
	files      fixture.Files
	lists      map[string][]string // Of keys, by names such as train3.
	attributes map[string][]int    // By key.
}

const textureClasses, texturesInClass = 47, 120

func textureName(class int) string { return fmt.Sprintf("texture%02d", class) }

func drawTextures(random *rand.Rand) textures {
	set := textures{fixture.Files{"dtd/imdb/imdb.mat": {1}, "dtd/images/texture45/.directory": {1}}, map[string][]string{}, map[string][]int{}}
	photo, joint := fixture.JPEG(8, 8, 0), []string{}
	for class := range textureClasses {
		var keys []string
		for n := range texturesInClass {
			key := fmt.Sprintf("%s/%[1]s_%04d.jpg", textureName(class), n)
			keys, set.files["dtd/images/"+key] = append(keys, key), append(slices.Clip(photo), key...)
			set.attributes[key] = []int{(class + n + 1) % textureClasses, class}[n%2:]
			line := key + " "
			for _, attribute := range set.attributes[key] {
				line += textureName(attribute) + " "
			}
			joint = append(joint, line)
		}
		for fold := 1; fold <= 10; fold++ {
			for i, n := range random.Perm(len(keys)) {
				list := fmt.Sprint([]string{"train", "val", "test"}[i%3], fold)
				set.lists[list] = append(set.lists[list], keys[n])
			}
		}
	}
	slices.Reverse(joint)
	set.files["dtd/labels/labels_joint_anno.txt"] = []byte(strings.Join(joint, "\n") + "\n")
	for name, keys := range set.lists {
		set.files["dtd/labels/"+name+".txt"] = []byte(strings.Join(keys, "\n") + "\n")
	}
	return set
}

func shuffledTarGz(t *testing.T, files fixture.Files, random *rand.Rand) []byte {
	var archive bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	writer, names := tar.NewWriter(compressed), slices.Sorted(maps.Keys(files))
	for _, i := range random.Perm(len(names)) {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: names[i], Size: int64(len(files[names[i]]))}))
		_, _ = writer.Write(files[names[i]]) // Close reports a failure.
	}
	require.NoError(t, writer.Close())
	require.NoError(t, compressed.Close())
	return archive.Bytes()
}

func TestTheTexturesRecipePacksAndReadsAFold(t *testing.T) {
	if testing.Short() {
		t.Skip("it packs 5,640 images")
	}
	random := rand.New(rand.NewPCG(1, 0))
	set := drawTextures(random)
	archive := shuffledTarGz(t, set.files, random)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write(archive)
	}))
	defer server.Close()

	recipe, err := os.ReadFile("../recipes/dtd.yml")
	require.NoError(t, err)
	recipe = regexp.MustCompile(`(?m)^source: .*`).ReplaceAll(recipe, []byte("source: "+server.URL+"/dtd.tar.gz"))
	require.Contains(t, string(recipe), server.URL)
	folder := fixture.Files{"dtd.yml": recipe}.Write(t)
	run := func(args ...string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), "tfshard", args...)
		command.Dir = folder
		return command.CombinedOutput()
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(archive))
	output, err := run("pack", "dtd.yml", "data", "--download-dir", "cache")
	require.Error(t, err)
	require.Contains(t, string(output), "its SHA-256 is "+digest+", and e42855a5")

	from := []string{"dtd.yml", "--download-dir", "cache", "--sha256", digest, "--fold", "10"}
	output, err = run(slices.Concat([]string{"pack"}, from, []string{"data"})...)
	require.NoError(t, err, "%s", output)

	for split, source := range map[string][]string{"train": {"data"}, "val": {"data"}, "test": from} {
		output, err := run(append([]string{"read", "--split", split, "--batch", "2000", "--list", "--transform", "gray", "--features", "attributes:int64:*"}, source...)...)
		require.NoError(t, err, "%s", output)
		var batch struct {
			Keys     []string
			Classes  []int
			Features struct{ Attributes [][]int }
		}
		require.NoError(t, json.Unmarshal(output, &batch))
		require.Len(t, batch.Keys, 1880)
		assert.Equal(t, slices.Sorted(slices.Values(set.lists[split+"10"])), slices.Sorted(slices.Values(batch.Keys)))
		for i, key := range batch.Keys {
			require.Equal(t, path.Dir(key), textureName(batch.Classes[i]))
			require.Equal(t, set.attributes[key], batch.Features.Attributes[i])
		}
	}
	output, _ = run(slices.Concat([]string{"pack"}, from[:5], []string{"other", "--fold", "11"})...)
	assert.Contains(t, string(output), "among 1, 2, 3, 4, 5, 6, 7, 8, 9, 10\n")
	assert.EqualValues(t, 2, requests.Load(), "the one that was not kept, and one for all later runs")
}
