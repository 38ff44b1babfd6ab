package dump

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// A stamp carries a set's manifest on a line of the full form, so that it survives any filter
// of lines. It is "DIGEST:CONTENT", or the digest alone where the content would dwarf the record.
// The content is compressed JSON in base64, so that grep does not find every class on every line.
type stamp string

// stampOf describes all of a manifest but its shards. It is empty where there is nothing to describe.
func stampOf(manifest *shard.Manifest) stamp {
	text, _ := json.Marshal(manifest.Description) // Nothing in it can fail, and neither can a Buffer.
	if string(text) == "{}" {
		return ""
	}
	var packed bytes.Buffer
	compressor, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_, _ = compressor.Write(text)
	_ = compressor.Close()
	return stamp(fmt.Sprintf("%016x:%s", xxh3.Hash(text), base64.StdEncoding.EncodeToString(packed.Bytes())))
}

func (s stamp) digest() stamp {
	digest, _, _ := strings.Cut(string(s), ":")
	return stamp(digest)
}

// description reads a stamp back. For a digest alone, it looks beside the shard that the line came from.
func (s stamp) description(ctx context.Context, file string, from shard.Options) (d schema.Description, _ error) {
	const maxSize = 256 << 20
	if s == s.digest() && !strings.Contains(file, "://") { // A line must not cause a request to a host.
		if set, err := shard.Open(ctx, file, from); err == nil && set.Manifest != nil && stampOf(set.Manifest).digest() == s {
			s = stampOf(set.Manifest)
		}
	}
	_, content, whole := strings.Cut(string(s), ":")
	if !whole {
		return d, errors.New(`its set's manifest is neither on an earlier line nor beside its "file": keep the first line that cat prints`)
	}
	text := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(content)))
	if err := json.NewDecoder(io.LimitReader(text, maxSize)).Decode(&d); err != nil {
		return d, errors.New(`its "manifest" is damaged`)
	}
	return d, nil
}
