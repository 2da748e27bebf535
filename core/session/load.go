package session

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
)

// eachLine visits each line with its line ending, if it has one.
func eachLine(in io.Reader, visit func(text []byte)) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size, _, _ := bufio.ScanLines(data, atEOF)
		if size == 0 {
			return 0, nil, nil
		}
		return size, data[:size], nil
	})
	for lines.Scan() {
		visit(lines.Bytes())
	}
	return lines.Err()
}

// eachParsed visits the lines in order, and decodes them on all cores, a batch at a time.
func eachParsed(in io.Reader, visit func(text []byte, l *line, ok bool)) error {
	const batchBytes = 2 << 20
	type parsed struct {
		text []byte
		line line
		ok   bool
	}
	var batch []parsed
	var texts []byte
	finish := func() {
		inParallel(batch, func(part []parsed) {
			for i := range part {
				part[i].line, part[i].ok = parseLine(part[i].text)
			}
		})
		for i := range batch {
			visit(batch[i].text, &batch[i].line, batch[i].ok)
		}
		batch, texts = batch[:0], texts[:0]
	}
	err := eachLine(in, func(text []byte) {
		texts = append(texts, text...)
		if batch = append(batch, parsed{text: texts[len(texts)-len(text):]}); len(texts) > batchBytes {
			finish()
		}
	})
	finish()
	return err
}

// load reads a transcript. Damaged lines are passed over and stay in the file.
// With outline, what a reset has replaced is not kept whole.
func (s *Session) load(file io.Reader, outline bool) error {
	var current paired
	var skipped []int
	number, version, torn := 0, 0, false
	err := eachParsed(file, func(text []byte, l *line, ok bool) {
		number, torn = number+1, text[len(text)-1] != '\n'
		if ok && s.apply(l, &current) {
			if version = max(version, l.V); outline && l.T == "reset" {
				s.past.outline()
			}
		} else if len(bytes.Trim(text, " \t\r\n\ufeff")) > 0 {
			skipped = append(skipped, number)
		}
	})
	if err != nil {
		return err
	}
	if torn { // it must not swallow the next line
		s.log.pending = append(s.log.pending, '\n')
	}
	for _, result := range current.settle() {
		s.log.add(line{T: "item", Item: store(result)})
	}
	s.past.settle()
	s.Items = current.items
	if len(skipped) > 0 {
		s.Problems = append(s.Problems, fmt.Sprintf("session %s: skipped %d damaged or unknown lines, first line %d; the rest is intact", s.ID, len(skipped), skipped[0]))
	}
	return checkVersion(version)
}

func checkVersion(version int) error {
	if version > formatVersion {
		return fmt.Errorf("it has format %d, from a newer noob; upgrade to open it", version)
	}
	return nil
}

func (s *Session) apply(l *line, current *paired) (known bool) {
	if l.Harness != nil {
		s.Harness = l.Harness
	}
	if l.Budget != nil {
		s.Ledger.Restore(*l.Budget)
		s.ledgerSaved = *l.Budget
	}
	switch {
	case l.T == "meta":
		s.Workspace, s.hasMeta = l.Workspace, true
	case l.T == "item" && l.Item != nil:
		it, ok := l.Item.item()
		if !ok {
			return false
		}
		current.add(it)
		s.past.add(it)
		s.past.notePrompt(it)
		if l.Prefix != nil {
			s.Prefix, s.prefixSaved = l.Prefix, true
		}
	case l.T == "reset":
		*current, s.Measured = paired{}, Measure{}
		for _, stored := range l.Items {
			if it, ok := stored.item(); ok {
				current.add(it)
			}
		}
		if s.past.items == nil {
			s.past = past{paired: paired{slices.Clone(current.items), slices.Clone(current.open)}, prompts: Prompts(current.items)}
		}
	case l.T == "usage":
		if l.Prefilled != nil && l.Generated != nil {
			s.prefilled, s.generated = s.prefilled+*l.Prefilled, s.generated+*l.Generated
		}
		if l.Context > 0 {
			s.Measured = Measure{l.Context, len(current.items)}
		}
	default:
		return false
	}
	return true
}
