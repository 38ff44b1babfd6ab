package shardio

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	_ "github.com/tfshard/tfshard/store/cloud"
)

func TestMain(m *testing.M) {
	log.LogLevel = "warn"
	beam.Init()
	os.Exit(m.Run())
}

func runPipeline(t *testing.T, build func(beam.Scope)) error {
	pipeline, scope := beam.NewPipelineWithRoot()
	build(scope)
	_, err := beam.Run(t.Context(), "prism", pipeline)
	return err
}

func photos(count int) fixture.Files {
	images := fixture.Files{}
	for n := range count {
		images[fmt.Sprintf("class%d/%03d.png", n%3, n)] = fixture.PNG(10, 10, n)
	}
	return images
}

// contentOf reads every file below a folder or a URL, hidden ones too.
func contentOf(t *testing.T, folder string) fixture.Files {
	content := fixture.Files{}
	for entry, err := range files.List(context.Background(), folder) {
		if os.IsNotExist(err) {
			break
		}
		require.NoError(t, err)
		path := address.Join(folder, entry.Name())
		if entry.IsDir() {
			for name, below := range contentOf(t, path) {
				content[entry.Name()+"/"+name] = below
			}
			continue
		}
		content[entry.Name()], err = fileio.AppendFile(t.Context(), files, nil, path)
		require.NoError(t, err)
	}
	return content
}
