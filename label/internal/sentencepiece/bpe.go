package sentencepiece

import "slices"

// link gives the neighbours of a span that has not been merged away.
type link struct{ previous, next int }

// merge is a piece that two neighbouring spans could become.
type merge struct {
	left  int // The position of the first span.
	end   int // Where the second ended when the merge was queued.
	id    int32
	score float32
}

func (m merge) precedes(other merge) bool {
	return m.score > other.score || m.score == other.score && m.left < other.left
}

// splitByMerging starts from characters, and keeps joining the neighbours that
// make the best piece. A span that is merged away becomes empty.
func (s *splitter) splitByMerging() {
	s.splitCharacters()
	s.links, s.queue = s.links[:0], s.queue[:0]
	for i := range s.spans {
		s.links = append(s.links, link{i - 1, i + 1})
		s.consider(i, i+1)
	}
	for len(s.queue) > 0 {
		m := s.pop()
		left, right := &s.spans[m.left], s.links[m.left].next
		if left.end == 0 || right == len(s.spans) || s.spans[right].end != m.end {
			continue // One of the two has been merged since.
		}
		left.end, left.id, s.spans[right] = m.end, m.id, span{}
		next := s.links[right].next
		if s.links[m.left].next = next; next < len(s.spans) {
			s.links[next].previous = m.left
		}
		s.consider(s.links[m.left].previous, m.left)
		s.consider(m.left, next)
	}
	s.spans = slices.DeleteFunc(s.spans, func(merged span) bool { return merged.end == 0 })
}

func (s *splitter) consider(left, right int) {
	if left < 0 || right == len(s.spans) || s.isUserDefined(left) || s.isUserDefined(right) {
		return
	}
	end := s.spans[right].end
	if id := s.idOf(s.spans[left].start, end); id != Unknown {
		s.push(merge{left, end, id, s.pieces[id].score})
	}
}

func (s *splitter) isUserDefined(position int) bool {
	id := s.spans[position].id
	return id != Unknown && s.pieces[id].kind == userPiece
}

// push and pop keep queue a binary heap. container/heap would allocate each merge.
func (s *splitter) push(m merge) {
	s.queue = append(s.queue, m)
	for i, q := len(s.queue)-1, s.queue; i > 0 && q[i].precedes(q[(i-1)/2]); i = (i - 1) / 2 {
		q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
	}
}

func (s *splitter) pop() merge {
	first, last := s.queue[0], len(s.queue)-1
	s.queue[0], s.queue = s.queue[last], s.queue[:last]
	for i, q := 0, s.queue; ; {
		child := 2*i + 1
		if child+1 < len(q) && q[child+1].precedes(q[child]) {
			child++
		}
		if child >= len(q) || !q[child].precedes(q[i]) {
			return first
		}
		q[i], q[child], i = q[child], q[i], child
	}
}
