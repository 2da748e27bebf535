package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"slices"
	"strings"

	"noob/core/model/slip"
)

// A dialect is all that decides how messages are written.
type dialect struct {
	style string
	model string
	// alternate is for Mistral's templates, which want users and the assistant to take turns.
	alternate bool
	shortIDs  bool // of nine letters or digits, for the same
	blind     bool // no images
	// alwaysReason gives a call that had no reasoning an empty one, as DeepSeek's thinking mode demands.
	alwaysReason bool
	textCalls    bool // calls and results are part of the text
	textTools    bool // and so is the list of tools
}

// A Transcript is a conversation ready to send. Each message is marshalled
// once for as long as the dialect holds, so a request always extends the one before it.
type Transcript struct {
	prefix Prefix
	items  []Item
	tools  slip.Tools
	page   *page
	tokens int // the server's last count, and an estimate of what has come since
}

// NewTranscript starts a conversation.
func NewTranscript(prefix Prefix) *Transcript {
	return &Transcript{prefix: prefix, tokens: quarters(prefix.System)/4 + len(prefix.Tools)/bytesPerToken}
}

// Append adds one message.
func (t *Transcript) Append(it Item) { t.items, t.tokens = append(t.items, it), t.tokens+estimate(it) }

func (t *Transcript) knownTools() slip.Tools {
	if t.tools == nil {
		t.tools = slip.ParseTools(t.prefix.Tools)
	}
	return t.tools
}

// showed reports whether the model was given this text, by the user or a tool.
func (t *Transcript) showed(text string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") } // models respace what they quote
	text = squeeze(text)
	return slices.ContainsFunc(t.items, func(it Item) bool { return it.Role != Assistant && strings.Contains(squeeze(it.Text), text) })
}

func (t *Transcript) endsInReminder() bool {
	last := len(t.items) - 1
	return last >= 0 && t.items[last].Role == User && strings.HasSuffix(t.items[last].Text, slip.Reminder)
}

func (t *Transcript) hasImages() bool {
	return slices.ContainsFunc(t.items, func(it Item) bool { return it.Images != nil })
}

// messages returns the conversation as JSON values with commas between them.
func (t *Transcript) messages(d dialect) []byte {
	if t.page == nil || t.page.dialect != d {
		t.page = &page{dialect: d, format: formats[d.style], names: map[string]string{}}
		system := t.prefix.System
		if d.textTools {
			system = withToolsAsText(t.prefix)
		}
		t.page.put(t.page.format.system(system))
	}
	p := t.page
	for ; p.written < len(t.items); p.written++ {
		p.add(t.items[p.written])
	}
	p.closeResults()
	return p.text.Bytes()
}

// A page is a transcript written out in one dialect.
type page struct {
	dialect
	format   format
	text     bytes.Buffer
	written  int
	answered bool              // the user may speak next
	names    map[string]string // a call's id to its tool
	images   []Image           // from results, which cannot hold them
	results  []string          // as text, for one turn after the last of them
}

func (p *page) add(it Item) {
	if p.blind && it.Images != nil {
		it.Text, it.Images = it.Text+"\n[image left out: this model cannot see images]", nil
	}
	if it.Role == Tool {
		p.images, it.Images = append(p.images, it.Images...), nil
		if it.CallID = p.id(it.CallID); p.textCalls {
			p.results = append(p.results, resultAsText(it.Text))
		} else {
			p.put(p.format.message(it, p))
		}
		return
	}
	p.closeResults()
	if it.Role == Assistant {
		it = p.replayable(it)
	} else if p.alternate && !p.answered && p.written > 0 {
		p.add(Item{Role: Assistant})
	}
	p.answered = it.Role == Assistant && it.Calls == nil
	p.put(p.format.message(it, p))
}

// closeResults follows the last result of a reply with what only a user's turn can hold.
func (p *page) closeResults() {
	lines, images := p.results, p.images
	if p.results, p.images = nil, nil; images != nil {
		lines = append(lines, "The images from the results above:")
	}
	if lines != nil {
		p.add(Item{Role: User, Text: strings.Join(lines, "\n"), Images: images})
	}
}

// replayable returns a reply in the form that the server will take back.
func (p *page) replayable(it Item) Item {
	foreign := it.Opaque.Model != "" && it.Opaque.Model != p.model
	if foreign {
		it.Opaque, it.Raw = Opaque{}, nil
	}
	it.Calls = slices.Clone(it.Calls)
	for i := range it.Calls {
		call := &it.Calls[i]
		call.ID = p.id(call.ID)
		if p.names[call.ID] = call.Name; foreign {
			call.Extra = ""
		}
		if !IsObject(call.Args) {
			call.Args = "{}" // servers refuse a history that holds broken arguments
		}
	}
	if p.textCalls {
		it = withCallsAsText(it)
	}
	if p.alternate && it.Text == "" && it.Calls == nil {
		it.Text = "OK."
	}
	return it
}

const idLength = 9

func (p *page) id(id string) string {
	if !p.shortIDs || (len(id) == idLength && !strings.ContainsAny(id, "_-.:")) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:])[:idLength]
}

func (p *page) put(values []any) {
	for _, value := range values {
		if p.text.Len() > 0 {
			p.text.WriteByte(',')
		}
		encode(&p.text, value)
	}
}

func encode(to *bytes.Buffer, value any) {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil { // only opaque data from a damaged session can be invalid
		to.WriteString("{}\n")
	}
	to.Truncate(to.Len() - 1) // the encoder's newline
}
