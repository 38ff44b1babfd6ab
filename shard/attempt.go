package shard

import "crypto/rand"

// AttemptName returns a name under which to stage a shard that another process
// may be staging too. No two attempts share a file, so one that is slow, fails
// or belongs to an earlier job cannot touch the one that is accepted.
func AttemptName(name string) string { return name + "." + rand.Text() }

// Accept gives a staged attempt the name under which Commit is to publish it.
// Its files move only then, since in a bucket each move is a copy.
func (d *Draft) Accept(attempt *Entry, name string) {
	if d.accepted == nil {
		d.accepted = map[string]string{}
	}
	d.accepted[name], attempt.Name = attempt.Name, name
}

// Leave is Close, but keeps the stage for a later Begin of the same DraftOptions.Job.
func (d *Draft) Leave() {
	d.ownsStage, d.created = false, false
	d.Close()
}

// stagedFiles gives the path on the stage of each file that has another there.
func (p *pending) stagedFiles() map[string]string {
	paths := map[string]string{}
	for _, entry := range p.New.Entries() {
		if attempt, renamed := p.Attempts[entry.Name]; renamed {
			staged := filesOf(&Entry{Name: attempt, Compression: entry.Compression})
			for i, path := range filesOf(entry) {
				paths[path] = staged[i]
			}
		}
	}
	return paths
}
