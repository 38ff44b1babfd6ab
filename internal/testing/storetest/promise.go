package storetest

import (
	"errors"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Publisher is a job that publishes a set in Folder, and reads or writes nothing but the store that it is given.
type Publisher struct {
	Disk   *Memory // As it is before the job.
	Folder string
	Run    func(store.Store) error

	before, after map[string][]byte
	outcomes      map[string]int
	met           map[state]bool
}

// KeepsItsPromise fails each operation of the job in each way, with and without a
// crash behind it. The folder must then hold the old set, the new set, or a marked
// one that readers refuse. A rerun must leave the new set and nothing else, even
// if it is stopped too, and a job that reports success must survive a crash.
func (p Publisher) KeepsItsPromise(t *testing.T) {
	t.Helper()
	testenv.Heavy(t)
	p.outcomes, p.met = map[string]int{}, map[state]bool{}
	done := p.Disk.Clone()
	require.NoError(t, p.Run(done))
	p.before, p.after = p.Disk.Files("."), done.Files(".")
	require.NotEqual(t, p.before, p.after)

	random, trials := rand.New(rand.NewPCG(1, 2)), 0
	for trial := range p.Disk.EachFault(func(files *Spy) error {
		defer func() { assert.Zero(t, files.OpenFiles.Load(), "open files") }()
		return p.Run(files)
	}) {
		trials++
		if trial.Fault != Kill {
			p.recovers(t, trial.Disk.Wipe(), trial.Err == nil, trial.String()+", then a crash")
			p.recovers(t, trial.Disk, trial.Err == nil, trial.String())
			continue
		}
		p.judge(t, trial.Disk, trial.String())
		p.crashes(t, random, trial, trial.String())
		// The rerun builds on data that is not yet synced.
		second := Try(trial.Disk, Kill, random.IntN(60), func(files *Spy) error { return p.Run(files) })
		p.crashes(t, random, second, trial.String()+", then "+second.String())
	}
	assert.Len(t, p.outcomes, 3)
	t.Logf("%d operations, %d faults, states judged: %v", trials/3, trials, p.outcomes)
}

// crashes judges each state that a crash could leave, unless it was met before.
func (p Publisher) crashes(t *testing.T, random *rand.Rand, trial Trial, story string) {
	t.Helper()
	for crashed := range trial.Disk.Crashes(random) {
		if s := digest(crashed.Files("."), trial.Err == nil); !p.met[s] {
			p.met[s] = true
			p.recovers(t, crashed, trial.Err == nil, story+", then a crash")
		}
	}
}

type state struct {
	files     uint64
	succeeded bool
}

func digest(files map[string][]byte, succeeded bool) state {
	s := state{succeeded: succeeded}
	for name, content := range files {
		s.files += xxh3.HashSeed(content, xxh3.HashString(name))
	}
	return s
}

func (p Publisher) recovers(t *testing.T, disk *Memory, succeeded bool, story string) {
	t.Helper()
	outcome := p.judge(t, disk, story)
	require.True(t, outcome == "new" || !succeeded, "%s: success was reported, and the set is %s", story, outcome)
	if outcome == "pending" { // Any writer can finish it.
		finished := disk.Clone()
		draft, err := publishing.Begin(t.Context(), p.Folder, publishing.Options{Store: finished})
		require.NoError(t, err, story)
		draft.Close()
		require.Equal(t, p.after, finished.Files("."), "%s, then another writer", story)
	}
	// Where the new set is there already, the rerun may say so.
	if err := p.Run(disk); outcome != "new" {
		require.NoError(t, err, "%s, then a rerun", story)
	}
	require.Equal(t, p.after, disk.Files("."), "%s, then a rerun", story)
	require.Equal(t, p.after, disk.Wipe().Visible("."), "%s, then a rerun and a crash", story)
}

func (p Publisher) judge(t *testing.T, disk *Memory, story string) (outcome string) {
	t.Helper()
	switch _, err := shard.Find(t.Context(), shard.Options{Store: disk}, p.Folder); {
	case errors.Is(err, shard.ErrPending):
		outcome = "pending"
	case assert.ObjectsAreEqual(p.before, disk.Visible(".")):
		outcome = "old"
	default:
		require.Equal(t, p.after, disk.Visible("."), story)
		outcome = "new"
	}
	p.outcomes[outcome]++
	return outcome
}

// Visible is Files without the hidden ones.
func (m *Memory) Visible(folder string) map[string][]byte {
	files := m.Files(folder)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.Contains("/"+name, "/.") })
	return files
}
