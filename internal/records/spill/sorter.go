package spill

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/store"
)

const (
	keySize      = 8
	pileBits     = 6  // The bits of a key that choose among the piles of one deal.
	heldOverhead = 40 // The memory that a held record needs beside its payload.
	slabSize     = 1 << 20
)

// Sorter sorts records by a 64-bit key that is random or a hash. What does not fit
// in memory is dealt into files by the keys' leading bits, and each of these piles is
// then sorted in the same way. So the order does not depend on the limit.
// Records with equal keys keep their order.
//
// Call Add for all records, then Drain, and in any case Close.
type Sorter struct {
	// Store holds the temporary files, and Prefix begins their paths. Without a Store they
	// lie in the system's temporary folder, and Close removes them.
	Store  store.Store
	Prefix string
	// Limit bounds the bytes that are held in memory.
	Limit int64

	folder  string // The temporary folder, once the Sorter has made one.
	held    heldRecords
	bits    int                    // The leading bits in which the records being added agree.
	dealing *[1 << pileBits]*Spool // Nil while the records being added fit in memory.
	piles   []pile                 // A stack of those still to sort.
	made    int
	content []byte
}

// pile is a file of records, each with its key ahead of its payload. All its keys have the same leading bits.
type pile struct {
	path string
	bits int // How many.
}

// Add copies a record.
func (s *Sorter) Add(ctx context.Context, key uint64, payload []byte) error {
	if s.dealing != nil {
		return s.deal(ctx, key, payload)
	}
	s.held.add(key, payload)
	if s.held.weight <= s.Limit || len(s.held.records) < 2 || s.bits+pileBits > 64 {
		return nil
	}
	if s.Store == nil {
		folder, err := os.MkdirTemp("", "tfshard-")
		if err != nil {
			return fmt.Errorf("making a temporary folder: %w", err)
		}
		s.Store, s.Prefix, s.folder = store.Local{}, filepath.Join(folder, "pile"), folder
	}
	s.dealing = new([1 << pileBits]*Spool)
	defer s.held.reset()
	for _, held := range s.held.records {
		if err := s.deal(ctx, held.key, s.held.payloads[held.arrival]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) deal(ctx context.Context, key uint64, payload []byte) (err error) {
	to := &s.dealing[key<<s.bits>>(64-pileBits)]
	if *to == nil {
		s.made++
		if *to, err = NewSpool(ctx, s.Store, fmt.Sprint(s.Prefix, s.made)); err != nil {
			return err
		}
	}
	s.content = append(binary.BigEndian.AppendUint64(s.content[:0], key), payload...)
	return (*to).Write(s.content)
}

// Drain visits the records in order. A payload is valid until visit returns.
func (s *Sorter) Drain(ctx context.Context, visit func(key uint64, payload []byte) error) error {
	for {
		if err := s.endDeal(); err != nil { // Any piles that were being written now wait their turn.
			return err
		}
		s.held.sort()
		for _, held := range s.held.records {
			if err := visit(held.key, s.held.payloads[held.arrival]); err != nil {
				return err
			}
		}
		if len(s.piles) == 0 {
			return nil
		}
		if err := s.loadPile(ctx); err != nil {
			return err
		}
	}
}

// loadPile adds the records of the first pile, and removes it.
func (s *Sorter) loadPile(ctx context.Context) error {
	first := s.piles[len(s.piles)-1]
	s.piles, s.bits = s.piles[:len(s.piles)-1], first.bits
	s.held.reset()
	file, err := s.Store.Open(ctx, first.path)
	if err != nil {
		return err
	}
	records := record.NewReader(io.NewSectionReader(file, 0, math.MaxInt64), record.ReaderOptions{MaxSize: math.MaxInt64})
	for err == nil {
		var content []byte
		if content, err = records.Next(); err == nil {
			err = s.Add(ctx, binary.BigEndian.Uint64(content), content[keySize:])
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err = cmp.Or(err, file.Close(), ctx.Err()); err != nil {
		return err
	}
	return s.Store.Remove(ctx, first.path)
}

// Close closes the piles that are being written. It removes none from a Store that the caller gave.
func (s *Sorter) Close() error {
	if s.folder == "" {
		return s.endDeal()
	}
	return cmp.Or(s.endDeal(), os.RemoveAll(s.folder))
}

func (s *Sorter) endDeal() (err error) {
	if s.dealing == nil {
		return nil
	}
	for _, spool := range slices.Backward(s.dealing[:]) {
		if spool != nil {
			err, s.piles = cmp.Or(err, spool.Close()), append(s.piles, pile{spool.Path, s.bits + pileBits})
		}
	}
	s.dealing = nil
	return err
}

// heldRecords keeps payloads in slabs that never move, since a growing slice would need its size twice over.
type heldRecords struct {
	records  []heldRecord
	payloads [][]byte
	slabs    [][]byte
	filling  int // The slab that takes the next payload.
	weight   int64
}

type heldRecord struct {
	key     uint64
	arrival int // Its index in payloads, which are kept apart so that sorting moves less.
}

func (h *heldRecords) add(key uint64, payload []byte) {
	h.weight += int64(len(payload)) + heldOverhead
	h.records, h.payloads = append(h.records, heldRecord{key, len(h.records)}), append(h.payloads, h.copyOf(payload))
}

func (h *heldRecords) copyOf(payload []byte) []byte {
	if len(payload) > slabSize/4 {
		return slices.Clone(payload)
	}
	for h.filling < len(h.slabs) && len(h.slabs[h.filling])+len(payload) > cap(h.slabs[h.filling]) {
		h.filling++
	}
	if h.filling == len(h.slabs) {
		h.slabs = append(h.slabs, make([]byte, 0, min(4*h.weight+int64(len(payload)), slabSize))) // A few records need little.
	}
	slab := &h.slabs[h.filling]
	*slab = append(*slab, payload...)
	return (*slab)[len(*slab)-len(payload):]
}

func (h *heldRecords) sort() {
	slices.SortFunc(h.records, func(a, b heldRecord) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.arrival - b.arrival
	})
}

func (h *heldRecords) reset() {
	clear(h.payloads)
	for i := range h.slabs {
		h.slabs[i] = h.slabs[i][:0]
	}
	h.records, h.payloads, h.filling, h.weight = h.records[:0], h.payloads[:0], 0, 0
}
