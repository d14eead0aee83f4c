package file

import (
	_ "embed"
	"errors"
	"fmt"

	"goppi/internal/tool"
)

//go:embed edit.md
var editDescription string

const editSchema = `{"type":"object","properties":{` +
	`"file_path":{"type":"string"},` +
	`"old_string":{"type":"string"},` +
	`"new_string":{"type":"string"},` +
	`"replace_all":{"type":"boolean"}` +
	`},"required":["file_path","old_string","new_string"],"additionalProperties":false}`

type editInput struct {
	FilePath   string `json:"file_path"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

type editData struct {
	FilePath        string  `json:"filePath"`
	OldString       string  `json:"oldString"`
	NewString       string  `json:"newString"`
	OriginalFile    *string `json:"originalFile"`
	StructuredPatch []hunk  `json:"structuredPatch"`
	UserModified    bool    `json:"userModified"`
	ReplaceAll      bool    `json:"replaceAll"`
}

// Edit returns the tool that replaces a piece of a file's text. It changes no
// byte outside the match.
func Edit(ws *tool.Workspace) *tool.Tool {
	return &tool.Tool{
		Name:        "Edit",
		Description: editDescription,
		Schema:      editSchema,
		Prepare: tool.Typed(func(in editInput) (tool.Action, error) {
			if in.OldString == in.NewString {
				return tool.Action{}, errors.New("old_string and new_string are the same")
			}
			return changeAction(ws, in.FilePath, func(doc *document) (tool.Result, error) {
				return edit(ws, doc, in)
			})
		}),
	}
}

func edit(ws *tool.Workspace, doc *document, in editInput) (tool.Result, error) {
	text, summary, err := edited(ws, doc, in)
	if err != nil {
		return tool.Result{}, err
	}
	stamp, err := doc.save(text)
	if err != nil {
		return tool.Result{}, err
	}

	// The model knows the new version only if it knew the old one.
	var saw []tool.Stamp
	if seen, ok := ws.Seen(doc.realPath); seen == doc.stamp && ok || doc.text == "" {
		saw = append(saw, stamp)
	} else if ok {
		summary += ". The file has also changed outside since you read it"
	}
	result := tool.Textf("%s", summary)
	result.Saw = saw
	result.Data = editData{
		FilePath:        doc.path,
		OldString:       in.OldString,
		NewString:       in.NewString,
		OriginalFile:    doc.original(),
		StructuredPatch: patch(doc.text, text),
		ReplaceAll:      in.ReplaceAll,
	}
	return result, nil
}

// edited returns the document's text after the edit, and a line that tells of it.
func edited(ws *tool.Workspace, doc *document, in editInput) (text, summary string, err error) {
	switch {
	case in.OldString == "" && doc.text == "":
		return in.NewString, "Created " + doc.path, nil
	case in.OldString == "":
		return "", "", fmt.Errorf("old_string is empty, but %s is not; give the text to replace", doc.path)
	case !doc.exists:
		return "", "", notFound(ws, doc.path)
	case isBinary(doc.text):
		return "", "", fmt.Errorf("%s is a binary file", doc.path)
	}
	r, err := findReplacement(doc.text, in.OldString, in.NewString, in.ReplaceAll)
	if err != nil {
		return "", "", err
	}
	if err := checkEncoding(doc.text, r.insert); err != nil {
		return "", "", err
	}
	if text = r.apply(doc.text); text == doc.text {
		return "", "", errors.New("the edit changes nothing: the file already has new_string there")
	}
	summary = fmt.Sprintf("Edited %s at line %d", doc.path, lineAt(doc.text, r.spans[0].start))
	if len(r.spans) > 1 {
		summary = fmt.Sprintf("Edited %s in %d places", doc.path, len(r.spans))
	}
	if r.folding == foldLookalikes {
		summary += " (matched with look-alike characters taken as equal)"
	}
	return text, summary, nil
}
