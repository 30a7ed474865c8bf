package sampler

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
)

// A Message is one turn of a conversation. As JSON it has the shape that OpenAI's chat API takes.
type Message struct {
	// Role is "system", "developer", "user", "assistant" or "tool".
	Role string `json:"role"`
	// Content is the message's text. With a Body, it describes that for a reader, and is not what is sent.
	Content string `json:"content"`
	// Body is nil unless the message holds more than text. Make such a message with [NewMessage].
	Body *Body `json:"-"`
}

// A Body is what a message with files or tool calls holds. It is shared: do not change it.
type Body struct {
	Parts []Part
	// ToolCalls are those that an assistant made. ToolCallID names the one that a tool's message answers.
	ToolCalls  []ToolCall
	ToolCallID string
	// Name is the speaker's, or the tool's.
	Name string
}

// A ToolCall is one that stands in a conversation's history. Arguments is JSON.
type ToolCall struct{ ID, Name, Arguments string }

// The kinds of part.
const (
	TextPart  = "text"
	ImagePart = "image"
	FilePart  = "file"
	AudioPart = "audio"
)

// A Part is a text or a file. A file has either Data with its MediaType, a URL, or a FileID.
type Part struct {
	Kind, Text string
	// Data is base64.
	MediaType, Data string
	URL, FileID     string
	// Name is a document's file name, and Detail how closely OpenAI is to look at an image. Either may be "".
	Name, Detail string
}

// Source returns a file's URL, which is a data URL if the part holds the file itself.
func (p Part) Source() string {
	if p.Data == "" {
		return p.URL
	}
	return "data:" + p.MediaType + ";base64," + p.Data
}

// WithSource returns the part with the file that a URL or a data URL gives.
func (p Part) WithSource(url string) Part {
	rest, isData := strings.CutPrefix(url, "data:")
	if mediaType, data, ok := strings.Cut(rest, ";base64,"); isData && ok {
		p.MediaType, p.Data = mediaType, data
	} else {
		p.URL = url
	}
	return p
}

// String returns a text, or a label that differs for each file.
func (p Part) String() string {
	if p.Kind == TextPart {
		return p.Text
	}
	if p.Data == "" {
		return fmt.Sprintf("[%s %s]", p.Kind, cmp.Or(p.URL, p.FileID))
	}
	sum := crc32.NewIEEE()
	_, _ = strings.NewReader(p.Data).WriteTo(sum)
	return fmt.Sprintf("[%s %s %08x]", p.Kind, cmp.Or(p.Name, p.MediaType), sum.Sum32())
}

// NewMessage returns a message of plain text if the body is no more than that.
func NewMessage(role string, body Body) Message {
	var lines []string
	for _, part := range body.Parts {
		lines = append(lines, part.String())
	}
	for _, call := range body.ToolCalls {
		lines = append(lines, fmt.Sprintf("[call %s %s]", call.Name, call.Arguments))
	}
	m := Message{Role: role, Content: strings.Join(lines, "\n")}
	if !body.isOneText() || len(body.ToolCalls) > 0 || body.ToolCallID != "" || body.Name != "" {
		m.Body = &body
	}
	return m
}

func (b *Body) isOneText() bool {
	return len(b.Parts) == 0 || len(b.Parts) == 1 && b.Parts[0].Kind == TextPart
}

// Parts returns what the message holds beside tool calls. Plain text is one part.
func (m Message) Parts() []Part {
	if m.Body == nil {
		return []Part{{Kind: TextPart, Text: m.Content}}
	}
	return m.Body.Parts
}

// These are the JSON forms. A message's content is a text, a list of parts, or null.
type (
	messageJSON[Content any] struct {
		Role       string     `json:"role"`
		Content    Content    `json:"content"`
		Name       string     `json:"name,omitempty"`
		ToolCalls  []callJSON `json:"tool_calls,omitempty"`
		ToolCallID string     `json:"tool_call_id,omitempty"`
	}
	callJSON struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	}
	partJSON struct {
		Type  string  `json:"type"`
		Text  *string `json:"text,omitempty"`
		Image struct {
			URL    string `json:"url"`
			Detail string `json:"detail,omitempty"`
		} `json:"image_url,omitzero"`
		File struct {
			Name string `json:"filename,omitempty"`
			Data string `json:"file_data,omitempty"`
			ID   string `json:"file_id,omitempty"`
		} `json:"file,omitzero"`
		Audio struct {
			Data   string `json:"data"`
			Format string `json:"format"`
		} `json:"input_audio,omitzero"`
	}
)

// MarshalJSON writes the Body, if there is one, in place of Content.
func (m Message) MarshalJSON() ([]byte, error) {
	form := messageJSON[any]{Role: m.Role, Content: m.Content}
	if b := m.Body; b != nil {
		form.Content, form.Name, form.ToolCallID = b.content(), b.Name, b.ToolCallID
		for _, call := range b.ToolCalls {
			each := callJSON{ID: call.ID, Type: "function"}
			each.Function.Name, each.Function.Arguments = call.Name, call.Arguments
			form.ToolCalls = append(form.ToolCalls, each)
		}
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(form)
	return bytes.TrimSpace(encoded.Bytes()), err
}

func (b *Body) content() any {
	switch {
	case len(b.Parts) == 0 && len(b.ToolCalls) > 0:
		return nil
	case len(b.Parts) == 0:
		return ""
	case b.isOneText():
		return b.Parts[0].Text
	}
	parts := make([]partJSON, len(b.Parts))
	for i, p := range b.Parts {
		form := &parts[i]
		switch p.Kind {
		case ImagePart:
			form.Type, form.Image.URL, form.Image.Detail = "image_url", p.Source(), p.Detail
		case FilePart:
			form.Type, form.File.Name, form.File.Data, form.File.ID = "file", p.Name, p.Source(), p.FileID
		case AudioPart:
			form.Type, form.Audio.Data = "input_audio", p.Data
			form.Audio.Format = strings.Replace(strings.TrimPrefix(p.MediaType, "audio/"), "mpeg", "mp3", 1)
		default:
			form.Type, form.Text = "text", &p.Text
		}
	}
	return parts
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Message) UnmarshalJSON(data []byte) error {
	var form messageJSON[json.RawMessage]
	if err := json.Unmarshal(data, &form); err != nil {
		return err
	}
	body := Body{Name: form.Name, ToolCallID: form.ToolCallID}
	for _, call := range form.ToolCalls {
		body.ToolCalls = append(body.ToolCalls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
	}
	var parts []partJSON
	into := any(&parts)
	if bytes.HasPrefix(form.Content, []byte(`"`)) {
		parts = make([]partJSON, 1)
		into = &parts[0].Text
	}
	if len(form.Content) > 0 {
		if err := json.Unmarshal(form.Content, into); err != nil {
			return err
		}
	}
	for _, part := range parts {
		body.Parts = append(body.Parts, part.part())
	}
	*m = NewMessage(form.Role, body)
	return nil
}

func (form partJSON) part() Part {
	switch form.Type {
	case "image_url":
		return Part{Kind: ImagePart, Detail: form.Image.Detail}.WithSource(form.Image.URL)
	case "file":
		return Part{Kind: FilePart, Name: form.File.Name, FileID: form.File.ID}.WithSource(form.File.Data)
	case "input_audio":
		mediaType := "audio/" + strings.Replace(form.Audio.Format, "mp3", "mpeg", 1)
		return Part{Kind: AudioPart, MediaType: mediaType, Data: form.Audio.Data}
	}
	return Part{Kind: TextPart, Text: *cmp.Or(form.Text, new(string))}
}
