package shard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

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
	var crc setfile.CRC
	_, _ = crc.Write(bytes.TrimSpace(canonical.Bytes()))
	return crc.String()
}

// Encode returns the content of the manifest's file.
func (m *Manifest) Encode() []byte {
	return setfile.JSON(sealedManifest{m, sealOf(setfile.JSON(m))})
}

func parseManifest(text []byte) (*Manifest, error) {
	manifest := new(Manifest)
	return manifest, manifest.Decode(text)
}

// Decode reads the content of a manifest's file, and refuses it unless its checksum holds.
func (m *Manifest) Decode(text []byte) error {
	stored := sealedManifest{Manifest: m}
	if err := json.Unmarshal(text, &stored); err != nil {
		return fmt.Errorf("%w: %w", setfile.ErrManifestDamaged, err)
	}
	// A later version may compute its checksum in another way, so Validate comes first.
	err := stored.Validate()
	switch seal := sealOf(text); {
	case err != nil && stored.Seal != seal:
		return fmt.Errorf("%w, or %w", setfile.ErrManifestDamaged, err)
	case stored.Seal != seal:
		return fmt.Errorf("%w or was edited: its manifest_checksum is %q, and its content gives %q", setfile.ErrManifestDamaged, stored.Seal, seal)
	}
	return err
}

// readAnyManifest returns a folder's own manifest, or else TFDS's description of it, or else nil.
// The folder's listing, if it is not nil, spares a request for the second.
func readAnyManifest(ctx context.Context, files store.Store, folder string, listing map[string]fs.FileInfo) (*Manifest, error) {
	manifest, err := setfile.ReadOptional(ctx, files, address.Join(folder, setfile.Manifest), parseManifest)
	if manifest != nil || err != nil || listing != nil && listing[setfile.TFDSInfo] == nil {
		return manifest, err
	}
	if manifest, err = setfile.ReadOptional(ctx, files, address.Join(folder, setfile.TFDSInfo), parseTFDS); manifest != nil {
		err = manifest.readTFDSClasses(ctx, files, folder)
	}
	return manifest, err
}

// readManifestAt reads a manifest of either kind, whatever its name.
func readManifestAt(ctx context.Context, files store.Store, path string) (*Manifest, error) {
	text, err := setfile.ReadText(ctx, files, path)
	if err != nil {
		return nil, err
	}
	manifest, err := parseTFDS(text)
	if manifest != nil {
		err = manifest.readTFDSClasses(ctx, files, address.Dir(path))
	} else if err == nil {
		manifest, err = parseManifest(text)
	}
	if err != nil {
		return nil, problem.InFile(path, err)
	}
	return manifest, nil
}
