package check_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
)

func faultsOf(t *testing.T, file []byte) string {
	return faults(t, fixture.Files{"a.tfrecord": file}, check.Options{})
}

func TestOtherFilesAreCalledWhatTheyAre(t *testing.T) {
	var zipped, tarred, gzipped bytes.Buffer
	shards := fstest.MapFS{"a.tfrecord": {Data: plain(rows(0, 3)...)}}
	zipWriter, tarWriter, gzipWriter := zip.NewWriter(&zipped), tar.NewWriter(&tarred), gzip.NewWriter(&gzipped)
	require.NoError(t, errors.Join(zipWriter.AddFS(shards), zipWriter.Close(), tarWriter.AddFS(shards), tarWriter.Close()))
	_, err := gzipWriter.Write(tarred.Bytes())
	require.NoError(t, errors.Join(err, gzipWriter.Close()))

	for want, file := range map[string][]byte{
		"a Git LFS pointer":         []byte("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"),
		"an HTML page":              []byte("\ufeff\n<!doctype html><title>404</title>"),
		"an XML document":           []byte(`<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>`),
		`text that starts "Not Fou`: []byte("Not Found"),
		`an image \(PNG\)`:          fixture.PNG(4, 4, 0),
		`an image \(JPEG\)`:         fixture.JPEG(4, 4, 0),
		"a zip archive":             zipped.Bytes(),
		"a tar archive":             tarred.Bytes(),
		"gzip around a tar archive": gzipped.Bytes(),
		"all zeros":                 make([]byte, 200000),
	} {
		assert.Regexp(t, "^a.tfrecord: not a TFRecord file: it is "+want+".*\n$", faultsOf(t, file))
	}
	assert.Regexp(t, "^.*damaged in its first bytes\n$", faultsOf(t, append(make([]byte, 200000), plain(rows(0, 1)...)...)))
}

func TestLineEndConversionIsNamed(t *testing.T) {
	lf, crlf := []byte("\n"), []byte("\r\n")
	var photos [][]byte
	for seed := range 20 {
		pixels := make([]byte, 30000)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(pixels)
		photos = append(photos, example("image", pixels))
	}
	for _, file := range [][]byte{plain(rows(0, 1)...), plain(rows(0, 900)...), plain(photos...), fixture.Records(record.Gzip, photos...)} {
		always := bytes.ReplaceAll(file, lf, crlf)
		assert.Regexp(t, "^.*converted from LF to CRLF.*\n$", faultsOf(t, always))
		assert.Regexp(t, "^.*converted from LF to CRLF.*\n$", faultsOf(t, bytes.ReplaceAll(bytes.ReplaceAll(file, crlf, lf), lf, crlf)))
		assert.NotContains(t, faultsOf(t, slices.Delete(slices.Clone(file), 20, 45)), "line ends")
		assert.NotContains(t, faultsOf(t, file[:len(file)-1]), "line ends")
	}
	for _, file := range [][]byte{plain(photos...), plain(example("image", fixture.PNG(4, 4, 0)), example("image", fixture.PNG(4, 4, 1)))} {
		assert.Regexp(t, "^.*converted from CRLF to LF.*\n$", faultsOf(t, bytes.ReplaceAll(file, crlf, lf)))
	}
}
