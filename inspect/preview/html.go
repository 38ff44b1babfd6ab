package preview

import (
	"bytes"
	_ "embed" // For the page.
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/human"
)

//go:embed page.html
var pageText string

// HTML returns one page that needs no other file and runs no script. The summary may be nil.
func (s *Sheet) HTML(title string, summary *inspect.Summary) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"inline": inline, "number": human.Number[int64], "size": human.Size, "printable": human.Printable,
		"percent": func(share any) template.CSS { return template.CSS(fmt.Sprintf("calc(%.4f * 100%%)", share)) },
		"color": func(class int64) string {
			c := colorOf(class)
			return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
		},
	}).Parse(pageText)
	if err != nil {
		return nil, err
	}
	content := map[string]any{"Signature": signature, "Title": title, "Sheet": s, "Summary": summary}
	if summary != nil {
		const bars = 20
		content["Charts"] = append(summary.LabelCharts(bars), summary.ImageCharts(bars/2)...)
	}
	var text bytes.Buffer
	err = page.Execute(&text, content)
	return text.Bytes(), err
}

func inline(img *image.RGBA) (template.URL, error) {
	var file bytes.Buffer
	err := png.Encode(&file, img)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
