package file

import (
	_ "embed"
	"fmt"
	"strings"

	"goppi/internal/tool"
)

//go:embed write.md
var writeDescription string

const writeSchema = `{"type":"object","properties":{` +
	`"file_path":{"type":"string"},` +
	`"content":{"type":"string"}` +
	`},"required":["file_path","content"],"additionalProperties":false}`

type writeInput struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

type writeData struct {
	Type            string  `json:"type"`
	FilePath        string  `json:"filePath"`
	Content         string  `json:"content"`
	StructuredPatch []hunk  `json:"structuredPatch"`
	OriginalFile    *string `json:"originalFile"`
}

// Write returns the tool that creates a file or replaces all of its text.
func Write(ws *tool.Workspace) *tool.Tool {
	return &tool.Tool{
		Name:        "Write",
		Description: writeDescription,
		Schema:      writeSchema,
		Prepare: tool.Typed(func(in writeInput) (tool.Action, error) {
			return changeAction(ws, in.FilePath, func(doc *document) (tool.Result, error) {
				return write(ws, doc, in.Content)
			})
		}),
	}
}

func write(ws *tool.Workspace, doc *document, content string) (tool.Result, error) {
	switch seen, ok := ws.Seen(doc.realPath); {
	case doc.text == "": // there is nothing to lose
	case !ok:
		return tool.Result{}, fmt.Errorf("%s already exists; Read it first", doc.path)
	case seen != doc.stamp:
		return tool.Result{}, fmt.Errorf("%s has changed since you read it; Read it first", doc.path)
	}
	text := content
	if doc.format.bom != "" {
		text = strings.TrimPrefix(text, utf8BOM)
	}
	if mostlyCRLF(doc.text) {
		text = toCRLF(text)
	}
	if err := checkEncoding(doc.text, text); err != nil {
		return tool.Result{}, err
	}
	stamp, err := doc.save(text)
	if err != nil {
		return tool.Result{}, err
	}

	result := tool.Textf("Created %s", doc.path)
	data := writeData{Type: "create", FilePath: doc.path, Content: content, OriginalFile: doc.original()}
	if doc.exists {
		result = tool.Textf("Overwrote %s", doc.path)
		data.Type, data.StructuredPatch = "update", patch(doc.text, text)
	}
	result.Data, result.Saw = data, []tool.Stamp{stamp}
	return result, nil
}

func mostlyCRLF(text string) bool {
	return 2*strings.Count(text, "\r\n") > strings.Count(text, "\n")
}
