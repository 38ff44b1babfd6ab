package publishing

import (
	"crypto/rand"

	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/shard"
)

// AttemptName returns a unique name for one attempt at staging a shard. A slow,
// failed or stale attempt by another process then cannot touch the accepted one.
func AttemptName(name string) string { return name + "." + rand.Text() }

// Accept sets the name under which Commit publishes a staged shard.
// Its files are not moved before that, since in a bucket each move is a copy.
func (d *Draft) Accept(attempt *shard.Entry, name string) {
	if d.accepted == nil {
		d.accepted = map[string]string{}
	}
	d.accepted[name], attempt.Name = attempt.Name, name
}

// Leave is Close, but keeps the stage for a later Begin of the same Options.Job.
func (d *Draft) Leave() {
	d.ownsStage, d.created = false, nil
	d.Close()
}

// stagedFiles maps the final path of each accepted file to its path on the stage.
func (p *pending) stagedFiles() map[string]string {
	paths := map[string]string{}
	for _, entry := range p.New.Entries() {
		if attempt, renamed := p.Attempts[entry.Name]; renamed {
			onStage := *entry
			onStage.Name = attempt
			staged := filesOf(&onStage)
			for i, path := range filesOf(entry) {
				paths[path] = staged[i]
			}
			paths[setfile.KeyTableFile(entry.Name)] = setfile.KeyTableFile(attempt)
		}
	}
	return paths
}
