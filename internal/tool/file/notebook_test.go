package file

import (
	"encoding/base64"
	"image/png"
	"strings"
	"testing"

	"goppi/internal/base/codec"
)

func TestReadNotebook(t *testing.T) {
	f := newFixture(t)
	plot := base64.StdEncoding.EncodeToString([]byte(picture(t, png.Encode, blank(4, 4))))
	f.put("n.ipynb", `{"cells": [
		{"cell_type": "markdown", "source": "# Title"},
		{"id": "ab", "cell_type": "code", "source": ["x = 1\n", "x"], "outputs": [
			{"output_type": "stream", "text": ["hi\n"]},
			{"data": {"text/plain": ["1"], "application/json": {"a": 1}}},
			{"data": {"image/png": "`+plot+`\n", "text/plain": "<Figure>"}},
			{"data": {"image/png": "AAAA"}},
			{"ename": "KeyError", "evalue": "k", "traceback": ["\u001b[0;31mline 1\u001b[0m"]}]}]}`)
	content := f.ok(f.read("n.ipynb", nil)).Content
	if len(content) != 3 || !content[1].IsMedia() {
		t.Fatalf("content = %+v", content)
	}
	f.equal(content[0].Text, "[Cell 1, markdown, id cell-0]\n# Title\n[Cell 2, code, id ab]\nx = 1\nx\n[Output]\nhi\n[Output]\n1")
	f.contains(content[2].Text, "left out: the image is corrupt", "KeyError: k\nline 1")
}

func TestNotebookIsPaged(t *testing.T) {
	f := newFixture(t)
	f.limits.MaxTokens = 50
	code := func(source string) input { return input{"cell_type": "code", "source": source} }
	f.put("n.ipynb", string(codec.Encode(input{"cells": []input{code("a"), code(strings.Repeat("b", 5000)), code("c")}})))
	f.equal(f.text(f.read("n.ipynb", nil)), "[Cell 1, code, id cell-0]\na\n[3 cells in all; offset 2 continues.]")
	second := f.text(f.read("n.ipynb", input{"offset": 2}))
	f.contains(second, "bbb\n[The cell is clipped.]", "offset 3 continues")
	if len(second) > 300 {
		t.Errorf("a page of %d bytes", len(second))
	}
	f.equal(f.text(f.read("n.ipynb", input{"offset": 3})), "[Cell 3, code, id cell-2]\nc")
	f.contains(f.text(f.read("n.ipynb", input{"offset": 4})), "past the end")
}

func TestBrokenNotebookIsShownAsText(t *testing.T) {
	f := newFixture(t)
	f.put("n.ipynb", "{\n<<<<<<< HEAD\n")
	f.equal(f.text(f.read("n.ipynb", nil)), "1\t{\n2\t<<<<<<< HEAD")
}
