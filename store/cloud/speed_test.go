package cloud_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/cloudtest"
)

// BenchmarkRead times whole runs of the command TFSHARD_COMMAND on the photo shards in the folder TFSHARD_SHARDS: from
// the disk, and by both protocols from a light server with 50 ms of latency. TFSHARD_FLAGS adds flags.
func BenchmarkRead(b *testing.B) {
	command, folder := os.Getenv("TFSHARD_COMMAND"), os.Getenv("TFSHARD_SHARDS")
	if command == "" || folder == "" {
		b.Skip("TFSHARD_COMMAND and TFSHARD_SHARDS are not set")
	}
	names, err := filepath.Glob(filepath.Join(folder, "*.tfrecord"))
	require.NoError(b, err)
	require.NotEmpty(b, names)
	server := cloudtest.ServeFolder(b, filepath.Dir(folder), 50*time.Millisecond)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server, "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "any", "AWS_SECRET_ACCESS_KEY": "any", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		b.Setenv(name, value)
	}
	stem, _, _ := strings.Cut(filepath.Base(names[0]), "-")
	bucket := "s3://bucket/" + filepath.Base(folder)
	web := fmt.Sprintf("%s/bucket/%s/%s@%d.tfrecord", server, filepath.Base(folder), stem, len(names))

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
