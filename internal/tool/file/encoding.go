package file

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// sniffSize is how much of a file decides what kind of file it is.
const sniffSize = 8 << 10

// A format is how a file stores its text, as far as its first bytes declare it.
// Nothing is guessed: without a mark, bytes are passed through as they are.
type format struct {
	bom   string
	utf16 encoding.Encoding // nil for all but UTF-16
}

const utf8BOM = "\uFEFF"

func formatOf(head []byte) format {
	switch {
	case bytes.HasPrefix(head, []byte(utf8BOM)):
		return format{bom: utf8BOM}
	case bytes.HasPrefix(head, []byte("\xFF\xFE")):
		return format{"\xFF\xFE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte("\xFE\xFF")):
		return format{"\xFE\xFF", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return format{}
}

// decode returns the text of a file, such that encode gives back the same bytes.
func (f format) decode(raw []byte) (string, error) {
	body := raw[len(f.bom):]
	if f.utf16 == nil {
		return string(body), nil
	}
	text, err := f.utf16.NewDecoder().String(string(body))
	if err != nil {
		return "", err
	}
	if again, err := f.encode(text); err != nil || !bytes.Equal(again, raw) {
		return "", errors.New("it is marked as UTF-16 but is not valid UTF-16")
	}
	return text, nil
}

func (f format) encode(text string) (raw []byte, err error) {
	if f.utf16 != nil {
		text, err = f.utf16.NewEncoder().String(text)
	}
	return append([]byte(f.bom), text...), err
}

// isBinary reports whether a file that starts with this text is not text at all.
func isBinary(head string) bool {
	return strings.Contains(head[:min(len(head), sniffSize)], "\x00")
}

// checkEncoding refuses an addition that would leave a file in two encodings.
func checkEncoding(existing, addition string) error {
	isASCII := !strings.ContainsFunc(addition, func(r rune) bool { return r >= utf8.RuneSelf })
	if isASCII || utf8.ValidString(existing) {
		return nil
	}
	return errors.New("the file is not UTF-8 and its encoding is unknown, so non-ASCII text " +
		"would corrupt it; write only ASCII, or convert the file first (iconv)")
}

func toLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func toCRLF(s string) string { return strings.ReplaceAll(toLF(s), "\n", "\r\n") }
