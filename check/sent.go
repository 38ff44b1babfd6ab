package check

import (
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
)

// These types carry a check's state between processes, as encoding/gob sees only
// exported fields. Literals without keys make the compiler say when one lacks a field.

type sentGroup struct {
	Split         string
	Seed, SetSeed uint64
	Present       []sentPresence
	Kinds         map[string]sentKind
}

type sentPresence struct{ Name, Missing string }

type sentKind struct {
	Kind   proto.Kind
	Source string
}

func sendGroup(g *group) sentGroup {
	sent := sentGroup{g.split, g.seed, g.setSeed, nil, map[string]sentKind{}}
	for _, common := range g.norm.present {
		sent.Present = append(sent.Present, sentPresence{common.name, common.missing.Error()})
	}
	for name, usual := range g.norm.kinds {
		sent.Kinds[name] = sentKind{usual.kind, usual.source}
	}
	return sent
}

func (s sentGroup) receive() *group {
	g := &group{split: s.Split, seed: s.Seed, setSeed: s.SetSeed, norm: norm{nil, map[string]usualKind{}}}
	for _, common := range s.Present {
		g.norm.present = append(g.norm.present, commonFeature{common.Name, errors.New(common.Missing)})
	}
	for name, usual := range s.Kinds {
		g.norm.kinds[name] = usualKind{usual.Kind, usual.Source}
	}
	return g
}

// sentChunk is what was found in a chunk, without its records.
type sentChunk struct {
	ImageFeature            string
	Stretch                 *sentStretch
	Problems, IndexProblems problem.List
	Omitted                 int64
	Records                 int64
	Features                map[string]sentCount
	Sightings               []sentSighting
}

type sentStretch struct {
	End              record.Position
	Lost, Ended      bool
	Breaks           int
	Records, Omitted int64
	Checksum         record.Checksum
	Faults           problem.List
}

type sentCount struct {
	Records int64
	Kinds   [proto.Int64 + 1]int64
	Place   record.Position
	Kind    proto.Kind
}

type sentSighting struct {
	Key, Image   xxh3.Uint128
	Setting      uint32
	Place        *problem.Error
	Split, Label string
}

// sendChunk only counts the problems for which no report has room.
func sendChunk(c *chunk, room *int) sentChunk {
	listed := min(len(c.problems), *room)
	*room -= listed
	sent := sentChunk{
		Problems: c.problems[:listed], Omitted: int64(len(c.problems) - listed), IndexProblems: problem.Of(c.indexErr),
		Records: c.features.records, Features: map[string]sentCount{}, Sightings: make([]sentSighting, len(c.sightings)),
	}
	if c.schema != nil {
		sent.ImageFeature = c.schema.Image
	}
	if s := c.stretch; s != nil {
		sent.Stretch = &sentStretch{s.end, s.lost, s.ended, s.breaks, s.records, s.omitted, s.checksum, s.faults}
	}
	for name, count := range c.features.byName {
		sent.Features[name] = sentCount{count.records, count.kinds, count.place, count.kind}
	}
	for i, seen := range c.sightings {
		if d := seen.details; d != nil {
			sent.Sightings[i] = sentSighting{seen.key, seen.image, seen.setting, d.place, d.split, d.label}
		} else { // The first pass keeps half of each hash.
			sent.Sightings[i] = sentSighting{Key: xxh3.Uint128{Lo: seen.key.Lo}, Image: xxh3.Uint128{Lo: seen.image.Lo}, Setting: seen.setting}
		}
	}
	return sent
}

func (s sentChunk) receive(shard int) *chunk {
	c := &chunk{
		shard: shard, schema: &schema.Schema{Image: s.ImageFeature}, problems: s.Problems, indexErr: s.IndexProblems.Err(),
		features: featureCounts{s.Records, map[string]*featureCount{}}, sightings: make([]sighting, len(s.Sightings)),
	}
	if w := s.Stretch; w != nil {
		c.stretch = &stretch{end: w.End, lost: w.Lost, ended: w.Ended, breaks: w.Breaks, records: w.Records, omitted: w.Omitted, checksum: w.Checksum, faults: w.Faults}
	}
	for name, count := range s.Features {
		c.features.byName[name] = &featureCount{count.Records, count.Kinds, shard, count.Place, count.Kind}
	}
	for i, seen := range s.Sightings {
		if c.sightings[i] = (sighting{seen.Key, seen.Image, seen.Setting, nil}); seen.Place != nil {
			c.sightings[i].details = &details{seen.Place, seen.Split, seen.Label}
		}
	}
	return c
}
