package view

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// NameAt measures a name that starts text with an underscore, such as __init__
// or the _build_ of src/_build_/, which Markdown would take for emphasis.
// It returns 0 where emphasis is more likely meant.
func NameAt(before rune, text []byte) (size int) {
	rest := bytes.TrimLeftFunc(text, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	name := text[:len(text)-len(rest)]
	if len(bytes.Trim(name, "_")) == 0 {
		return 0
	}
	extension, dotted := bytes.CutPrefix(rest, []byte("."))
	first, _ := utf8.DecodeRune(extension)
	inPath := before == '/' || name[len(name)-1] == '_' && (bytes.HasPrefix(rest, []byte("/")) || dotted && unicode.IsLetter(first))
	if inPath || bytes.HasPrefix(name, []byte("__")) && bytes.HasSuffix(name, []byte("__")) {
		return len(name)
	}
	return 0
}
