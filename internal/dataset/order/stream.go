package order

import (
	"math/rand/v2"
	"slices"
)

// Stream gives values one by one.
type Stream[T any] interface {
	// Next sets *into to the next value, or returns false at the end. It may
	// keep the old value, whose memory then serves again.
	Next(into *T) (bool, error)
}

// Interleave takes from up to Width streams in turn. When one ends, the next takes its place.
type Interleave[T any] struct {
	Width int
	Count int                   // Of streams.
	Open  func(i int) Stream[T] // Called once for each, in order.

	open         []Stream[T]
	opened, turn int
}

// Next implements Stream.
func (v *Interleave[T]) Next(into *T) (bool, error) {
	for ; v.opened < min(v.Width, v.Count); v.opened++ {
		v.open = append(v.open, v.Open(v.opened))
	}
	for len(v.open) > 0 {
		if v.turn >= len(v.open) {
			v.turn = 0
		}
		if ok, err := v.open[v.turn].Next(into); ok || err != nil {
			v.turn++
			return ok, err
		}
		if v.opened < v.Count {
			v.open[v.turn] = v.Open(v.opened)
			v.opened++
		} else {
			v.open = slices.Delete(v.open, v.turn, v.turn+1)
		}
	}
	return false, nil
}

// Buffer shuffles a stream. It is full before each pick, until its input ends,
// so the order does not depend on timing. Each pick is uniform.
type Buffer[T any] struct {
	input    Stream[T]
	capacity int
	random   *rand.Rand
	slots    []T // Those past held are spare.
	held     int
	ended    bool
}

// NewBuffer returns a Buffer that holds up to capacity values. It reuses the memory of spare, which may be nil.
func NewBuffer[T any](input Stream[T], capacity int, seed uint64, spare []T) *Buffer[T] {
	return &Buffer[T]{input: input, capacity: capacity, random: rand.New(rand.NewPCG(seed, 0)), slots: spare}
}

// Next implements Stream.
func (b *Buffer[T]) Next(into *T) (bool, error) {
	for b.held < b.capacity && !b.ended {
		if b.held == len(b.slots) {
			b.slots = append(b.slots, *new(T))
		}
		ok, err := b.input.Next(&b.slots[b.held])
		if err != nil {
			return false, err
		}
		if b.ended = !ok; ok {
			b.held++
		}
	}
	if b.held == 0 {
		return false, nil
	}
	pick, last := &b.slots[b.random.IntN(b.held)], &b.slots[b.held-1]
	*into, *pick, *last = *pick, *last, *into
	b.held--
	return true, nil
}

// Held returns the values that are in the buffer.
func (b *Buffer[T]) Held() []T { return b.slots[:b.held] }

// Spare returns the buffer's memory, for the next one.
func (b *Buffer[T]) Spare() []T { return b.slots }
