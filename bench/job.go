package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The job's shape was fixed before any agent was measured. Changing it makes
// figures incomparable with earlier ones.
const (
	jobSeed    = 1
	jobSteps   = 400
	jobFiles   = 160
	workingSet = 6 // files

	// Of a hundred steps. The rest run tests.
	readShare, searchShare, editShare = 25, 20, 35
)

// A job is long work on a generated project. It is the same on every run.
type job struct {
	root          string
	before, after map[string]string // the files, by their names under root
	steps         []jobStep
}

// A jobStep is a call that the model makes only with some files before its eyes.
type jobStep struct {
	step
	needs []version
}

// A version is a file's text at some point in the job.
type version struct{ name, text string }

// A planner makes up a job.
type planner struct {
	author
	job
	unread, read []string
	working      []string // the oldest first
	edited       string   // the latest
}

func newJob(root string) job {
	p := planner{author: author{Rand: rand.New(rand.NewPCG(jobSeed, 0))}, job: job{root: root, before: map[string]string{"test.sh": testScript}}}
	for range jobFiles {
		pkg := p.noun()
		name := path.Join("src", pkg, p.name(p.verb())+".go")
		p.before[name], p.unread = p.file(pkg), append(p.unread, name)
	}
	p.after = maps.Clone(p.before)
	for range jobSteps {
		p.steps = append(p.steps, p.next())
	}
	return p.job
}

func (p *planner) next() jobStep {
	switch roll := p.IntN(100); {
	case roll < readShare || len(p.working) < 2:
		return p.explore()
	case roll < readShare+searchShare:
		return p.search()
	case roll < readShare+searchShare+editShare || p.edited == "":
		return p.edit()
	}
	return p.test()
}

// explore reads a new file. Half of them turn out to matter.
func (p *planner) explore() jobStep {
	name := p.unread[0]
	p.unread, p.read = p.unread[1:], append(p.read, name)
	if p.IntN(2) == 0 {
		p.takeUp(name)
	}
	return jobStep{step: p.reading(p.current(name))}
}

// search looks for the callers of a function, or one time in four for a common word.
func (p *planner) search() jobStep {
	if p.IntN(4) == 0 {
		word := p.noun()
		return jobStep{step: bash(fmt.Sprintf("grep -n 'in.%s' src/*/*.go | head -60", word), "in."+word)}
	}
	name := pick(p.Rand, p.functions)
	return jobStep{step: bash(fmt.Sprintf("grep -nw %s src/*/*.go", name), "func "+name)}
}

// edit changes one file, and relies on a second.
func (p *planner) edit() jobStep {
	p.edited = p.recall()
	file, related := p.current(p.edited), p.current(p.recall())
	before, after := p.rewrite(file.text)
	p.after[file.name] = strings.Replace(file.text, before, after, 1)
	return jobStep{
		step{call: call("Edit", input{"file_path": filepath.Join(p.root, file.name), "old_string": before, "new_string": after})},
		[]version{file, related},
	}
}

// test tests the latest edit's file, or one time in four its package.
func (p *planner) test() jobStep {
	files := p.edited
	if p.IntN(4) == 0 {
		files = path.Dir(files) + "/*.go"
	}
	return jobStep{step: bash("sh test.sh "+files, "tests passed")}
}

// recall returns a file of the working set, or one time in ten any that was ever read.
func (p *planner) recall() string {
	if p.IntN(10) > 0 {
		return pick(p.Rand, p.working)
	}
	name := pick(p.Rand, p.read)
	p.takeUp(name)
	return name
}

func (p *planner) takeUp(name string) {
	if !slices.Contains(p.working, name) {
		p.working = append(p.working, name)
		p.working = p.working[max(0, len(p.working)-workingSet):]
	}
}

func (p *planner) current(name string) version { return version{name, p.after[name]} }

func (j job) reading(file version) step {
	return step{goppi().read(filepath.Join(j.root, file.name)), file.lines()}
}

func bash(command, want string) step { return step{goppi().shell(command), []string{want}} }

// lines returns the lines that are not blank, without their indentation.
func (v version) lines() (lines []string) {
	for line := range strings.Lines(v.text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
