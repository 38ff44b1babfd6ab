package transform_test

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/transform"
)

// noise returns an image of random pixels: "gray", "rgb", or "deep" for 16-bit gray.
func noise(seed uint64, width, height int, kind string) image.Image {
	source, bounds := rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}), image.Rect(0, 0, width, height)
	switch kind {
	case "gray":
		m := image.NewGray(bounds)
		_, _ = source.Read(m.Pix)
		return m
	case "deep":
		m := image.NewGray16(bounds)
		_, _ = source.Read(m.Pix)
		return m
	}
	m := image.NewRGBA(bounds)
	for y := range height {
		for x := range width {
			v := source.Uint64()
			m.SetRGBA(x, y, color.RGBA{uint8(v), uint8(v >> 8), uint8(v >> 16), 255})
		}
	}
	return m
}

func asPNG(t require.TestingT, m image.Image) []byte {
	var file bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, m))
	return file.Bytes()
}

func asJPEG(t require.TestingT, m image.Image) []byte {
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, m, nil))
	return file.Bytes()
}

func parse(t require.TestingT, spec string) transform.Pipeline {
	pipeline, err := transform.Parse(spec)
	require.NoError(t, err)
	return pipeline
}

func compile(t require.TestingT, spec string, options transform.Options) *transform.Plan {
	plan, err := transform.Compile(parse(t, spec), options)
	require.NoError(t, err)
	return plan
}

// result is a finished job.
type result struct {
	transform.Job
	Err error
}

func run(plan *transform.Plan, job transform.Job) result {
	err := plan.NewWorker().Run(&job)
	return result{job, err}
}

// runAll uses one worker, so that whatever a job leaves behind meets the next.
func runAll(t require.TestingT, worker *transform.Worker, jobs []transform.Job) {
	for i := range jobs {
		require.NoError(t, worker.Run(&jobs[i]))
	}
}
