package command

import (
	"slices"
	"strings"
)

const maxAlternatives = 32 // of one word's braces

// guesses returns the paths that a word may well name, when that cannot be known.
func (p *parser) guesses(w Word, at place) (paths []string) {
	if at.dirs == nil {
		at.dirs = few(append(slices.Clip(at.likely), p.origin))
	}
	texts := alternatives(w.guess)
	// In $root/.env, an unknown folder is most likely the one that the shell is in.
	if w.Dynamic && w.start == "" && w.guess == w.Text && strings.HasPrefix(w.guess, "/") {
		texts = append(texts, alternatives("."+w.guess)...)
	}
	for _, text := range slices.DeleteFunc(texts, func(text string) bool { return text == "" }) {
		for _, path := range absolute(text, at) {
			if paths = append(paths, path); w.Glob {
				matches, _ := p.expand(strings.TrimSuffix(path, text), text)
				paths = append(paths, matches...)
			}
		}
	}
	return paths
}

// alternatives expands lists in braces, such as .env{,.local}.
func alternatives(text string) []string {
	const longestPath = 4096
	if len(text) > longestPath {
		return nil
	}
	texts := []string{text}
	for i := 0; i < len(texts) && len(texts) < maxAlternatives; {
		before, tail, _ := strings.Cut(texts[i], "}")
		open := strings.LastIndexByte(before, '{')
		if open < 0 || before == texts[i] {
			i++
			continue
		}
		texts = slices.Delete(texts, i, i+1)
		for _, item := range strings.SplitN(before[open+1:], ",", maxAlternatives) {
			texts = append(texts, before[:open]+item+tail)
		}
	}
	return texts
}

// few bounds a list of guessed folders.
func few(dirs []string) []string {
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	return dirs[:min(len(dirs), maxDirs)]
}
