package testrun

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/realpath"
	"goppi/internal/base/text"
)

const (
	maxLine = 256 << 10
	maxName = 1000
	// A file's time comes from a coarser clock than time.Now.
	clockTick = 10 * time.Millisecond
)

var (
	reportName = pattern(`[^\s=:,'"<>|;&()]+\.(xml|tap|jsonl?|log|txt|out)\b`)
	colour     = pattern(`\x1b\[[0-9;]*[A-Za-z]`)
)

// A report gathers what the formats find.
type report struct {
	results       Results
	times         map[string]int
	folders       []string // spellings of the folder of the run, which names must not hold
	all, failures clip
}

// Read returns what a run of command in dir says of each test, or nil if it says
// nothing, and at most limit bytes of its output for a model, failures first.
func Read(command, outputPath, reportDir, dir string, began time.Time, limit int) (results Results, readable string, err error) {
	limit = max(limit, 0)
	r := report{results: Results{}, times: map[string]int{}, all: clip{limit: limit}, failures: clip{limit: limit}}
	if filepath.IsAbs(dir) && dir != filepath.Dir(dir) {
		whole, _ := realpath.Of(dir)
		r.folders = []string{whole, filepath.Clean(dir)}
	}
	if err := r.scan(outputPath); err != nil {
		return nil, "", err
	}
	inOutput := len(r.results) > 0
	for _, file := range reportFiles(command, reportDir, dir) {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.ModTime().Before(began.Add(-clockTick)) {
			continue
		}
		if filepath.Ext(file) == ".xml" {
			r.junitFile(file)
		} else if !inOutput { // or else it is likely a copy made by tee
			// The command chose the file, so its text is not passed on.
			quiet := report{results: r.results, times: r.times, folders: r.folders}
			_ = quiet.scan(file)
		}
	}
	if len(r.results) == 0 {
		return nil, r.readable(limit), nil
	}
	return r.results, r.readable(limit), nil
}

func reportFiles(command, reportDir, dir string) []string {
	var files []string
	written, _ := os.ReadDir(reportDir)
	for _, entry := range written {
		if filepath.Ext(entry.Name()) == ".xml" && entry.Type().IsRegular() {
			files = append(files, filepath.Join(reportDir, entry.Name()))
		}
	}
	for _, name := range reportName().FindAllString(command, 20) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if !slices.Contains(files, name) && filepath.Dir(name) != filepath.Clean(reportDir) {
			files = append(files, name)
		}
	}
	return files
}

// scan offers each line to every format, as one command may run several runners.
func (r *report) scan(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	events, plain, tap, spec := goEvents{report: r, packages: map[string]*goPackage{}}, goText{report: r}, tapStream{report: r}, nodeSpec{report: r}
	lines := bufio.NewReaderSize(io.LimitReader(file, info.Size()), maxLine) // something left running may still be writing
	var offset, xmlEnd int64
	for continued := false; ; {
		piece, err := lines.ReadSlice('\n')
		raw := string(piece)
		if strings.Contains(raw, "\x1b[") {
			raw = colour().ReplaceAllString(raw, "")
		}
		line := strings.TrimRight(raw, "\r\n")
		switch {
		case continued:
			r.all.add(raw)
		case events.take(line):
		case tap.take(line):
		default:
			r.all.add(raw)
			plain.take(line)
			spec.take(line)
			if start := strings.TrimSpace(line); offset >= xmlEnd && (strings.HasPrefix(start, "<testsuite") || strings.HasPrefix(start, "<?xml") && strings.Contains(start, "<testsuite")) {
				xmlEnd = offset + r.junit(io.NewSectionReader(file, offset, info.Size()-offset))
			}
		}
		offset += int64(len(piece))
		if continued = errors.Is(err, bufio.ErrBufferFull); errors.Is(err, io.EOF) {
			break
		} else if err != nil && !continued {
			return err
		}
	}
	events.end()
	tap.end()
	return nil
}

// An outcome is a result that waits until it is certain whose it is.
type outcome struct {
	name   string
	status Status
}

// add numbers repeated names, so that one test's result cannot stand in for another's.
func (r *report) add(name string, status Status) {
	for _, folder := range r.folders {
		if folder != "" {
			name = strings.ReplaceAll(strings.ReplaceAll(name, folder+"/", ""), folder, ".")
		}
	}
	name = strings.Clone(text.Head(name, maxName))
	unique := name
	for r.results[unique] != "" {
		r.times[name]++
		unique = fmt.Sprintf("%s #%d", name, r.times[name]+1)
	}
	r.results[unique] = status
}

// failure adds text that is kept even when most of the output is not.
func (r *report) failure(s string) {
	r.all.add(s)
	r.failures.add(s)
}

func (r *report) readable(limit int) string {
	if r.all.total <= limit || r.failures.total == 0 || limit < 8*len(gap) {
		return r.all.within(limit)
	}
	failures := r.failures.within(limit*3/4) + gap
	return failures + text.Tail(r.all.within(limit), limit-len(failures))
}
