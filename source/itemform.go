package source

import (
	"slices"

	"github.com/tfshard/tfshard/internal/records/spill"
)

// itemForm stores items in a list on disk. Their data must be nil, a rowData or a record.
var itemForm = spill.Form[Item]{Key: func(item *Item) *string { return &item.Key }, Rest: codeItem, Weight: weighItem}

// What follows a stored item.
const (
	nothingAttached = iota
	filesAttached
	rowAttached
	recordAttached
	otherAttached // It cannot be stored.
)

func attachedKind(item *Item) int {
	if item.attached == nil {
		return nothingAttached
	}
	switch item.attached.Data.(type) {
	case nil:
		return filesAttached
	case *rowData:
		return rowAttached
	case *record:
		return recordAttached
	}
	return otherAttached
}

// listOf takes over some items. They stay in memory if any has data that cannot be stored.
func listOf(items []Item) *spill.List[Item] {
	form := itemForm
	if slices.ContainsFunc(items, func(item Item) bool { return attachedKind(&item) == otherAttached }) {
		form.Rest = nil
	}
	return spill.NewList(form, items)
}

// The bytes in memory of an empty string, and of an attachment with a record.
const stringSize, attachmentSize = 16, 160

func weighItem(item *Item) int {
	weight := len(item.Key) + len(item.Label)
	if data := dataOf(item); data != nil {
		weight += attachmentSize + 4*len(data.Boxes) + (stringSize+len(item.Key))*len(item.Files())
		for _, cell := range data.Cells {
			weight += stringSize + len(cell)
		}
	}
	return weight
}

func codeItem(c *spill.Coder, item *Item) {
	c.String(&item.Split)
	c.String(&item.Label)
	c.String(&item.Group)
	c.Int(&item.Size)
	kind := attachedKind(item)
	if c.Position(&kind); c.Reading() {
		item.attached = newAttachment(kind)
	}
	if item.attached == nil {
		return
	}
	spill.Slice(c, &item.attached.Files, (*spill.Coder).String)
	if r := recordOf(item); r != nil {
		c.Int(&r.Start)
		c.Int(&r.Part)
		c.Bool(&r.InContainer)
	}
	if data := dataOf(item); data != nil {
		spill.Slice(c, &data.Cells, (*spill.Coder).String)
		spill.Slice(c, &data.Boxes, (*spill.Coder).Float32)
		spill.Slice(c, &data.BoxSlices, (*spill.Coder).Int)
	}
}

func newAttachment(kind int) *attachment {
	switch kind {
	case filesAttached:
		return &attachment{}
	case rowAttached:
		return &attachment{Data: new(rowData)}
	case recordAttached:
		return &attachment{Data: new(record)}
	}
	return nil
}
