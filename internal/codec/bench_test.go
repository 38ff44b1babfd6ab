package codec

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

var benchImages = flag.String("images", "", "a `pattern` that matches the image files to benchmark")

// BenchmarkFiles reports the time for one file. Many different files keep the
// processor from learning their branches:
//
//	go test ./internal/codec -run - -bench Files -images '/data/captchas/*.png'
func BenchmarkFiles(b *testing.B) {
	if *benchImages == "" {
		b.Skip("-images is not set")
	}
	var files [][]byte
	for _, path := range glob(b, *benchImages) {
		files = append(files, read(b, path))
	}
	var d Decoder
	for _, name := range []string{"gray", "rgb"} {
		b.Run(name, func(b *testing.B) {
			job := Job{Gray: name == "gray", Out: new(pixel.Image)}
			for i := 0; b.Loop(); i++ {
				job.Data = files[i%len(files)]
				require.NoError(b, d.Decode(&job))
			}
		})
	}
	b.Run("check", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			require.NoError(b, d.Check(files[i%len(files)]))
		}
	})
	b.Run("encode", func(b *testing.B) { benchmarkEncode(b, files[:min(len(files), 100)]) })
}

func benchmarkEncode(b *testing.B, files [][]byte) {
	var images []*pixel.Image
	for _, data := range files {
		h, _ := ReadHeader(data)
		images = append(images, decoded(b, Job{Data: data, Gray: h.Gray}))
	}
	var e Encoder
	var stored []byte
	var err error
	for i := 0; err == nil && b.Loop(); i = (i + 1) % len(files) {
		stored, err = e.Append(stored[:0], images[i], Sniff(files[i]), 90)
	}
	require.NoError(b, err)
}
