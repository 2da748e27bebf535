package http

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"noob/core/host"
	"noob/core/model"
	"noob/core/session"
	"noob/core/textfile"
)

// A completionRequest is what noob reads of a Chat Completions request. Sampling is left to noob's own settings.
type completionRequest struct {
	Model    string            `json:"model"`
	Stream   bool              `json:"stream"`
	Tools    []json.RawMessage `json:"tools"`
	Messages []struct {
		Role      string     `json:"role"`
		Content   any        `json:"content"`
		Reasoning string     `json:"reasoning_content"`
		CallID    string     `json:"tool_call_id"`
		Calls     []wireCall `json:"tool_calls"`
	} `json:"messages"`
}

type wireCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// readContent takes a decoded value, since a type with its own UnmarshalJSON would scan all of the text twice more.
func readContent(content any) (text string, images []model.Image, ok bool) {
	parts, isList := content.([]any)
	if !isList {
		text, ok = content.(string)
		return text, nil, ok || content == nil
	}
	var texts []string
	for _, value := range parts {
		part, _ := value.(object)
		image, _ := part["image_url"].(object)
		url, _ := image["url"].(string)
		mediaType, encoded, inline := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
		switch words, isText := part["text"].(string); {
		case isText:
			texts = append(texts, words)
		case inline && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
			images = append(images, model.Image{Type: mediaType, Base64: encoded})
		default: // a refusal would come back with every later request of the session
			texts = append(texts, "[an attachment was left out: only text and inline images reach the model]")
		}
	}
	return strings.Join(texts, "\n"), images, true
}

func (req *completionRequest) exchange() (x host.Exchange, err error) {
	x.Tools = req.Tools
	for i, m := range req.Messages {
		text, images, ok := readContent(m.Content)
		if !ok {
			return x, invalid(fmt.Sprintf("cannot read the content of message %d", i), "give a string or a list of parts")
		}
		it := model.Item{Role: m.Role, Text: text}
		switch instructs := m.Role == "system" || m.Role == "developer"; {
		case instructs && x.Messages == nil:
			x.System = strings.TrimSpace(x.System + "\n\n" + it.Text)
			continue
		case instructs || m.Role == model.User:
			it = session.PromptItem(it.Text, "")
			it.Images = images
		case m.Role == model.Tool:
			it.CallID, it.Images = m.CallID, images
		case m.Role == model.Assistant:
			it.Reasoning = m.Reasoning
			for _, call := range m.Calls {
				it.Calls = append(it.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
			}
		default:
			return x, invalid(fmt.Sprintf("message %d has the role %.40q", i, m.Role), "use system, user, assistant or tool")
		}
		x.Messages = append(x.Messages, it)
	}
	if x.Messages == nil || x.Messages[len(x.Messages)-1].Role == model.Assistant {
		return x, invalid("there is nothing to answer", "end messages with one from the user or a tool")
	}
	return x, nil
}

// titleOf takes the start of the first message, which OpenCode 2 wraps and OpenCode 1 sends last.
func titleOf(messages []model.Item) string {
	text := messages[len(messages)-1].Text
	if _, inner, wrapped := strings.Cut(text, "<message>"); wrapped {
		text, _, _ = strings.Cut(inner, "</message>")
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return cmp.Or(textfile.OneLine(first, 60), "Untitled")
}
