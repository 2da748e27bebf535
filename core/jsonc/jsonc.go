// Package jsonc reads JSON as people write it in settings files.
package jsonc

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"noob/core/textfile"
)

const (
	maxSize     = 4 << 20
	maxBrackets = 100_000 // in all, which bounds the parser's recursion
)

// Parse allows comments, trailing commas and nothing at all, which is an empty object.
// Its errors give the place and quote nothing, since any value may be a secret.
func Parse(text string) (hujson.Value, error) {
	if len(text) > maxSize || strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return hujson.Value{}, errors.New("it is too large for a file of settings")
	}
	root, err := hujson.Parse([]byte(cmp.Or(strings.TrimRight(textfile.LF(text), " \t\r\n"), "{}") + "\n"))
	if err != nil {
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return root, fmt.Errorf("its JSON is broken at %s; check the quotes, commas and brackets there", place)
	}
	return root, nil
}
