package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
)

const (
	maxNesting    = 2000
	maxBadEntries = 100
)

type object = map[string]any

func parse(content string) (object, error) {
	tree, err := parseTree(content)
	if err != nil {
		return nil, err
	}
	tree.Standardize()
	values := object{}
	return values, codec.Explain(codec.Decode(tree.Pack(), &values))
}

// parseTree takes comments and trailing commas. An empty file is an empty object.
func parseTree(content string) (hujson.Value, error) {
	if text.Blank(content) {
		content = "{}\n"
	}
	if text.NestsDeeper(content, maxNesting) {
		return hujson.Value{}, fmt.Errorf("it is nested more than %d deep", maxNesting)
	}
	if !strings.HasSuffix(content, "\n") && strings.Contains(content[strings.LastIndexByte(content, '}')+1:], "//") {
		content += "\n" // a comment needs its end
	}
	tree, err := hujson.Parse([]byte(content))
	if err != nil {
		return tree, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if tree.Value.Kind() != '{' {
		return tree, errors.New("it is not a JSON object")
	}
	for _, name := range repeatedKeys(tree) {
		if slices.Contains([]string{"permissions", "deny", "ask", "hooks", "PreToolUse", "sandbox"}, name) {
			return tree, errors.New(`the key "` + name + `" stands twice in one object, and only one could count`)
		}
	}
	return tree, nil
}

func repeatedKeys(tree hujson.Value) (repeated []string) {
	for value := range tree.All() {
		if obj, ok := value.Value.(*hujson.Object); ok {
			seen := map[string]bool{}
			for _, member := range obj.Members {
				name := nameOf(member)
				if seen[name] {
					repeated = append(repeated, name)
				}
				seen[name] = true
			}
		}
	}
	return repeated
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// check takes each bad entry out of a layer, and nothing else.
func (l *Loaded) check(layer *Layer) {
	for bad := 0; ; bad++ {
		err := codec.Decode(codec.Encode(layer.values), new(Settings))
		if err == nil {
			break
		}
		where := codec.Where(err)
		if bad == maxBadEntries || len(where) == 0 {
			l.report(layer, Fatal, "it has too many bad entries")
			clear(layer.values)
			return
		}
		if value := lookUp(layer.values, where...); mend(layer.values, where, value, err) {
			continue
		}
		if safeguard(where) {
			l.report(layer, Fatal, "%v", codec.Explain(err))
		} else {
			l.report(layer, Warning, "skipped: %v", codec.Explain(err))
		}
		remove(layer.values, where...)
	}
	l.checkChoice(layer, append(model.Efforts(), "auto"), "effortLevel")
	l.checkChoice(layer, []string{"5m", "1h"}, "promptCacheTtl")
	l.checkChoice(layer, []string{"default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"}, "permissions", "defaultMode")
	l.checkDomains(layer, "allowedDomains")
	l.checkDomains(layer, "deniedDomains")
	l.checkKeys(layer, layer.values, reflect.TypeFor[Settings](), "")
}

func (l *Loaded) checkDomains(layer *Layer, key string) {
	domains, _ := lookUp(layer.values, "sandbox", "network", key).([]any)
	for _, entry := range domains {
		if domain, _ := entry.(string); strings.ContainsAny(domain, "/@ ") {
			l.report(layer, Warning, "%q in sandbox.network.%s never matches: write a host, with no scheme or path", domain, key)
		}
	}
}

// mend takes a lone text for a list of one, and a quoted boolean for a boolean.
func mend(values object, where []string, value any, err error) bool {
	parent, inObject := lookUp(values, where[:len(where)-1]...).(object)
	written, isText := value.(string)
	want := codec.Explain(err).Error()
	switch key := where[len(where)-1]; {
	case !inObject || !isText:
		return false
	case strings.HasSuffix(want, "a list"):
		parent[key] = []any{written}
	case strings.HasSuffix(want, "true or false") && (written == "true" || written == "false"):
		parent[key] = written == "true"
	default:
		return false
	}
	return true
}

// safeguard reports whether losing an entry could allow more, or send the
// conversation to another server.
func safeguard(where []string) bool {
	key := strings.Join(where, ".") + "."
	starts := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return slices.Contains([]string{"permissions.", "goppi.", "goppi.model.", "env."}, key) ||
		slices.ContainsFunc([]string{
			"permissions.deny", "permissions.ask", "permissions.disable", "permissions.block", "disableAutoMode", "allowManaged", "allowedHttp",
			"sandbox.", "autoMode.hard_deny", "autoMode.soft_deny", "goppi.providers",
		}, starts)
}

func (l *Loaded) checkChoice(layer *Layer, choices []string, where ...string) {
	if value, ok := lookUp(layer.values, where...).(string); ok && !slices.Contains(choices, value) {
		l.report(layer, Warning, "skipped: %s is %q, and must be one of %s", strings.Join(where, "."), value, strings.Join(choices, ", "))
		remove(layer.values, where...)
	}
}

// checkKeys names the keys that goppi does not act on. Most at the top are
// Claude Code's, and no cause for a warning; one among the safeguards is.
func (l *Loaded) checkKeys(layer *Layer, values object, known reflect.Type, prefix string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		field, found := fieldFor(known, key)
		inner, isObject := values[key].(object)
		switch lower := strings.ToLower(key); {
		case found && isObject && field.Kind() == reflect.Struct:
			l.checkKeys(layer, inner, field, prefix+key+".")
		case found, key == "$schema":
		case slices.Contains([]string{"permissions.denyInsteadOfPrompting", "sandbox.failIfUnavailable", "sandbox.network.strictAllowlist"}, prefix+key):
			// goppi always does what these ask for.
		case prefix != "", slices.Contains([]string{"deny", "allow", "ask", "permission", "permissions", "hook", "hooks", "pretooluse", "posttooluse",
			"allowedtools", "disallowedtools", "ignorepatterns", "defaultmode"}, lower):
			l.report(layer, Warning, "%s%s is not a key that goppi knows, so it has no effect", prefix, key)
		default:
			l.report(layer, Remark, "%s has no effect in goppi", key)
		}
	}
}

func fieldFor(t reflect.Type, key string) (reflect.Type, bool) {
	for _, field := range reflect.VisibleFields(t) {
		if field.Tag.Get("json") == key && key != "" {
			if field.Type.Kind() == reflect.Pointer {
				return field.Type.Elem(), true
			}
			return field.Type, true
		}
	}
	return nil, false
}

func lookUp(value any, where ...string) any {
	for _, step := range where {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			members, _ := value.(object)
			value = members[step]
		}
	}
	return value
}

// remove deletes a member or an item, and reports whether there was one.
func remove(values object, where ...string) bool {
	above, last := where[:len(where)-1], where[len(where)-1]
	switch parent := lookUp(values, above...).(type) {
	case object:
		_, found := parent[last]
		delete(parent, last)
		return found
	case []any:
		i, err := strconv.Atoi(last)
		if holder, ok := lookUp(values, above[:len(above)-1]...).(object); ok && err == nil {
			holder[above[len(above)-1]] = slices.Delete(parent, i, i+1)
			return true
		}
	}
	return false
}
