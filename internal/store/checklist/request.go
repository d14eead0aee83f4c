package checklist

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Verbs are the first words of a Request.
const Verbs = "show | add | edit | tick | untick | revoke | ratify | reply | remove"

// A Request is what the person typed after "goppi checklist" or "/checklist".
type Request struct {
	Change *Change // nil to show List
	List   string
}

func usage(verb string) (arguments string, least, most int) {
	const many = 1 << 20
	switch verb {
	case "show":
		return "[LIST]", 0, 1
	case OpAdd:
		return `LIST "TITLE" ["BODY"]`, 2, 3
	case OpEdit:
		return `NUMBER "TITLE" ["BODY"]`, 2, 3
	case OpRevoke:
		return "NUMBER REASON", 2, many
	case OpReply:
		return "NUMBER TEXT", 2, many
	case OpTick, OpUntick, OpRatify, OpRemove:
		return "NUMBER", 1, 1
	}
	return "", 0, 0
}

// ParseRequest reads a verb and its arguments. No words show all lists.
func ParseRequest(words []string) (Request, error) {
	if len(words) == 0 {
		return Request{}, nil
	}
	verb, words := words[0], words[1:]
	arguments, least, most := usage(verb)
	switch {
	case arguments == "":
		return Request{}, fmt.Errorf("%q is not one of %s", verb, Verbs)
	case len(words) < least || len(words) > most:
		return Request{}, fmt.Errorf("usage: %s %s", verb, arguments)
	case verb == "show" && len(words) == 0:
		return Request{}, nil
	case verb == "show":
		list, err := listName(words[0])
		return Request{List: list}, err
	}
	c := &Change{Op: verb}
	if id, err := strconv.Atoi(strings.TrimPrefix(words[0], "#")); verb == OpAdd {
		c.List = words[0]
	} else if c.ID = id; err != nil {
		return Request{}, fmt.Errorf("%q is not the number of a card; usage: %s %s", words[0], verb, arguments)
	}
	switch verb {
	case OpAdd, OpEdit:
		c.Title, c.Body = words[1], strings.Join(words[2:], "")
	case OpRevoke:
		c.Reason = strings.Join(words[1:], " ")
	case OpReply:
		c.Body = strings.Join(words[1:], " ")
	}
	return Request{Change: c}, nil
}

// SplitWords splits a line that no shell has split: two words, and then either
// one or two texts in double quotes, or one text without.
func SplitWords(line string) (words []string) {
	parts := regexp.MustCompile(`(?s)^\s*(\S*)\s*(\S*)\s*(?:"([^"]*)"(?:\s+"([^"]*)")?|(.*?))\s*$`).FindStringSubmatch(line)
	for _, part := range parts[1:] {
		if part != "" {
			words = append(words, part)
		}
	}
	return words
}
