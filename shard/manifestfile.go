package shard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// ErrManifestDamaged means that a file which describes a set cannot be trusted.
var ErrManifestDamaged = errors.New("the file is damaged")

// sealedManifest is a manifest as it is stored.
type sealedManifest struct {
	*Manifest
	Seal string `json:"manifest_checksum"`
}

// sealOf returns the checksum of a manifest's other members, as compact JSON with
// sorted names. So it covers members that a later release adds, and survives a formatter.
func sealOf(text []byte) string {
	var members map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&members) // Callers have made or parsed the text.
	delete(members, "manifest_checksum")
	var canonical bytes.Buffer
	encoder := json.NewEncoder(&canonical)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(members)
	return fmt.Sprintf("%08x", crc32.Checksum(bytes.TrimSpace(canonical.Bytes()), castagnoli))
}

// text returns the content of the manifest's file.
func (m *Manifest) text() []byte {
	return marshal(sealedManifest{m, sealOf(marshal(m))})
}

func marshal(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // Strings and integers cannot fail.
	return text.Bytes()
}

func parseManifest(text []byte) (*Manifest, error) {
	stored := sealedManifest{Manifest: new(Manifest)}
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrManifestDamaged, err)
	}
	// A later version may compute its checksum in another way, so validate comes first.
	err := stored.validate()
	switch seal := sealOf(text); {
	case err != nil && stored.Seal != seal:
		return nil, fmt.Errorf("%w, or %w", ErrManifestDamaged, err)
	case stored.Seal != seal:
		return nil, fmt.Errorf("%w or was edited: its manifest_checksum is %q, and its content gives %q", ErrManifestDamaged, stored.Seal, seal)
	case err != nil:
		return nil, err
	}
	return stored.Manifest, nil
}

// readManifest returns tfshard's own manifest, or nil if the folder has none.
func readManifest(ctx context.Context, files store.Store, folder string) (*Manifest, error) {
	return readOptional(ctx, files, store.Join(folder, ManifestName), parseManifest)
}

// readAnyManifest is readManifest, but takes TFDS's description of the folder as second best.
func readAnyManifest(ctx context.Context, files store.Store, folder string) (*Manifest, error) {
	manifest, err := readManifest(ctx, files, folder)
	if manifest != nil || err != nil {
		return manifest, err
	}
	if manifest, err = readOptional(ctx, files, store.Join(folder, tfdsInfoName), parseTFDS); manifest != nil {
		err = manifest.readTFDSClasses(ctx, files, folder)
	}
	return manifest, err
}

// readManifestAt reads a manifest of either kind, whatever its name.
func readManifestAt(ctx context.Context, files store.Store, path string) (*Manifest, error) {
	text, err := readText(ctx, files, path)
	if err != nil {
		return nil, err
	}
	manifest, err := parseTFDS(text)
	if manifest != nil {
		err = manifest.readTFDSClasses(ctx, files, store.Dir(path))
	} else if err == nil {
		manifest, err = parseManifest(text)
	}
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	return manifest, nil
}

// readOptional parses a file, and returns nil if there is none.
func readOptional[T any](ctx context.Context, files store.Store, path string, parse func([]byte) (*T, error)) (*T, error) {
	text, err := readText(ctx, files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value, err := parse(text)
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	return value, nil
}

func readText(ctx context.Context, files store.Store, path string) ([]byte, error) {
	text, err := store.AppendFile(ctx, files, nil, path)
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}
