package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A table holds samples. Its first column is goppi's, and the rest are peers'.
type table struct {
	heading string
	columns []string
	ratio   string // the heading of the ratio, if the others are no peers
	lines   []line
}

type line struct {
	label  string
	target target
	cells  []cell
}

// A target bounds goppi's figure: as a share of the best peer's, or by itself.
type target struct{ ratio, limit float64 }

// A cell holds no figure once any of its runs has failed.
type cell struct {
	samples []float64
	failure error
}

func (t *table) addLine(label string, target target) {
	t.lines = append(t.lines, line{label, target, make([]cell, len(t.columns))})
}

func (c *cell) add(samples []float64, err error) {
	c.samples, c.failure = append(c.samples, samples...), cmp.Or(c.failure, err)
}

func (c *cell) median() (value float64, ok bool) {
	n := len(c.samples)
	if c.failure != nil || n == 0 {
		return 0, false
	}
	sorted := slices.Sorted(slices.Values(c.samples))
	return (sorted[(n-1)/2] + sorted[n/2]) / 2, true
}

func (t *table) goppiFailed() bool {
	return slices.ContainsFunc(t.lines, func(l line) bool { return l.cells[0].failure != nil })
}

func (t *table) markdown() string {
	text := markdownRow(slices.Concat([]string{t.heading}, t.columns, []string{cmp.Or(t.ratio, "goppi ÷ best peer"), "Target", "Holds"}))
	text += "|---|" + strings.Repeat("--:|", len(t.columns)+2) + "---|\n"
	var causes []string
	for _, l := range t.lines {
		fields := []string{l.label}
		for i, c := range l.cells {
			if value, ok := c.median(); ok {
				fields = append(fields, figure(value))
				continue
			}
			fields = append(fields, "failed")
			if cause := fmt.Sprintf("- %s failed: %v\n", t.columns[i], c.failure); !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
		text += markdownRow(append(fields, l.judgement()...))
	}
	if causes != nil {
		text += "\n" + strings.Join(causes, "")
	}
	return text
}

// judgement returns the ratio, the target, and whether it holds.
func (l line) judgement() []string {
	own, measured := l.cells[0].median()
	best := math.Inf(1)
	for _, c := range l.cells[1:] {
		if value, ok := c.median(); ok {
			best = min(best, value)
		}
	}
	ratio, goal, bound := "", fmt.Sprintf("≤ %.2f×", l.target.ratio), l.target.ratio*best
	if measured && !math.IsInf(best, 1) {
		ratio = fmt.Sprintf("%.2f×", own/best)
	}
	if l.target.limit > 0 {
		goal, bound = fmt.Sprintf("≤ %g", l.target.limit), l.target.limit
	}
	switch {
	case !measured || own > bound:
		return []string{ratio, goal, "**no**"}
	case math.IsInf(bound, 1):
		return []string{ratio, goal, "no peer"}
	}
	return []string{ratio, goal, "yes"}
}

func figure(value float64) string {
	if value < 100 {
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.0f", value)
}

func markdownRow(fields []string) string {
	row := "|"
	for _, field := range fields {
		row += " " + strings.ReplaceAll(field, "|", `\|`) + " |"
	}
	return row + "\n"
}
