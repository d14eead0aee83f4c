package settings

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"goppi/internal/base/atomicfile"
	"goppi/internal/base/codec"
	"goppi/internal/base/git"
	"goppi/internal/base/realpath"
)

// A Change is to one key: a new Value, or else items to add to or remove from its list.
type Change struct {
	Key         []string
	Value       string
	Add, Remove []string
	Append      codec.Raw // one more item, of any type
	Clear       bool      // the list is emptied first
}

// Save makes a change to a file, and keeps every other byte, comments included.
// Several processes may do so at once.
func (o Options) Save(path string, c Change) (err error) {
	target, err := realpath.Of(path)
	if err != nil {
		return err
	}
	// The lock is not on the file, which each save replaces, nor beside it, in the project.
	lockPath := filepath.Join(o.Folders.Data, "locks", fmt.Sprintf("%x", sha256.Sum256([]byte(target)))[:16])
	if err := errors.Join(os.MkdirAll(filepath.Dir(lockPath), 0o700), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
		return err
	}
	lock := flock.New(lockPath)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	before, err := os.ReadFile(target)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return err
	}
	after, err := c.apply(before)
	if err != nil {
		return fmt.Errorf("%s was left as it is: %w", path, err)
	}
	if isNew && path == o.LocalFile() {
		keepOutOfGit(path)
	}
	return atomicfile.Write(target, after, 0o644)
}

func keepOutOfGit(localFile string) {
	const pattern = "**/.claude/settings.local.json\n"
	if repo, ok := git.Find(filepath.Dir(localFile)); ok {
		exclude := filepath.Join(repo.Main().Dir, "info", "exclude")
		if before, _ := os.ReadFile(exclude); !bytes.Contains(before, []byte(pattern)) {
			_ = os.MkdirAll(filepath.Dir(exclude), 0o755) // at worst, git status shows the file
			_ = atomicfile.Write(exclude, slices.Concat(before, []byte("\n"+pattern)), 0o644)
		}
	}
}

func (c Change) apply(content []byte) ([]byte, error) {
	body := bytes.TrimPrefix(content, []byte("\uFEFF"))
	tree, err := parseTree(string(body))
	if err != nil {
		return nil, err
	}
	f := formatOf(body)
	value, indent := &tree, f.newline
	for i, name := range c.Key {
		obj, ok := value.Value.(*hujson.Object)
		if !ok {
			return nil, fmt.Errorf("%s is not an object", strings.Join(c.Key[:i], "."))
		}
		var empty hujson.ValueTrimmed = &hujson.Object{}
		if i == len(c.Key)-1 {
			empty = &hujson.Array{}
		}
		value, indent = f.member(obj, name, empty, indent), indent+f.unit
	}
	list, isList := value.Value.(*hujson.Array)
	switch {
	case c.Value != "":
		value.Value = hujson.Literal(codec.Encode(c.Value))
	case !isList:
		return nil, fmt.Errorf("%s is not a list", strings.Join(c.Key, "."))
	default:
		c.applyToList(list, f, indent)
	}
	return slices.Concat(content[:len(content)-len(body)], tree.Pack()), nil
}

func (c Change) applyToList(list *hujson.Array, f format, indent string) {
	textOf := func(item hujson.Value) string {
		literal, _ := item.Value.(hujson.Literal)
		return literal.String()
	}
	trailingComma := len(list.Elements) > 0 && list.Elements[len(list.Elements)-1].AfterExtra != nil
	for i, item := range slices.Backward(list.Elements) {
		if !c.Clear && !slices.Contains(c.Remove, textOf(item)) {
			continue
		}
		// A comment before an item is as likely to be about the one above it.
		next := &list.AfterExtra
		if i+1 < len(list.Elements) {
			next = &list.Elements[i+1].BeforeExtra
		}
		if kept := comments(item.BeforeExtra); len(kept) > 0 {
			*next = slices.Concat(kept, []byte(f.newline), bytes.TrimPrefix(*next, []byte(f.newline)))
		}
		list.Elements = slices.Delete(list.Elements, i, i+1)
	}
	add := func(item codec.Raw) {
		var last *hujson.Value
		if n := len(list.Elements); n > 0 {
			last = &list.Elements[n-1]
		}
		list.Elements = append(list.Elements, hujson.Value{BeforeExtra: f.lead(last, &list.AfterExtra, indent), Value: hujson.Literal(item)})
	}
	for _, text := range c.Add {
		if !slices.ContainsFunc(list.Elements, func(item hujson.Value) bool { return textOf(item) == text }) {
			add(codec.Encode(text))
		}
	}
	if c.Append != nil {
		add(c.Append)
	}
	if n := len(list.Elements); n > 0 && trailingComma {
		list.Elements[n-1].AfterExtra = hujson.Extra{}
	} else if n > 0 {
		list.Elements[n-1].AfterExtra = nil // which would add a comma that Claude Code refuses
	}
}

// comments returns white space and comments without the final white space.
func comments(extra hujson.Extra) hujson.Extra { return bytes.TrimRight(extra, " \t\r\n") }

// A format is how a file is laid out.
type format struct{ newline, unit string }

func formatOf(content []byte) format {
	f := format{newline: "\n", unit: "  "}
	if bytes.Contains(content, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	for line := range bytes.Lines(content) {
		if rest := bytes.TrimLeft(line, " \t"); len(rest) < len(line) && bytes.HasPrefix(rest, []byte(`"`)) {
			f.unit = string(line[:len(line)-len(rest)])
			break
		}
	}
	return f
}

// member returns the value of a name in obj, which is added if need be.
func (f format) member(obj *hujson.Object, name string, empty hujson.ValueTrimmed, indent string) *hujson.Value {
	var last *hujson.Value
	added := hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty}
	for i := range obj.Members {
		if nameOf(obj.Members[i]) == name {
			return &obj.Members[i].Value
		}
		last, added.AfterExtra = &obj.Members[i].Name, obj.Members[i].Value.AfterExtra[:0:0] // a trailing comma stays one
	}
	key := hujson.Value{BeforeExtra: f.lead(last, &obj.AfterExtra, indent), Value: hujson.String(name)}
	obj.Members = append(obj.Members, hujson.ObjectMember{Name: key, Value: added})
	return &obj.Members[len(obj.Members)-1].Value
}

// lead returns what goes before a new last item, given the present one and what
// stands before the closing bracket. Comments there stay with the old item.
func (f format) lead(last *hujson.Value, closing *hujson.Extra, indent string) hujson.Extra {
	kept, space := comments(*closing), indent+f.unit
	if last == nil {
		*closing = hujson.Extra(indent)
		return slices.Concat(kept, []byte(space))
	}
	*closing = (*closing)[len(kept):]
	if own := last.BeforeExtra[len(comments(last.BeforeExtra)):]; bytes.ContainsRune(own, '\n') {
		space = f.newline + string(own[bytes.LastIndexByte(own, '\n')+1:])
	} else if len(kept) == 0 {
		space = " "
	}
	return slices.Concat(kept, []byte(space))
}
