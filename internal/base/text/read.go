package text

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns what a person wrote as UTF-8, honouring a byte order mark. It
// refuses more than limit bytes.
func Read(r io.Reader, limit int64) (string, error) {
	limited := &io.LimitedReader{R: r, N: limit + 1}
	data, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if limited.N == 0 {
		return "", fmt.Errorf("larger than the limit of %d MB", limit>>20)
	}
	return string(data), err
}

// ReadFile is Read for a file.
func ReadFile(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := Read(file, limit)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}
