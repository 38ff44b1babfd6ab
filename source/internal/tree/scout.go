package tree

import (
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/jobs/errand"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

func init() { gob.Register(scouting{}) }

// scouting is the errand that does a part of a walk.
type scouting struct {
	Top     string
	Folders []string // Below Top.
	// Shallow leaves their subfolders for later errands.
	Shallow bool
}

const (
	// enoughFolders is how many a level needs before each is listed whole by one scout. Above that level, scouts take a level at a time.
	enoughFolders = 64
	maxErrands    = 1024
	pageFiles     = 4096
)

// page is a piece of an errand's report. Only the last has more than files.
type page struct {
	Files   []File
	Last    bool
	Faults  []sentFault
	Hidden  int
	Pending []string
}

type sentFault struct {
	Name        string
	Cause       *problem.Error
	MayBeFolder bool
}

// sendScouts has the pending folders listed, which may leave others pending.
func (w *walk) sendScouts(ctx context.Context) error {
	var errands []errand.Errand
	slices.Sort(w.pending)
	for folders := range slices.Chunk(w.pending, (len(w.pending)-1)/maxErrands+1) {
		errands = append(errands, scouting{w.top, folders, len(w.pending) < enoughFolders})
	}
	w.pending = nil
	return w.scouts(ctx, errands, w.takeReport)
}

func (w *walk) takeReport(report io.Reader) error {
	for pages := gob.NewDecoder(report); ; {
		var p page
		if err := pages.Decode(&p); err != nil {
			return err
		}
		for _, file := range p.Files {
			w.Files.Append(file)
		}
		for _, fault := range p.Faults {
			w.Faults = append(w.Faults, Fault{fault.Name, fault.Cause.Err, fault.MayBeFolder})
		}
		if w.Hidden, w.pending = w.Hidden+p.Hidden, append(w.pending, p.Pending...); p.Last {
			return nil
		}
	}
}

// Run lists the folders, and writes a report.
func (e scouting) Run(ctx context.Context, files store.Store, report io.Writer) error {
	from := Folder{store.OrDefault(files), e.Top}
	w := from.newWalk(ctx)
	w.Contents, w.shallow = NewContents(), e.Shallow
	defer w.Files.Close()
	err := fileio.Each(ctx, e.Top, len(e.Folders), func(i int) error {
		above, err := from.foldersTo(ctx, e.Folders[i])
		if err != nil {
			return err
		}
		return w.enter(ctx, e.Folders[i], above)
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	w.Sort()
	return w.writeReport(from, report)
}

// foldersTo returns the folders that a walk has passed when it lists dir, and dir itself. It fails if this machine cannot
// reach them, which must not pass for a Fault of the data. A bucket has no links, and no mounts that could be missing.
func (f Folder) foldersTo(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	if address.IsURL(f.Top) {
		return nil, nil
	}
	above, name := parentsOf(f.Top), ""
	for step := range strings.SplitSeq("/"+dir, "/") {
		name = join(name, step)
		info, err := f.Store.Stat(ctx, f.Path(name))
		if err != nil {
			return nil, problem.InFile(f.Path(name), err)
		}
		above = append(above, info)
	}
	return above, nil
}

func (w *walk) writeReport(from Folder, report io.Writer) error {
	pages, p := gob.NewEncoder(report), page{}
	for _, file := range w.Files.All() {
		if p.Files = append(p.Files, *file); len(p.Files) < pageFiles {
			continue
		} else if err := pages.Encode(p); err != nil {
			return err
		}
		p.Files = p.Files[:0]
	}
	for _, fault := range w.Faults {
		p.Faults = append(p.Faults, sentFault{fault.Name, problem.InFile(from.Path(fault.Name), fault.Err), fault.MayBeFolder})
	}
	p.Last, p.Hidden, p.Pending = true, w.Hidden, w.pending
	return cmp.Or(w.Files.Err(), pages.Encode(p))
}
