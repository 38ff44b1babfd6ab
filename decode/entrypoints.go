package decode

import (
	"context"

	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/transform"
)

// shortCuts gives one worker's jobs the entry points of their JPEG files, so that only a crop's blocks are decoded.
// Where a shard has none stored, they are learned on a sample's first use.
type shortCuts struct {
	cursor   entrypoints.Cursor
	recorded []byte
}

func (it *item) key() entrypoints.Key {
	return entrypoints.Key{Shard: int(it.shard), Record: it.Place.Record}
}

// offer sets a job's entry points, or asks it to record them.
func (s *shortCuts) offer(ctx context.Context, l *line, it *item, job *transform.Job) {
	s.recorded = s.recorded[:0]
	if job.From != 0 { // The cache has the pixels.
		return
	}
	if from := l.input.shardAt(int(it.shard)); from != nil && entrypoints.Stored(from) {
		job.EntryPoints = s.cursor.At(ctx, from, it.Place.Record, len(it.Payload), l.entryPoints)
		return
	}
	var hasRoom bool
	if job.EntryPoints, hasRoom = l.entryPoints.Recall(it.key()); hasRoom && !job.Keep {
		job.Record = &s.recorded
	}
}

// learn keeps the entry points that the last job recorded.
func (s *shortCuts) learn(l *line, it *item) { l.entryPoints.Learn(it.key(), s.recorded) }
