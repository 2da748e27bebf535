package harness

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

const (
	maxRecord = 64 << 20
	maxString = 8 << 20 // no model writes that much at once, so only a tool's output is ever cut
	cutMark   = " [noob left out the rest]"
)

// readRecords hands on each line that is a JSON object, and sends the others to stray.
func (r *run) readRecords(from io.Reader, stray io.Writer, handle func([]byte) error) error {
	lines := bufio.NewReaderSize(from, 64<<10)
	for {
		line, err := readLine(lines)
		if errors.Is(err, bufio.ErrTooLong) {
			return r.fail(ProtocolError, fmt.Sprintf("printed a line of over %d MiB", maxRecord>>20), "")
		}
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
			r.passNative(line)
			if err := handle(line); err != nil {
				return err
			}
		} else if len(line) > 0 {
			fmt.Fprintf(stray, "%.300s\n", line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLine cuts each JSON string short at maxString, so that a flood of output costs neither the memory nor the turn.
func readLine(from *bufio.Reader) (line []byte, err error) {
	var inString, cutting bool
	length, escape := 0, 0 // escape counts the bytes left of one
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = from.ReadSlice('\n')
		if !cutting && cap(line)-len(line) < len(piece) {
			line = slices.Grow(line, max(len(piece), len(line)))
		}
		for _, b := range piece {
			switch {
			case escape > 0:
				if escape--; b == 'u' {
					escape = 4
				}
			case b == '"':
				inString, cutting, length = !inString, false, 0
			case inString:
				if b == '\\' {
					escape = 1
				}
				if length >= maxString && !cutting && utf8.RuneStart(b) {
					line, cutting = append(line, cutMark...), true
				}
			}
			if !cutting {
				line, length = append(line, b), length+1
			}
		}
		if len(line) > maxRecord {
			return nil, bufio.ErrTooLong
		}
	}
	return line, err
}

// decode reads a record that is known to be JSON. A field of another type than
// expected stays empty, so that a newer harness's records still count.
func decode[T any](record []byte) (value T) {
	_ = json.Unmarshal(record, &value)
	return value
}
