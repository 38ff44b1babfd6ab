package shard_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

var fewPayloads = [][]byte{[]byte("one"), []byte("two"), nil, []byte("four")}

func smallSet(t testing.TB, compression record.Compression) fixture.Files {
	disk, manifest := new(storetest.Memory), shard.Manifest{Description: schema.Description{Classes: []string{"cat"}, Features: map[string]string{"label": "int64"}}}
	require.NoError(t, fixture.Publish(t.Context(), "data", publishing.Options{Store: disk}, manifest, compression, fewPayloads))
	return disk.Files("data")
}

// setMember gives a value to each member of that name in a manifest's text.
func setMember(name string) func(text []byte, value string) []byte {
	member := regexp.MustCompile(`"` + name + `": *"\w*"`)
	return func(text []byte, value string) []byte {
		return member.ReplaceAllLiteral(text, fmt.Appendf(nil, "%q: %q", name, value))
	}
}

var setSeal, setIndexChecksum = setMember("manifest_checksum"), setMember("index_checksum")

func reseal(text []byte) []byte { return setSeal(text, shard.SealOf(text)) }

// FuzzManifest takes a text as a manifest, a pending marker, or one of TFDS's two files.
// Whatever it says, readers and writers keep to the set's folder.
func FuzzManifest(f *testing.F) {
	set, names := smallSet(f, record.Gzip), []string{setfile.Manifest, setfile.Pending, "dataset_info.json", "features.json"}
	manifest := set[setfile.Manifest]
	f.Add(uint8(0), manifest)
	f.Add(uint8(0), bytes.Replace(manifest, []byte(`"splits"`), []byte(`"schema": "tfds", "splits"`), 1))
	f.Add(uint8(1), fmt.Appendf(nil, `{"new": %s, "old": %s}`, manifest, bytes.ReplaceAll(manifest, []byte("train"), []byte("test"))))
	f.Add(uint8(2), []byte(petsInfo))
	f.Add(uint8(3), pets()["features.json"])
	f.Fuzz(func(t *testing.T, choice uint8, text []byte) {
		name := names[int(choice)%len(names)]
		described := fixture.Files{name: text}
		switch name {
		case setfile.Manifest:
			described[name] = reseal(text)
		case "features.json":
			described["dataset_info.json"] = []byte(petsInfo)
		}
		described[setfile.ShardName("train", 0, 1)] = set[setfile.ShardName("train", 0, 1)]
		disk := &storetest.Spy{Store: storetest.NewMemory(t, "data", described), Fail: func(_, path string) error {
			require.True(t, path == "." || strings.HasPrefix(filepath.ToSlash(filepath.Clean(path))+"/", "data/"), path)
			return nil
		}}
		catalog, _ := shard.Find(t.Context(), shard.Options{Store: disk}, "data")
		for _, set := range catalog.Sets() {
			if got, err := set.Record(t.Context(), 1); err == nil {
				require.Contains(t, fewPayloads[:2], got)
			}
		}
		if json.Valid(text) && fixture.Publish(t.Context(), "data", publishing.Options{Store: disk, Overwrite: true}, shard.Manifest{}, record.None, fewPayloads) == nil {
			open(t, "data", shard.Options{Store: disk})
		}
		require.Zero(t, disk.OpenFiles.Load())
	})
}

// FuzzIndex puts any index beside a shard. A record by number is then the right one,
// or, if the manifest vouches for a false index, at least one of the shard's own.
func FuzzIndex(f *testing.F) {
	name := setfile.ShardName("train", 0, 1)
	sets := []fixture.Files{smallSet(f, record.None), smallSet(f, record.Snappy)}
	for choice := range uint8(3) {
		f.Add(choice, sets[1]["index/"+name+".idx"], sets[1]["index/"+name+".blocks"])
		f.Add(choice, []byte("0 38\r\n38 16\r\n\r\n54 20"), []byte("0 0\n2 4611686018427387903\n"))
	}
	f.Fuzz(func(t *testing.T, choice uint8, index, blocks []byte) {
		check := func(files fixture.Files, trusted bool) {
			set := open(t, "data", shard.Options{Store: storetest.NewMemory(t, "data", files)})
			for n, want := range fewPayloads {
				if got, err := set.Record(t.Context(), int64(n)); !trusted {
					require.NoError(t, err)
					require.Equal(t, string(want), string(got))
				} else if err == nil {
					require.True(t, slices.ContainsFunc(fewPayloads, func(own []byte) bool { return bytes.Equal(own, got) }))
				}
			}
		}
		if i := int(choice % 3); i == len(sets) {
			check(fixture.Files{name: sets[0][name], name + ".idx": index}, false)
		} else {
			covered := [][]byte{index, slices.Concat(index, blocks)}[i]
			crc := crc32.Checksum(bytes.ReplaceAll(covered, []byte("\r"), nil), crc32.MakeTable(crc32.Castagnoli))
			manifest := reseal(setIndexChecksum(sets[i][setfile.Manifest], fmt.Sprintf("%08x", crc)))
			check(fixture.Files{name: sets[i][name], "index/" + name + ".idx": index, "index/" + name + ".blocks": blocks, setfile.Manifest: manifest}, true)
		}
	})
}

// FuzzPath finds shards by any typed path, such as a glob or name@N. Each one that opens must be a file of the disk.
func FuzzPath(f *testing.F) {
	for _, path := range []string{"data", "data/a@2.tfrecord", "d*/**/[a-c]-0000?-of-*", "data/a-{00000,00001}-of-00002.tfrecord"} {
		f.Add(path)
	}
	content := fixture.Records(record.None, fewPayloads...)
	disk := storetest.NewMemory(f, "data", fixture.Files{"a-00000-of-00002.tfrecord": content, "a-00001-of-00002.tfrecord": content, "val/b.tfrecord": content})
	longCount := regexp.MustCompile(`@\d{3}`) // Naming so many shards only takes time.
	f.Fuzz(func(t *testing.T, path string) {
		if longCount.MatchString(path) {
			return
		} else if set, err := shard.Open(t.Context(), path, shard.Options{Store: disk}); err == nil {
			got, err := set.Record(t.Context(), 0)
			require.NoError(t, err)
			require.Equal(t, fewPayloads[0], got)
		}
	})
}
