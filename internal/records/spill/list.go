package spill

import (
	"cmp"
	"container/heap"
	"iter"
	"slices"
	"sort"
	"sync"
)

// ListLimit is the number of values from which a List lies on disk. Only tests change it.
var ListLimit = 1 << 18

// Form says how a List stores its values.
type Form[T any] struct {
	// Key returns the field by which values are sorted and found. It may be nil if none is searched for.
	Key func(*T) *string
	// Rest passes each other field to the Coder. Without it, the list stays in memory.
	Rest func(*Coder, *T)
	// Weight, if set, returns about how many bytes a value points to. The heavier values are, the fewer are in memory at once.
	Weight func(*T) int
}

// List is a sequence that moves to a Buffer once it is long, and so to a temporary file. It may be read
// concurrently. If the file fails, values go missing, so the caller must check Err before it trusts a result.
type List[T any] struct {
	form   Form[T]
	stored *pages[T] // The first values. It is nil while all are held.
	held   []T       // The rest.
	weight int64     // Of all that were appended.

	mutex sync.Mutex
	err   error
}

// NewList returns a list that takes over some values. They stay in memory until Append or Spill is called.
func NewList[T any](form Form[T], values []T) *List[T] { return &List[T]{form: form, held: values} }

// Like returns an empty list of the same form.
func (l *List[T]) Like() *List[T] { return NewList(l.form, nil) }

// Len returns the number of values.
func (l *List[T]) Len() int { return l.stored.len() + len(l.held) }

// OnDisk reports whether the list has moved to a file.
func (l *List[T]) OnDisk() bool { return l.stored != nil }

// Grow makes room for about n more values.
func (l *List[T]) Grow(n int) { l.held = slices.Grow(l.held, min(n, ListLimit)) }

// Append adds a value at the end.
func (l *List[T]) Append(value T) {
	if l.held = append(l.held, value); l.form.Weight != nil {
		l.weight += int64(l.form.Weight(&l.held[len(l.held)-1]))
	}
	if !l.OnDisk() || len(l.held)%pageLength == 0 && len(l.held) >= l.atOnce(batch) {
		l.Spill()
	}
}

// Gain counts the bytes that the values are about to gain in a Rewrite, and moves the list to disk if that makes it heavy.
func (l *List[T]) Gain(bytes int64) {
	l.weight += bytes
	l.Spill()
}

// weightPerValue times ListLimit is the weight from which a List lies on disk.
const weightPerValue = 256

// atOnce returns how many values to hold in memory: so many or, if they are heavy, fewer.
func (l *List[T]) atOnce(most int) int {
	average := l.weight / int64(max(l.Len(), 1))
	return min(most, max(int(int64(ListLimit)*weightPerValue/8/(average+1)), pageLength))
}

// Spill moves a long or heavy list to disk.
func (l *List[T]) Spill() {
	if !l.OnDisk() && len(l.held) < ListLimit && l.weight < int64(ListLimit)*weightPerValue || l.form.Rest == nil {
		return
	} else if !l.OnDisk() {
		l.stored = &pages[T]{form: l.form}
	}
	whole := len(l.held) - len(l.held)%pageLength
	l.fail(l.stored.write(l.held[:whole]))
	if cap(l.held) > 2*batch {
		l.held = slices.Clone(l.held[whole:])
	} else {
		l.held = slices.Delete(l.held, 0, whole)
	}
}

// At returns the value at a position, or the zero value if the file has failed.
func (l *List[T]) At(i int) T {
	if stored := l.stored.len(); i >= stored {
		return l.held[i-stored]
	}
	value, err := l.stored.at(i)
	l.fail(err)
	return value
}

// Search returns the position and the value of a key in a sorted list, or else the position where it would be.
func (l *List[T]) Search(key string) (at int, value T, found bool) {
	if l.OnDisk() {
		var err error
		at, value, found, err = l.stored.search(key)
		if l.fail(err); at < l.stored.len() {
			return at, value, found
		}
	}
	i := sort.Search(len(l.held), func(i int) bool { return *l.form.Key(&l.held[i]) >= key })
	if found = i < len(l.held) && *l.form.Key(&l.held[i]) == key; found {
		value = l.held[i]
	}
	return at + i, value, found
}

// All yields each value with its position. A pointer is for reading, and is valid until the next.
func (l *List[T]) All() iter.Seq2[int, *T] { return l.From(0) }

// From is All from a position on.
func (l *List[T]) From(start int) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		c := cursor[T]{list: l, next: start, end: l.Len()}
		for c.advance() {
			if !yield(c.next-1, c.value) {
				return
			}
		}
	}
}

// Slice moves the list to memory, and returns its values, which may be changed in place.
func (l *List[T]) Slice() []T {
	if l.OnDisk() {
		all := make([]T, 0, l.Len())
		for _, value := range l.All() {
			all = append(all, *value)
		}
		l.replace(NewList(l.form, all))
	}
	return l.held
}

// Rewrite passes the values to change, in one or more parts, and puts what it returns in their place.
func (l *List[T]) Rewrite(change func(part []T) ([]T, error)) error {
	return l.rewrite(l.atOnce(batch), change)
}

func (l *List[T]) rewrite(length int, change func(part []T) ([]T, error)) (err error) {
	if !l.OnDisk() {
		l.held, err = change(l.held)
		return err
	}
	next, part := l.successor(), make([]T, 0, min(length, l.Len()))
	defer l.replace(next)
	for i, value := range l.All() {
		if part = append(part, *value); len(part) < length && i < l.Len()-1 {
			continue
		}
		changed, err := change(part)
		if err != nil {
			return err
		}
		for _, value := range changed {
			next.Append(value)
		}
		part = part[:0]
	}
	return nil
}

// DeleteFunc removes the values that are unwanted.
func (l *List[T]) DeleteFunc(unwanted func(T) bool) {
	_ = l.Rewrite(func(part []T) ([]T, error) { return slices.DeleteFunc(part, unwanted), nil })
}

// Runs yields the runs of neighbours that are the same as their first. A slice is valid until the next.
func (l *List[T]) Runs(same func(a, b *T) bool) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var run []T
		for _, value := range l.All() {
			if len(run) > 0 && !same(&run[0], value) {
				if !yield(run) {
					return
				}
				run = run[:0]
			}
			run = append(run, *value)
		}
		if len(run) > 0 {
			yield(run)
		}
	}
}

// Sort sorts the values. For Search, the order must agree with their keys'. On disk it sorts runs, and merges them.
func (l *List[T]) Sort(compare func(a, b T) int) {
	if l.OnDisk() && l.isSorted(compare) {
		return
	}
	length := l.atOnce(max(ListLimit/4, 1)) // Of a run. A longer one takes more memory, and no less time.
	_ = l.rewrite(length, func(run []T) ([]T, error) {
		slices.SortFunc(run, compare)
		return run, nil
	})
	if !l.OnDisk() {
		return
	}
	runs, merged := &merger[T]{compare: compare}, l.successor()
	for start := 0; start < l.Len(); start += length {
		if run := (&cursor[T]{list: l, next: start, end: min(start+length, l.Len())}); run.advance() {
			heap.Push(runs, run)
		}
	}
	for runs.Len() > 0 {
		if merged.Append(*runs.cursors[0].value); runs.cursors[0].advance() {
			heap.Fix(runs, 0)
		} else {
			heap.Pop(runs)
		}
	}
	l.replace(merged)
}

func (l *List[T]) isSorted(compare func(a, b T) int) bool {
	var last T
	for i, value := range l.All() {
		if i > 0 && compare(last, *value) > 0 {
			return false
		}
		last = *value
	}
	return true
}

func (l *List[T]) successor() *List[T] {
	return &List[T]{form: l.form, stored: &pages[T]{form: l.form}}
}

func (l *List[T]) replace(next *List[T]) {
	l.Close()
	l.stored, l.held, l.weight, l.err = next.stored, next.held, next.weight, cmp.Or(l.err, next.err)
}

func (l *List[T]) fail(err error) {
	if err != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.err = cmp.Or(l.err, err)
	}
}

// Err returns the first failure of the file.
func (l *List[T]) Err() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return explain(l.err)
}

// Close empties the list, and removes its file.
func (l *List[T]) Close() {
	if l.OnDisk() {
		l.stored.coded.Close()
	}
	l.stored, l.held, l.weight = nil, nil, 0
}

// merger is a heap of sorted runs.
type merger[T any] struct {
	cursors []*cursor[T]
	compare func(a, b T) int
}

func (m *merger[T]) Len() int { return len(m.cursors) }
func (m *merger[T]) Less(i, j int) bool {
	return m.compare(*m.cursors[i].value, *m.cursors[j].value) < 0
}
func (m *merger[T]) Swap(i, j int) { m.cursors[i], m.cursors[j] = m.cursors[j], m.cursors[i] }
func (m *merger[T]) Push(run any)  { m.cursors = append(m.cursors, run.(*cursor[T])) }

func (m *merger[T]) Pop() any {
	m.cursors = m.cursors[:len(m.cursors)-1]
	return nil
}
