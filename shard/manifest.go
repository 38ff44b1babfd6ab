package shard

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
)

// descriptionNames are the entries of a folder that may describe its shards.
var descriptionNames = []string{setfile.Manifest, setfile.IndexFolder, setfile.TFDSInfo, setfile.TFDSFeatures, setfile.TFDSLabels}

// Manifest describes a data set. It holds no time or absolute path, so the
// same input gives the same bytes. docs/format.md specifies it.
type Manifest struct {
	Version int `json:"version"`
	// Description says what the records hold. If its TFDS is set, the entries
	// have no checksums and no index, and their Bytes is what Find saw.
	schema.Description
	Splits []Split `json:"splits"`

	byName map[string]listing
}

// Split lists the shards of one part of a data set.
type Split struct {
	Name   string  `json:"name"`
	Shards []Entry `json:"shards"`
}

// Entry describes one shard.
type Entry struct {
	Name        string             `json:"name"`
	Records     int64              `json:"records"`
	Bytes       int64              `json:"bytes"`
	Compression record.Compression `json:"compression"`
	// Checksum covers all its records, as 16 hex digits.
	Checksum string `json:"checksum"`
	// IndexChecksum is the CRC32C of its index and then its block table, as 8 hex digits.
	IndexChecksum string `json:"index_checksum"`
	// EntryPointsChecksum is the CRC32C of its file of JPEG entry points, if it has one, as 8 hex digits.
	EntryPointsChecksum string `json:"entry_points_checksum,omitempty"`
	// Adopted marks another writer's file, which tfshard never replaces or removes.
	Adopted bool `json:"adopted,omitempty"`
}

type listing struct {
	split string
	entry *Entry
}

// Records returns the number of records in the split.
func (s Split) Records() (records int64) {
	for _, entry := range s.Shards {
		records += entry.Records
	}
	return records
}

// Validate refuses a manifest that cannot describe a set. It also prepares the manifest for Lookup.
func (m *Manifest) Validate() error {
	if m.Version > setfile.Version {
		return fmt.Errorf("its format version is %d, and this tfshard reads up to %d: upgrade tfshard", m.Version, setfile.Version)
	} else if m.Version < 1 {
		return errors.New("it is no tfshard manifest: it has no format version")
	}
	m.byName = map[string]listing{}
	for split, entry := range m.Entries() {
		switch _, repeated := m.byName[entry.Name]; {
		case !setfile.IsPlain(entry.Name):
			return fmt.Errorf("it names a shard outside its folder: %q", entry.Name)
		case slices.Contains([]string{setfile.Manifest, setfile.IndexFolder, setfile.Pending, setfile.Stage, setfile.Lock}, entry.Name):
			return fmt.Errorf("a shard cannot be named %s", entry.Name)
		case repeated:
			return fmt.Errorf("it lists %s twice", entry.Name)
		case entry.Records < 0 || entry.Bytes < 0:
			return fmt.Errorf("it gives %s a negative size", entry.Name)
		}
		m.byName[entry.Name] = listing{split, entry}
	}
	return nil
}

// Entries yields each shard with the name of its split. A nil manifest has none.
func (m *Manifest) Entries() iter.Seq2[string, *Entry] {
	return func(yield func(string, *Entry) bool) {
		if m == nil {
			return
		}
		for _, split := range m.Splits {
			for i := range split.Shards {
				if !yield(split.Name, &split.Shards[i]) {
					return
				}
			}
		}
	}
}

// Lookup returns the shard with a file name, or nil. The manifest may be nil.
func (m *Manifest) Lookup(name string) (split string, entry *Entry) {
	if m == nil {
		return "", nil
	}
	return m.byName[name].split, m.byName[name].entry
}

// globsWith reports whether a pattern such as train-* would mix the named file into a split.
func (m *Manifest) globsWith(name string) bool {
	return m != nil && slices.ContainsFunc(m.Splits, func(split Split) bool {
		return strings.HasPrefix(name, split.Name+"-") || strings.Contains(name, "-"+split.Name+".")
	})
}

// sameLabels reports whether an id means the same under both manifests, as far as they tell.
func (m *Manifest) sameLabels(other *Manifest) bool {
	return m == other || m == nil || other == nil || slices.Equal(m.Charset, other.Charset) && slices.Equal(m.Classes, other.Classes) &&
		maps.EqualFunc(m.FeatureClasses, other.FeatureClasses, slices.Equal)
}

// Names returns the file names of all shards.
func (m *Manifest) Names() (names []string) {
	for _, entry := range m.Entries() {
		names = append(names, entry.Name)
	}
	return names
}

// merge adds the features of another set, or says why one manifest cannot describe both.
func (m *Manifest) merge(other *Manifest) error {
	switch {
	case !m.sameLabels(other):
		return errors.New("their classes or charset differ")
	case m.Transform != other.Transform:
		return fmt.Errorf("their transform differs: %q and %q", other.Transform, m.Transform)
	case m.Schema != other.Schema:
		return errors.New("their feature names differ")
	case m.Fields != nil && other.Fields != nil && !bytes.Equal(setfile.JSON(m.Fields), setfile.JSON(other.Fields)):
		return errors.New("their fields differ")
	case (m.Fields == nil) != (other.Fields == nil) && !maps.Equal(m.Features, other.Features):
		return errors.New("their features differ")
	case m.Fields == nil:
		m.Fields = other.Fields
	}
	for _, name := range slices.Sorted(maps.Keys(other.Features)) {
		if own, known := m.Features[name]; known && own != other.Features[name] {
			return fmt.Errorf("its feature %q is %s, and the other's is %s", name, other.Features[name], own)
		}
	}
	if m.Features == nil {
		m.Features = map[string]string{}
	}
	maps.Copy(m.Features, other.Features)
	return nil
}
