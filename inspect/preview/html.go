package preview

import (
	"bytes"
	"context"
	_ "embed" // For the page.
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/text/human"
)

//go:embed page.html
var pageText string

// html returns one page that needs no other file and runs no script. A stream's page has no charts.
func (s *Sheet) html(ctx context.Context, in *inspect.Input, options *Options) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"inline": inline, "number": human.Number[int64], "size": human.Size, "printable": human.Printable,
		"percent": func(share any) template.CSS { return template.CSS(fmt.Sprintf("calc(%.4f * 100%%)", share)) },
		"color": func(shade int64) string {
			c := colorOf(shade)
			return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
		},
	}).Parse(pageText)
	if err != nil {
		return nil, err
	}
	content := map[string]any{"Signature": signature, "Title": in.Path, "Sheet": s}
	if in.Files[0].Shard != nil {
		summary, err := inspect.Describe(ctx, in, inspect.Options{Schema: options.Schema, Workers: options.Workers})
		if err != nil {
			return nil, err
		}
		const bars = 20
		content["Summary"], content["Charts"] = summary, append(summary.LabelCharts(bars), summary.ImageCharts(bars/2)...)
	}
	var text bytes.Buffer
	err = page.Execute(&text, content)
	return text.Bytes(), err
}

func inline(img image.Image) (template.URL, error) {
	var file bytes.Buffer
	err := png.Encode(&file, img)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
