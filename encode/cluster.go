package encode

import (
	"cmp"
	"context"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/wire"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// job is what a worker needs of a Plan for any shard, and task what it needs for one.
type job struct {
	Options                        Options
	Transform, Folder              string
	Compares, HashesStored, Doomed bool
}

type task struct {
	Name string
	Part *source.Part
}

func (p *Plan) job() ([]byte, error) {
	sent := job{p.options, p.options.Transform.String(), p.folder, p.compares, p.hashesStored, p.doomed.Load()}
	sent.Options.Transform, sent.Options.Store, sent.Options.Cluster = nil, nil, nil
	if _, err := transform.Parse(sent.Transform); sent.Transform != "" && err != nil {
		return nil, problem.Optionf("a cluster has only the built-in steps: %w", err)
	}
	return wire.Marshal(sent)
}

// onCluster is eachShard on other machines. In a dry run there is no draft.
func (p *Plan) onCluster(ctx context.Context, draft *shard.Draft) ([]Written, error) {
	shared, err := p.job()
	if err != nil {
		return nil, err
	}
	written := make([]Written, p.Shards())
	return written, p.options.Cluster.Run(ctx, cluster.Job{
		Kind: cluster.Pack, Shared: shared, Tasks: p.Shards(),
		Task: func(i int) ([]byte, error) {
			part, err := p.listing.Part(p.shards[i].items)
			if err != nil {
				return nil, err
			}
			return wire.Marshal(task{p.shards[i].name, part})
		},
		Result: func(i int, result []byte) error {
			p.done.Add(int64(len(p.shards[i].items)))
			if err := wire.Unmarshal(result, &written[i]); err != nil || draft == nil {
				return err
			}
			draft.Accept(&written[i].Entry, p.shards[i].name)
			return nil
		},
	})
}

// Work is the cluster.Work that stages a shard for Pack.
func Work(ctx context.Context, worker cluster.Worker, shared, encodedTask []byte) (_ []byte, err error) {
	var j job
	var t task
	if err := cmp.Or(wire.Unmarshal(shared, &j), wire.Unmarshal(encodedTask, &t)); err != nil {
		return nil, err
	}
	p, err := j.plan(ctx, worker, t)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	var written Written
	if p.options.DryRun {
		written, err = p.rehearse(ctx, 0)
	} else {
		p.shards[0].name = shard.AttemptName(t.Name)
		written, err = p.WriteShard(ctx, shard.StageOf(worker.Store, p.folder), 0)
	}
	if err != nil {
		return nil, err
	}
	return wire.Marshal(written)
}

// plan returns a Plan of one shard.
func (j job) plan(ctx context.Context, worker cluster.Worker, t task) (p *Plan, err error) {
	p = &Plan{options: j.Options, folder: j.Folder, compares: j.Compares, hashesStored: j.HashesStored, shards: []plannedShard{{name: t.Name}}}
	p.options.Workers = min(p.options.Workers, pool.Workers(worker.Cores))
	p.doomed.Store(j.Doomed)
	if j.Transform != "" {
		if p.options.Transform, err = transform.Parse(j.Transform); err != nil {
			return nil, err
		}
	}
	if p.listing, err = t.Part.Open(ctx, worker.Store); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.compile(), p.followConvention()); err != nil {
		p.Close()
		return nil, err
	}
	for i := range p.listing.Items {
		p.shards[0].items = append(p.shards[0].items, &p.listing.Items[i])
	}
	p.hirePackers()
	return p, nil
}
