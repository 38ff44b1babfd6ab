package jpeg

// smallFile is the size below which rows are too few and short to repay the tables of a [rowReader].
const smallFile = 8 << 10

// enterOnlyScan finds a way into the window, in a scan that holds the whole image.
func (d *Decoder) enterOnlyScan(job *Job, w *window) (blockSource, error) {
	f, s := &d.file, &d.stream
	if err := f.beginScan(&d.codes); err != nil {
		return nil, err
	}
	enters := entriesPay(f, job, w)
	if enters && job.Pix != nil && d.entries.open(f, job.Entries) {
		d.enterByTable(w)
		return &d.rows, nil
	}
	// Damage below the window stops the recording, but must not fail the job.
	if enters && job.Record != nil && d.entries.plan(f) && d.indexRows(f.mcus.Y, true) == nil {
		*job.Record = d.entries.record(*job.Record, f, &d.index)
	} else if err := d.indexRows(w.mcus.Max.Y, job.Pix != nil); err != nil {
		return nil, err
	}
	if job.Pix == nil || job.Shrink > 1 || len(job.Data) < smallFile {
		d.sparse.file, d.sparse.index, d.sparse.data = f, &d.index, s.data
		return &d.sparse, nil
	}
	entries := d.rows.reset(f, &d.codes, s, w, w.mcus.Min.X)
	for i := range entries {
		d.index.point(&entries[i], f, w.mcus.Min.X, w.mcus.Min.Y+i)
	}
	return &d.rows, nil
}

// entriesPay reports whether entry points save time. The smallest scale needs little but
// the index, and building that is quicker than decoding two thirds of the blocks that it covers.
func entriesPay(f *file, job *Job, w *window) bool {
	return job.Shrink != 8 || 3*w.mcus.Dx()*w.mcus.Dy() < 2*f.mcus.X*w.mcus.Max.Y
}

// enterByTable starts each row of the window at the last stored point before it.
func (d *Decoder) enterByTable(w *window) {
	f, s, t := &d.file, &d.stream, &d.entries
	s.reset(f.data[f.at:])
	if below := w.mcus.Max.Y; below < f.mcus.Y {
		s.reach(t.point(f, 0, below).at)
	} else {
		s.finish()
	}
	entries := d.rows.reset(f, &d.codes, s, w, w.mcus.Min.X/t.spacing*t.spacing)
	for i := range entries {
		entries[i] = t.point(f, w.mcus.Min.X, w.mcus.Min.Y+i)
	}
}

// indexRows indexes the first rows of MCUs, and may also read their DC coefficients.
func (d *Decoder) indexRows(rows int, withDC bool) error {
	f, s := &d.file, &d.stream
	s.reset(f.data[f.at:])
	err := d.index.build(f, &d.codes, s, rows*f.mcus.X)
	if err == nil && withDC {
		d.index.readDC(f, &d.codes, s.data)
	}
	return err
}

// finishOnlyScan checks what follows the scan.
func (d *Decoder) finishOnlyScan() error {
	f := &d.file
	f.at += d.stream.finish()
	more, err := f.nextScan()
	if more {
		return malformed("a scan follows the complete image")
	}
	return err
}
