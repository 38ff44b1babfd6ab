package entrypoints

import "sync"

// Memory holds the entry points that cannot be read from a local file: those that were learned, and the files of
// remote shards. Once it is full it takes no more, since an epoch would drop each before its next use.
// It is safe for concurrent use.
type Memory struct {
	mutex   sync.RWMutex
	room    int64
	learned map[Key][]byte
	arena   []byte            // The unused end of the last allocation.
	files   map[string][]byte // By the shard's path. Nil while one is on its way, or if it could not be had.
}

// Key names a record of a loader's input.
type Key struct {
	Shard  int
	Record int64
}

// NewMemory returns a Memory that takes about size bytes at most.
func NewMemory(size int64) *Memory {
	return &Memory{room: size, learned: map[Key][]byte{}, files: map[string][]byte{}}
}

// Recall returns a record's learned points, and whether there is room for more.
func (m *Memory) Recall(key Key) (points []byte, hasRoom bool) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.learned[key], m.room > 0
}

// Learn keeps a copy of a record's points, if there are any and there is room.
func (m *Memory) Learn(key Key, points []byte) {
	const arenaSize, overhead = 256 << 10, 96 // Of a map entry.
	if len(points) == 0 {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.room <= 0 {
		return
	} else if len(points) > len(m.arena) {
		m.arena = make([]byte, max(len(points), arenaSize))
		m.room -= int64(len(m.arena))
	}
	n := copy(m.arena, points)
	m.learned[key], m.arena, m.room = m.arena[:n], m.arena[n:], m.room-overhead
}

// claim returns a remote shard's file. If it is the first to ask and size bytes fit, the caller must fetch the file.
func (m *Memory) claim(path string, size int64) (file []byte, first bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	file, asked := m.files[path]
	if first = !asked && size <= m.room; first {
		m.files[path], m.room = nil, m.room-size
	}
	return file, first
}

// settle ends a claim. If the fetch was interrupted, it can be made again.
func (m *Memory) settle(path string, size int64, file []byte, interrupted bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.files[path], m.room = file, m.room+size-int64(len(file)); interrupted && file == nil {
		delete(m.files, path)
	}
}
