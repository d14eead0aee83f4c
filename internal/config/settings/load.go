package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
)

const maxFileSize = 2 << 20

type object = map[string]any

// Load merges the user's two files and then flag, which is a file's path or
// JSON text. It skips a bad entry with a warning, unless a restriction might
// be lost with it.
func Load(folders Folders, flag string) (s Settings, warnings []string, err error) {
	merged := object{}
	sources := []string{filepath.Join(folders.Claude, "settings.json"), filepath.Join(folders.Config, "settings.json"), flag}
	for i, source := range sources {
		name, content := source, source
		if strings.HasPrefix(strings.TrimSpace(source), "{") {
			name = "--settings"
		} else if content, err = text.ReadFile(source, maxFileSize); source == "" || i < 2 && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return s, nil, fmt.Errorf("settings: %w", err)
		}
		layer, skipped, err := parse(content)
		if err != nil {
			return s, nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, problem := range skipped {
			warnings = append(warnings, name+": skipped: "+problem.Error())
		}
		merge(merged, layer)
	}
	return s, warnings, codec.Decode(codec.Encode(merged), &s)
}

func parse(content string) (layer object, skipped []error, err error) {
	if text.Blank(content) {
		return nil, nil, nil
	}
	standard, err := hujson.Standardize([]byte(content + "\n"))
	if err != nil {
		return nil, nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if err := codec.Decode(standard, &layer); err != nil {
		return nil, nil, codec.Explain(err)
	}
	for _, key := range slices.Sorted(maps.Keys(layer)) {
		err := codec.Explain(codec.Decode(codec.Encode(object{key: layer[key]}), new(Settings)))
		if err != nil && key == "permissions" {
			return nil, nil, err
		}
		if err != nil {
			skipped = append(skipped, err)
			delete(layer, key)
		}
	}
	return layer, skipped, nil
}

// merge lays a stronger layer over into: objects key by key, lists as a union.
func merge(into, layer object) {
	for key, value := range layer {
		switch value := value.(type) {
		case nil:
			continue
		case object:
			if before, ok := into[key].(object); ok {
				merge(before, value)
				continue
			}
		case []any:
			// The order and absences in these two mean something.
			if before, ok := into[key].([]any); ok && key != "fallbackModel" && key != "efforts" {
				into[key] = append(before, slices.DeleteFunc(value, func(item any) bool {
					return slices.ContainsFunc(before, func(old any) bool { return reflect.DeepEqual(old, item) })
				})...)
				continue
			}
		}
		into[key] = value
	}
}
