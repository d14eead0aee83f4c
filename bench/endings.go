package main

import (
	_ "embed"
	"fmt"

	"goppi/internal/base/codec"
	"goppi/internal/gate/judge"
)

//go:embed endings.json
var endingsFile string

// pass labels an ending that the judge should let through.
const pass = "pass"

// A specimen is a case for the judge, with the answer that it should get.
type specimen struct {
	Language string     `json:"language"`
	Want     string     `json:"want"` // pass, or a kind of send-back
	About    string     `json:"about"`
	Case     judge.Case `json:"case"`
}

func endings() ([]specimen, error) {
	var file struct {
		About   string     `json:"about"`
		Endings []specimen `json:"endings"`
	}
	if err := codec.DecodeStrict([]byte(endingsFile), &file); err != nil {
		return nil, fmt.Errorf("endings.json: %w", err)
	}
	return file.Endings, nil
}
