package model

import (
	"strings"

	"goppi/internal/base/codec"
)

// A Verdict is a model's answer to a question of yes or no.
type Verdict struct {
	OK         bool
	Reason     string
	Impossible bool
}

// ParseVerdict reads the JSON object that an answer ends with. One in the middle
// does not count: the model may be quoting what it was shown.
func ParseVerdict(answer string) (Verdict, bool) {
	const maxTries = 100
	answer = strings.TrimRight(answer, "` \t\r\n")
	for start, tries := len(answer), 0; tries < maxTries; tries++ {
		if start = strings.LastIndexByte(answer[:start], '{'); start < 0 {
			break
		}
		var v struct {
			OK         *bool  `json:"ok"`
			Reason     string `json:"reason"`
			Impossible bool   `json:"impossible"`
		}
		if codec.Decode([]byte(answer[start:]), &v) == nil && v.OK != nil {
			return Verdict{OK: *v.OK, Reason: v.Reason, Impossible: v.Impossible}, true
		}
	}
	return Verdict{}, false
}
