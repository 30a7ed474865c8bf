package suite

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// partKinds gives the kind of each type of part that OpenAI, Anthropic and LangChain have.
var partKinds = map[string]string{
	"text": sampler.TextPart, "input_text": sampler.TextPart, "output_text": sampler.TextPart,
	"image": sampler.ImagePart, "image_url": sampler.ImagePart, "input_image": sampler.ImagePart,
	"file": sampler.FilePart, "input_file": sampler.FilePart, "document": sampler.FilePart,
	"audio": sampler.AudioPart, "input_audio": sampler.AudioPart,
}

// isParts reports whether a list looks like a message's content: it has a typed part, or nothing but files.
func isParts(n *node.Node) bool {
	isPart := func(item *node.Node) bool {
		return partKinds[textAt(item, "type")] != "" && firstOf(item, "text", "image_url", "source", "file",
			"input_audio", "file_data", "file_url", "file_id", "base64", "source_type") != nil
	}
	isNoFile := func(item *node.Node) bool { return !strings.HasPrefix(item.Text, fileMark) }
	return n.Kind == node.List && len(n.Items) > 0 &&
		(slices.ContainsFunc(n.Items, isPart) || !slices.ContainsFunc(n.Items, isNoFile))
}

// addContent takes a text or a list of parts. content may be nil.
func (c *conversation) addContent(body *sampler.Body, content *node.Node) error {
	switch {
	case content == nil, content.Kind == node.Null && (content.Text == "" || content.Key == "content"):
		return nil
	case content.Kind == node.Map, content.Kind == node.List && content.Key == "prompt" && !isParts(content):
		return content.Want("text (put it in quotes)")
	}
	for _, item := range content.OneOrMany() {
		if err := c.addPart(body, item); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversation) addPart(body *sampler.Body, item *node.Node) error {
	kind, said := textAt(item, "type"), item.Get("text")
	switch {
	case len(item.Items) == 0:
		body.Parts = append(body.Parts, c.splitAtFiles(item.Text)...)
	case kind == "thinking", kind == "redacted_thinking", kind == "reasoning", kind == "step-start":
	case kind == "tool_use", kind == "tool_call":
		return c.addCall(body, item, textAt(item, "id"))
	case firstOf(item, "functionCall", "function_call") != nil:
		return c.addCall(body, firstOf(item, "functionCall", "function_call"), "")
	case kind == "tool_result":
		var result sampler.Body
		if err := c.addContent(&result, item.Get("content")); err != nil {
			return err
		}
		return c.addResult(item, textAt(item, "tool_use_id"), result)
	case firstOf(item, "functionResponse", "function_response").Get("response") != nil:
		result := variableText(firstOf(item, "functionResponse", "function_response").Get("response"))
		return c.addResult(item, "", sampler.Body{Parts: c.splitAtFiles(result)})
	case (kind == "" || partKinds[kind] == sampler.TextPart) && said != nil && len(said.Items) == 0:
		body.Parts = append(body.Parts, c.splitAtFiles(said.Text)...)
	default:
		part, err := c.filePart(item)
		body.Parts = append(body.Parts, part)
		return err
	}
	return nil
}

// filePart reads an image, a document or a sound. The services differ in where they put the same few values.
func (c *conversation) filePart(item *node.Node) (sampler.Part, error) {
	inner := item
	holder := firstOf(item, "image_url", "source", "file", "input_audio", "inline_data", "inlineData")
	if holder != nil && holder.Kind == node.Map {
		inner = holder
	}
	part := sampler.Part{
		Kind: partKinds[textAt(item, "type")], FileID: textAt(inner, "file_id"),
		Name: textAt(inner, "filename"), Detail: textAt(inner, "detail"),
	}
	if textAt(inner, "type") == "text" {
		return sampler.Part{Kind: sampler.TextPart, Text: textAt(inner, "data")}, nil
	}
	source := textAt(inner, "url", "image_url", "file_data", "file_url", "audio_url", "image", "data", "base64")
	mediaType := textAt(inner, "media_type", "mime_type", "mimeType", "mediaType")
	if format := textAt(inner, "format"); format != "" {
		mediaType = "audio/" + strings.Replace(format, "mp3", "mpeg", 1)
	}
	switch loaded := c.splitAtFiles(source); {
	case strings.Contains(source, fileMark):
		file := loaded[len(loaded)-1]
		part.Kind, part.MediaType, part.Data = file.Kind, file.MediaType, file.Data
		part.Name = cmp.Or(part.Name, file.Name)
	case strings.HasPrefix(source, "data:"), strings.HasPrefix(source, "http://"),
		strings.HasPrefix(source, "https://"):
		part = part.WithSource(source)
	case mediaType != "" && !strings.ContainsAny(source, ".:"):
		part.MediaType, part.Data = mediaType, source
	}
	part.Kind = cmp.Or(mediaKinds[part.MediaType], part.Kind)
	if part.Kind == sampler.FilePart && part.Data != "" {
		part.Name = cmp.Or(part.Name, "document.pdf") // OpenAI wants a name
	}
	isReadable := part.Data != "" || part.URL != "" && part.Kind != sampler.AudioPart ||
		part.FileID != "" && part.Kind == sampler.FilePart
	switch {
	case part.Kind == "" || part.Kind == sampler.TextPart:
		return part, item.Errorf("a content part of the type %s cannot be sent; a part is text, an image, a PDF, "+
			"audio, or a tool's call or result", text.Quote(textAt(item, "type")))
	case !isReadable:
		return part, item.Errorf("this %s part has %s where its file should be; give it file://PATH, "+
			"a web address or a data URL", part.Kind, text.Quote(source))
	case len(part.Data) > base64.StdEncoding.EncodedLen(maxAttachment):
		return part, item.Errorf("this %s is larger than the limit of %d MiB; shrink it", part.Kind, maxAttachment>>20)
	}
	return part, nil
}
