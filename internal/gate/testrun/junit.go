package testrun

import (
	"encoding/xml"
	"io"
	"os"
	"slices"
	"strings"
)

func (r *report) junitFile(path string) {
	if file, err := os.Open(path); err == nil {
		r.junit(file)
		_ = file.Close()
	}
}

// junit reads one JUnit document, and returns how many bytes that took.
func (r *report) junit(source io.Reader) int64 {
	d := xml.NewDecoder(tolerant{source})
	d.Strict = false
	d.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	var suites []string
	var test outcome
	var todo, found bool
	for depth := 0; ; {
		token, err := d.Token()
		if err != nil {
			if found { // what is missing may be a failure
				r.add("broken JUnit report"+markOutside, Failed)
			}
			return d.InputOffset()
		}
		switch t := token.(type) {
		case xml.StartElement:
			if depth++; depth == 1 && !strings.HasPrefix(t.Name.Local, "testsuite") {
				return d.InputOffset()
			}
			switch t.Name.Local {
			case "testsuite":
				suites = append(suites, attribute(t, "name"))
			case "testcase":
				test, todo, found = outcome{caseName(suites, attribute(t, "classname"), attribute(t, "name")), Passed}, false, true
			case "failure", "error":
				if test.status = Failed; attribute(t, "message") == "collection failure" {
					test.name += markCollect
				}
			case "skipped":
				if todo = attribute(t, "type") == "todo"; test.status == Passed {
					test.status = Skipped
				}
			}
		case xml.EndElement:
			if t.Name.Local == "testsuite" && len(suites) > 0 {
				suites = suites[:len(suites)-1]
			} else if t.Name.Local == "testcase" {
				if todo {
					test.status = Skipped
				}
				r.add(test.name, test.status)
			}
			if depth--; depth == 0 {
				return d.InputOffset()
			}
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attr[i].Value
	}
	return ""
}

// caseName leaves out what says nothing: pytest calls every suite "pytest", and Node every class "test".
func caseName(suites []string, class, name string) string {
	if class != "" && class != "test" && class != name {
		name = class + "." + name
	}
	parts := slices.DeleteFunc(slices.Clone(suites), func(suite string) bool { return suite == "" || suite == "pytest" || suite == class })
	return strings.Join(append(parts, name), nesting)
}

// tolerant blanks the control characters that runners copy from a test's output, and XML forbids.
type tolerant struct{ io.Reader }

func (t tolerant) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	for i, b := range p[:n] {
		if b < ' ' && b != '\n' {
			p[i] = ' '
		}
	}
	return n, err
}
