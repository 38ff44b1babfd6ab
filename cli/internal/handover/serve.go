package handover

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
)

// Waking Python costs as much as making a small batch, so one answer carries a group of them.
// A group goes when Python has asked for it, and it is full or the last one went groupInterval ago.
const (
	groupBytes    = 4 << 20
	groupBatches  = 64
	groupInterval = 4 * time.Millisecond
)

// server answers requests about one loader.
type server struct {
	peer    *Peer
	wording Wording
	loader  *decode.Loader
	arena   *arena

	producer     sync.WaitGroup
	steps        chan step // Nil until the first batch is asked for.
	wanted       bool      // Python is waiting for a group.
	group        []byte    // The JSON of its batches, each followed by a comma.
	count, bytes int       // Of the group's batches.
	large        bool      // The last batch filled a group alone. The next is then taken only when Python asks.
	err          error     // What follows the group.
}

// step is a batch, an error, or nothing.
type step struct {
	batch lentBatch
	err   error
}

var endOfEpoch = step{batch: lentBatch{text: json.RawMessage("null")}}

// Serve has open make a loader with the given options, and hands over its batches until Python hangs up or the loader fails.
func (p *Peer) Serve(ctx context.Context, options *decode.Options, open func() (*decode.Loader, error), wording Wording) error {
	first, err := p.receive(ctx)
	if err != nil {
		return err
	}
	if len(first.State) > 0 {
		if options.Resume = new(decode.State); json.Unmarshal(first.State, options.Resume) != nil || options.Resume.Settings == nil {
			return problem.Optionf("that is not a loader's state")
		}
	}
	s := &server{peer: p, wording: wording, arena: newArena(p.shareSegment)}
	options.Allocator = s.arena
	if s.loader, err = open(); err != nil {
		return err
	} else if err := s.introduce(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.producer.Wait()
	defer cancel()
	return s.run(ctx)
}

// introduce tells Python what is known before any batch.
func (s *server) introduce(ctx context.Context) error {
	state, classes := s.loader.State(), map[string][]string{}
	about := message{"state": state, "epoch": state.Epoch, "classes": s.loader.Classes(), "feature_classes": classes, "skipped": s.wording(s.loader.Skipped())}
	for field := range s.loader.Spec().All() {
		if names := s.loader.FeatureClasses(field.ClassFeature()); len(names) > 0 {
			classes[field.ClassFeature()] = names
		}
	}
	if encoder := s.loader.Encoder(); encoder != nil {
		about["class_count"], about["blank"] = encoder.Classes(), encoder.Blank()
		if charset, ok := encoder.(*label.Charset); ok {
			about["charset"] = charset.Symbols()
		}
	}
	if state.Position > 0 { // The state may be at the very end of its epoch.
		steps, err := s.loader.Steps(ctx)
		if err != nil {
			return err
		} else if s.loader.StepsBefore(state.World) == int64(state.Epoch+1)*steps {
			about["epoch"] = state.Epoch + 1
		}
	}
	return s.peer.send(about)
}

func (s *server) run(ctx context.Context) (err error) {
	var pause <-chan time.Time
	for err == nil {
		steps := s.steps
		if s.full() || s.large && !s.wanted {
			steps = nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pause:
			pause = nil
		case next := <-steps:
			s.gather(next)
		case r := <-s.peer.requests:
			s.arena.takeBack(r.Dropped)
			err = s.answer(ctx, r)
		}
		if s.wanted && len(s.group) == 0 && s.err != nil {
			return s.err
		} else if s.wanted && len(s.group) > 0 && (pause == nil || s.full()) {
			err, pause = s.sendGroup(), time.After(groupInterval)
		}
	}
	return err
}

func (s *server) full() bool {
	return s.bytes >= groupBytes || s.count >= groupBatches || s.err != nil
}

func (s *server) gather(next step) {
	if s.err = next.err; next.batch.text != nil {
		s.group, s.count, s.bytes = append(append(s.group, next.batch.text...), ','), s.count+1, s.bytes+next.batch.bytes
		s.large = next.batch.bytes >= groupBytes
	}
}

func (s *server) sendGroup() error {
	stats, err := json.Marshal(s.stats())
	if err == nil {
		_, err = fmt.Fprintf(s.peer, `{"stats":%s,"batches":[%s}`+"\n", stats, closeList(s.group))
	}
	s.wanted, s.group, s.count, s.bytes = false, s.group[:0], 0, 0
	return err
}

func (s *server) answer(ctx context.Context, r request) (err error) {
	var result any
	switch r.Do {
	case "batches":
		if s.wanted = true; s.steps == nil {
			s.steps = make(chan step)
			s.producer.Go(func() { s.produce(ctx, r.Epoch) })
		}
		return nil
	case "steps":
		result, err = s.loader.Steps(ctx)
	case "samples":
		result, err = s.loader.Len(ctx)
	case "sample":
		result, err = s.sample(ctx, r.Epoch, r.Number)
	case "text":
		result, err = s.text(r.IDs)
	}
	if err != nil {
		return s.peer.send(s.wording.refusal(err))
	}
	return s.peer.send(message{"result": result})
}

// produce goes through one epoch after another, so the start of the next is ready when Python comes to it.
func (s *server) produce(ctx context.Context, epoch int) {
	offer := func(next step) bool {
		select {
		case s.steps <- next:
			return next.err == nil
		case <-ctx.Done():
			return false
		}
	}
	for ; ; epoch++ {
		for batch, err := range s.loader.Epoch(ctx, epoch) {
			next := step{err: err}
			if err == nil {
				next.batch, next.err = s.lend(batch, batch.Arrays)
			}
			// After a large batch, an empty step holds this loop until Python asks again, which saves the memory of a batch.
			if !offer(next) || next.batch.bytes >= groupBytes && !offer(step{}) {
				return
			}
		}
		if !offer(endOfEpoch) {
			return
		}
	}
}

func (s *server) sample(ctx context.Context, epoch int, number int64) (json.RawMessage, error) {
	batch, err := s.loader.Gather(ctx, epoch, number)
	if err != nil {
		return nil, err
	} else if len(batch.Skipped) > 0 {
		defer batch.Release()
		return nil, batch.Skipped
	}
	lent, err := s.lend(batch, unbatched(batch.Arrays))
	return lent.text, err
}

func (s *server) text(ids []int64) (string, error) {
	if s.loader.Encoder() == nil {
		return "", problem.Optionf("the labels are not text")
	}
	narrow := make([]int32, len(ids))
	for i, id := range ids {
		narrow[i] = int32(min(max(id, -1), math.MaxInt32))
	}
	return s.loader.Encoder().Text(narrow), nil
}

// stats leaves out what Python counts itself, since the loader is ahead of it.
func (s *server) stats() message {
	stats := s.loader.Stats()
	return message{
		"reading_seconds": stats.Reading.Seconds(), "decoding_seconds": stats.Decoding.Seconds(),
		"waiting_for_consumer_seconds": stats.WaitingForConsumer.Seconds(), "cache_hits": stats.CacheHits, "cache_misses": stats.CacheMisses,
	}
}
