package encode

import (
	"context"
	"runtime"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/sample"
)

var maxRoom int64 = 512 << 20

// roomSize is the budget for each of three things: loaded files, decoded pixels, and records that wait to be written.
func roomSize() int64 { return min(maxRoom, budget.Limit()/8) }

// A lease is what one packer holds of a budget. Needs up to its share are free, since all packers can have that much at once.
type lease struct {
	budget      *budget.Budget
	share, held int64
}

// take waits for room. The lease must hold nothing.
func (l *lease) take(ctx context.Context, need int64) error {
	if need <= l.share {
		return nil
	}
	err := l.budget.Take(ctx, need)
	if err == nil {
		l.held = need
	}
	return err
}

func (l *lease) end() {
	l.budget.Give(l.held)
	l.held = 0
}

// release frees the memory of a large sample, and then lets others have its room.
func (p *packer) release() {
	if held := p.files.held + p.pixels.held; held > 0 {
		p.workspace = p.newWorkspace()
		collectAfter(held)
		p.files.end()
		p.pixels.end()
	}
}

// collectAfter collects garbage if much has just been dropped, so that the next large sample reuses its pages.
func collectAfter(dropped int64) {
	if dropped > roomSize()/4 {
		runtime.GC()
	}
}

// decodedSize estimates the memory that decoding a sample's images needs. A bad file needs none.
func decodedSize(s *sample.Sample) (size int64) {
	for _, value := range s.Values {
		image, ok := value.(*sample.Image)
		for i := 0; ok && i < len(image.Files); i++ {
			if header, err := codec.ReadHeader(image.Files[i]); err == nil {
				perPixel := 4.0
				if header.Deep {
					perPixel = 8
				}
				size += int64(min(perPixel*float64(header.Width)*float64(header.Height)*float64(header.Frames), float64(roomSize())))
			}
		}
	}
	return size
}
