package cloud_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/fileio"
	"github.com/tfshard/tfshard/internal/testing/cloudtest"
	"github.com/tfshard/tfshard/store"
	_ "github.com/tfshard/tfshard/store/cloud"
)

// BenchmarkRead times whole runs of the command TFSHARD_COMMAND on the photo shards in the folder
// TFSHARD_SHARDS: from the disk, and from two servers with 50 ms added to each request. The plain
// web server leaves the sending to the kernel, so it shows the client's share of the cost.
func BenchmarkRead(b *testing.B) {
	command, folder := os.Getenv("TFSHARD_COMMAND"), os.Getenv("TFSHARD_SHARDS")
	if command == "" || folder == "" {
		b.Skip("TFSHARD_COMMAND and TFSHARD_SHARDS are not set")
	}
	const delay = 50 * time.Millisecond
	bucket := cloudtest.S3.Folder(b)
	names, err := filepath.Glob(filepath.Join(folder, "*.tfrecord"))
	require.NoError(b, err)
	for _, name := range names {
		content, err := os.ReadFile(name)
		require.NoError(b, err)
		require.NoError(b, fileio.WriteFile(b.Context(), store.OrDefault(nil), address.Join(bucket, address.Base(name)), content))
	}
	b.Setenv("AWS_ENDPOINT_URL_S3", cloudtest.Delay(b, cloudtest.S3.Endpoint(b), delay))
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	stem, _, _ := strings.Cut(address.Base(names[0]), "-")
	web := fmt.Sprintf("%s/%s@%d.tfrecord", cloudtest.Delay(b, server.URL, delay), stem, len(names))

	const usual = "--epochs 2 --transform rgb,random-resized-crop=224,flip,normalize=imagenet"
	for _, from := range [][2]string{{"disk", folder}, {"s3", bucket}, {"web", web}} {
		b.Run(from[0], func(b *testing.B) {
			var spent time.Duration
			for b.Loop() {
				run := exec.Command(command, append([]string{"read", from[1]}, strings.Fields(usual+" "+os.Getenv("TFSHARD_FLAGS"))...)...)
				run.Dir = b.TempDir()
				output, err := run.CombinedOutput()
				require.NoError(b, err, string(output))
				spent += run.ProcessState.UserTime() + run.ProcessState.SystemTime()
			}
			b.ReportMetric(spent.Seconds()/float64(b.N), "client-cpu-s/op")
		})
	}
}
