package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/text/human"
)

// Chart is a titled list of counts.
type Chart struct {
	Title string
	Bars  []Bar
}

// Bar is one count. Its Share is of the chart's greatest, from 0 to 1.
type Bar struct {
	Label string
	Count int64
	Share float64
}

// LabelCharts returns the balance of classes and the lengths of labels, each in at most so many bars.
func (s *Summary) LabelCharts(bars int) []Chart {
	return present(classChart("Classes", s.Classes, bars), classChart("Box classes", s.BoxClasses, bars),
		classChart("Mask classes, in pixels", s.MaskClasses, bars), histogramChart("Label lengths", s.LabelLengths, bars))
}

// ImageCharts returns the spread of widths and heights, each in at most so many bars.
func (s *Summary) ImageCharts(bars int) []Chart {
	if s.Images == nil {
		return nil
	}
	return present(histogramChart("Image widths", s.Images.Widths, bars), histogramChart("Image heights", s.Images.Heights, bars))
}

// present leaves out the empty charts, and gives the others' bars their shares.
func present(charts ...Chart) []Chart {
	charts = slices.DeleteFunc(charts, func(c Chart) bool { return len(c.Bars) == 0 })
	for _, chart := range charts {
		greatest := slices.MaxFunc(chart.Bars, func(a, b Bar) int { return cmp.Compare(a.Count, b.Count) }).Count
		for i := range chart.Bars {
			chart.Bars[i].Share = float64(chart.Bars[i].Count) / float64(max(greatest, 1))
		}
	}
	return charts
}

// classChart shows every class if they fit, and otherwise the commonest and the rarest.
func classChart(title string, classes []Class, bars int) Chart {
	var ids Range[int64]
	seen := 0
	for _, class := range classes {
		if class.Count > 0 {
			ids.add(class.ID)
			seen++
		}
	}
	chart := Chart{Title: fmt.Sprintf("%s: %s (ids %s)", title, human.Number(seen), ids)}
	if seen < len(classes) {
		chart.Title += fmt.Sprintf(", and %s more that no record had", human.Number(len(classes)-seen))
	}
	if len(classes) > bars {
		classes = slices.SortedStableFunc(slices.Values(classes), func(a, b Class) int { return cmp.Compare(b.Count, a.Count) })
		classes = slices.Delete(classes, bars-bars/2, len(classes)-bars/2)
		chart.Title += "; the commonest and the rarest"
	}
	for _, class := range classes {
		label := fmt.Sprint(class.ID)
		if class.Name != label {
			label = strings.TrimSpace(label + " " + class.Name)
		}
		chart.Bars = append(chart.Bars, Bar{Label: label, Count: class.Count})
	}
	return chart
}

// histogramChart sorts numbers into bins of one width.
func histogramChart(title string, h Histogram, bars int) Chart {
	chart, all := Chart{Title: title}, h.Range()
	if all.IsZero() {
		return chart
	}
	width := (all.Max-all.Min)/int64(max(bars, 1)) + 1
	for from := all.Min; from <= all.Max; from += width {
		chart.Bars = append(chart.Bars, Bar{Label: Range[int64]{from, min(from+width-1, all.Max), true}.String()})
	}
	for n, count := range h {
		chart.Bars[(n-all.Min)/width].Count += count
	}
	return chart
}
