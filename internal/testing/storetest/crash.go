package storetest

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/tfshard/tfshard/store"
)

// Crash returns what is left after a loss of power. Each change of a name that
// was not synced is kept or lost on its own, as survives says. A file that was
// not synced comes back whole if it survives, and otherwise half there, then zeros.
func (m *Memory) Crash(survives func() bool) *Memory {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	after := new(Memory)
	copies := map[*node]*node{nil: nil, &m.root: &after.root}
	copyOf := func(n *node) *node {
		if _, known := copies[n]; !known {
			copies[n] = &node{isFile: n.isFile, content: slices.Clone(n.content), synced: true, modified: n.modified}
			if n.isFile && !n.synced && !survives() {
				clear(copies[n].content[len(n.content)/2:])
			}
		}
		return copies[n]
	}
	for _, c := range m.journal {
		if c.durable || survives() {
			after.record(change{copyOf(c.from), copyOf(c.to), c.fromName, c.toName, copyOf(c.node), true})
		}
	}
	return after
}

// Wipe returns what is left after a crash that loses all unsynced data.
func (m *Memory) Wipe() *Memory { return m.Crash(func() bool { return false }) }

// Clone returns a copy in which everything is durable.
func (m *Memory) Clone() *Memory { return m.Crash(func() bool { return true }) }

// Crashes yields the outcomes of a crash that loses all unsynced data, each piece
// of it alone, and all but each piece; then a few that lose a random part.
func (m *Memory) Crashes(random *rand.Rand) iter.Seq[*Memory] {
	return func(yield func(*Memory) bool) {
		pieces := 0
		more := yield(m.Crash(func() bool { pieces++; return false }))
		for i := 0; i < 2*pieces && more; i++ {
			piece := -1
			more = yield(m.Crash(func() bool { piece++; return (piece == i/2) == (i%2 == 0) }))
		}
		for i := 0; i < min(pieces, 4) && more; i++ {
			more = yield(m.Crash(func() bool { return random.IntN(2) == 0 }))
		}
	}
}

// Files returns the content of every file below a folder, by paths with slashes.
func (m *Memory) Files(folder string) map[string][]byte {
	files := map[string][]byte{}
	var walk func(string, *node)
	walk = func(name string, n *node) {
		if n.isFile {
			files[name] = n.content
		}
		for below, entry := range n.entries {
			walk(path.Join(name, below), entry)
		}
	}
	_ = m.with(folder, func(n *node) error { walk("", n); return nil }) // A missing folder has no files.
	return files
}

// Fault is a way in which an operation fails.
type Fault string

// The faults.
const (
	Error    Fault = "error"     // One operation fails.
	FullDisk Fault = "full disk" // From it on, nothing that takes room works.
	Kill     Fault = "kill"      // From it on, nothing works.
)

// Trial is one run of a job with one fault.
type Trial struct {
	Fault     Fault
	Operation string // The first that failed, with its number and path.
	Disk      *Memory
	Err       error // From the job.
}

func (t Trial) String() string { return fmt.Sprintf("%s at %s", t.Fault, t.Operation) }

var errKilled = errors.New("the process was killed")

// Try runs a job on disk, with a fault at operation number n. Operation is empty if the job has no such operation.
func Try(disk *Memory, fault Fault, n int, job func(*Spy) error) Trial {
	trial := Trial{Fault: fault, Disk: disk}
	var mutex sync.Mutex
	count := -1
	trial.Err = job(&Spy{Store: disk, Fail: func(operation, path string) error {
		mutex.Lock()
		defer mutex.Unlock()
		if count++; count == n {
			trial.Operation = fmt.Sprintf("operation %d, %s %s", n, operation, path)
		}
		switch {
		case fault == Error && count == n:
			return syscall.EIO
		case fault == FullDisk && count >= n && slices.Contains([]string{"Create", "Write", "Close", "MakeFolder", "Rename"}, operation):
			return syscall.ENOSPC
		case fault == Kill && count >= n:
			return errKilled
		default:
			return nil
		}
	}})
	return trial
}

// EachFault runs a job on a copy of the disk for each fault at each of its operations.
func (m *Memory) EachFault(job func(*Spy) error) iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		for _, fault := range []Fault{Error, FullDisk, Kill} {
			for n := 0; ; n++ {
				if trial := Try(m.Clone(), fault, n, job); trial.Operation == "" {
					break
				} else if !yield(trial) {
					return
				}
			}
		}
	}
}

// EachOutcome is EachFault with each state that the disk may then be in: each new one that a crash leaves, and as it is.
func (m *Memory) EachOutcome(job func(*Spy) error) iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		random, met := rand.New(rand.NewPCG(1, 2)), map[state]bool{}
		for trial := range m.EachFault(job) {
			for disk := range trial.Disk.Crashes(random) {
				s := digest(disk.Files("."), trial.Err == nil)
				if !met[s] && !yield(Trial{trial.Fault, trial.Operation + ", then a crash", disk, trial.Err}) {
					return
				}
				met[s] = true
			}
			if !yield(trial) {
				return
			}
		}
	}
}

// KillAt returns a store on which nothing works from the first such operation on a path that ends so.
func KillAt(disk store.Store, operation, ending string) *Spy {
	var killed atomic.Bool
	return &Spy{Store: disk, Fail: func(name, path string) error {
		if name == operation && strings.HasSuffix(path, ending) {
			killed.Store(true)
		}
		if killed.Load() {
			return errKilled
		}
		return nil
	}}
}
