package decode

import (
	"sync"

	"github.com/tfshard/tfshard/shard"
)

// audit finds a swapped shard whose records are read one by one, as a stream finds it at the shard's end. It adds
// up their checksums in any order, and compares the sum with the manifest's once it has seen them all.
type audit struct {
	mutex    sync.Mutex
	seen     []bool
	count    int64
	checksum uint64
}

// newAudit returns nil unless the shard has a manifest and large records, for which the bookkeeping costs nothing.
func newAudit(s *shard.Shard) *audit {
	if s.Entry == nil || s.Entry.Records > s.Size/(largeRecord/4) {
		return nil
	}
	return &audit{seen: make([]bool, s.Entry.Records)}
}

// add takes the checksum of record n alone.
func (a *audit) add(s *shard.Shard, n int64, checksum uint64) error {
	if a == nil {
		return nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.seen[n] {
		a.seen[n], a.count, a.checksum = true, a.count+1, a.checksum+checksum
	}
	if a.count < s.Entry.Records {
		return nil
	}
	return s.Compare(a.count, a.checksum)
}
