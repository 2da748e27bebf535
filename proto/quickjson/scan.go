package quickjson

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// A scanner reads JSON that has no space between its tokens. Its methods report
// false for all else, valid or not, and it is then of no more use.
type scanner struct {
	rest      []byte
	depth     int
	unescaped []byte
}

const maxDepth = 64

func (s *scanner) take(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) word(word string) bool {
	if len(s.rest) < len(word) || string(s.rest[:len(word)]) != word {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

// list reads an array or an object, and calls element for what stands between its commas.
func (s *scanner) list(opening, closing byte, element func() bool) bool {
	if s.depth++; s.depth > maxDepth || !s.take(opening) {
		return false
	}
	for first := true; !s.take(closing); first = false {
		if (!first && !s.take(',')) || !element() {
			return false
		}
	}
	s.depth--
	return true
}

// key reads a name of lower-case letters, digits and underscores, and its colon.
func (s *scanner) key() (name []byte, ok bool) {
	if !s.take('"') {
		return nil, false
	}
	for i, c := range s.rest {
		if (c < 'a' || c > 'z') && c != '_' && (c < '0' || c > '9') {
			name, s.rest = s.rest[:i], s.rest[i:]
			break
		}
	}
	return name, s.word(`":`)
}

func (s *scanner) skip() bool {
	if len(s.rest) == 0 {
		return false
	}
	switch s.rest[0] {
	case '"':
		_, ok := s.text()
		return ok
	case '[':
		return s.list('[', ']', s.skip)
	case '{':
		return s.list('{', '}', func() bool {
			_, ok := s.text()
			return ok && s.take(':') && s.skip()
		})
	}
	return s.word("true") || s.word("false") || s.word("null") || s.number() != nil
}

// number returns nil unless one comes next.
func (s *scanner) number() []byte {
	from := s.rest
	s.take('-')
	if (!s.take('0') && !s.digits()) || (s.take('.') && !s.digits()) {
		return nil
	}
	if s.take('e') || s.take('E') {
		if _ = s.take('+') || s.take('-'); !s.digits() {
			return nil
		}
	}
	return from[:len(from)-len(s.rest)]
}

func (s *scanner) digits() bool {
	n := 0
	for n < len(s.rest) && '0' <= s.rest[n] && s.rest[n] <= '9' {
		n++
	}
	s.rest = s.rest[n:]
	return n > 0
}

var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// text reads a string, whose bytes last until the next.
func (s *scanner) text() (text []byte, ok bool) {
	if !s.take('"') {
		return nil, false
	}
	rest, out := s.rest, s.unescaped[:0]
	for {
		n := plainRun(rest)
		switch {
		case n+1 >= len(rest) || rest[n] < ' ':
			return nil, false
		case rest[n] == '"':
			if text, s.rest = rest[:n], rest[n+1:]; len(out) > 0 {
				text = append(out, text...)
				s.unescaped = text
			}
			return text, utf8.Valid(text)
		case escaped[rest[n+1]] != 0:
			out, rest = append(append(out, rest[:n]...), escaped[rest[n+1]]), rest[n+2:]
		default:
			r, size := escapedRune(rest[n:])
			if size == 0 {
				return nil, false
			}
			out, rest = utf8.AppendRune(append(out, rest[:n]...), r), rest[n+size:]
		}
	}
}

// plainRun counts the bytes before a quote, a backslash or a control character, eight at a time.
func plainRun(text []byte) (n int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		w := binary.LittleEndian.Uint64(text[n:])
		// Each subtraction sets the high bit of the first ASCII byte that is below what it takes away.
		if found := ((w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) &^ w & highs; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return n
}

// escapedRune reads \u and four hex digits. Its size is 0 for anything else, and for half a surrogate pair.
func escapedRune(text []byte) (r rune, size int) {
	if len(text) < 6 || text[1] != 'u' {
		return 0, 0
	}
	code, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	if err != nil || utf16.IsSurrogate(rune(code)) {
		return 0, 0
	}
	return rune(code), 6
}
