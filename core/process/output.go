package process

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"time"

	"noob/core/textfile"
)

const (
	maxProgressLines = 5000
	maxProgressWidth = 400
	sampleInterval   = time.Second
	maxPartialLine   = 1 << 20
)

// An Output keeps the start and the end of what a command prints, in bounded
// memory. It is safe for concurrent use.
type Output struct {
	HeadSize, TailSize int
	// Hide masks secrets. It sees whole lines, before anything is cut.
	Hide func(string) string

	mu         sync.Mutex
	onLine     func(string)
	lines      int
	newest     string // waits to be passed on
	partial    []byte
	head, tail []byte
	dropped    int64
	taken      string // the end of what Take has returned
}

// OnLine passes on the first few thousand lines as they arrive, and then one a second; nil stops that.
func (o *Output) OnLine(f func(line string)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.onLine = f
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	whole := bytes.LastIndexByte(p, '\n') + 1
	if o.partial = append(o.partial, p[:whole]...); whole > 0 || len(o.partial) > maxPartialLine {
		o.flush()
	}
	o.partial = append(o.partial, p[whole:]...)
	return len(p), nil
}

func (o *Output) flush() {
	text := o.Hide(string(o.partial))
	o.partial = o.partial[:0]
	for line := range strings.Lines(text) {
		if o.onLine == nil {
			break
		} else if o.lines >= maxProgressLines {
			o.sample(text)
			break
		}
		o.pass(line)
	}
	room := min(o.HeadSize-len(o.head), len(text))
	o.head, o.tail = append(o.head, text[:room]...), append(o.tail, text[room:]...)
	if len(o.tail) > 2*o.TailSize {
		o.trimTail()
	}
}

func (o *Output) pass(line string) {
	if line = strings.TrimRight(clean(shownPart(line)), " \t\n"); line != "" && o.onLine != nil {
		o.lines++
		o.onLine(textfile.Shorten(o.Hide(line), maxProgressWidth))
	}
}

// sample passes on the newest line a moment from now, so that a long build does not seem to hang.
func (o *Output) sample(text string) {
	if text = strings.TrimRight(text, " \t\r\n"); text == "" {
		return
	}
	if o.newest == "" {
		time.AfterFunc(sampleInterval, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.pass(o.newest)
			o.newest = ""
		})
	}
	o.newest = text[strings.LastIndexByte(text, '\n')+1:]
}

// shownPart is enough of a line to fill a line of progress, so that cleaning a long one costs no more than a short one.
func shownPart(line string) string {
	const enough = 16 * maxProgressWidth
	if len(line) <= enough {
		return line
	}
	line = strings.TrimRight(line, "\r\n")
	return textfile.Head(line[strings.LastIndexByte(line, '\r')+1:], enough)
}

func (o *Output) trimTail() {
	if extra := len(o.tail) - o.TailSize; extra > 0 {
		o.dropped += int64(extra)
		o.tail = append(o.tail[:0], o.tail[extra:]...)
	}
}

// Take returns the output since the last Take.
func (o *Output) Take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	o.trimTail()
	gap := ""
	if o.dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out; filter the output with grep, head or tail to see them]\n", o.dropped)
	}
	text := clean(string(o.head) + gap + string(o.tail))
	o.head, o.tail, o.dropped = nil, nil, 0
	o.taken = lastLines(o.taken + text)
	return text
}

// Recent returns the last lines printed, taken or not.
func (o *Output) Recent() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return lastLines(o.taken + clean(string(o.head)+string(o.tail)+o.Hide(string(o.partial))))
}

func lastLines(text string) string {
	const size = 4 << 10
	if len(text) <= size {
		return text
	}
	text = text[len(text)-size:]
	return strings.Clone(strings.ToValidUTF8(text[strings.IndexByte(text[:size-1], '\n')+1:], ""))
}

var (
	escapes     = textfile.Pattern("\x1b\\[[0-?]*[ -/]*[@-~]|\x1b\\][^\a\x1b\n]*(\a|\x1b\\\\)")
	overwritten = textfile.Pattern(`(?m)^.*\r([^\r\n])`)
)

// clean leaves what a terminal would end up showing: no colours, and only the last state of a progress bar.
func clean(text string) string {
	if strings.ContainsAny(text, "\x1b\r") {
		text = overwritten().ReplaceAllString(escapes().ReplaceAllString(textfile.LF(text), ""), "$1")
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "␀"), "\ufffd")
}
