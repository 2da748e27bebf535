package acp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"noob/core/host"
	"noob/core/policy"
	"noob/core/textfile"
	"noob/proto"
)

// The editor does these itself, and would lose track of a session that noob replaced.
var editorsOwn = []string{"/new", "/sessions", "/resume", "/harness", "/rewind", "/quit", "/q", "/exit"}

// commandFor turns a prompt into a command. tidy removes the files that pasted images were put in.
func commandFor(blocks []sdk.ContentBlock) (cmd proto.Command, tidy func(), err error) {
	var d draft
	tidy = func() {
		for _, path := range d.pasted {
			os.Remove(path)
		}
	}
	for _, block := range blocks {
		if err := d.add(block); err != nil {
			return nil, tidy, err
		}
	}
	text := strings.TrimSpace(d.text.String())
	switch {
	case text == "":
		return nil, tidy, errors.New("the prompt is empty")
	case text[0] != '/' || !host.IsCommand(text):
		return &proto.PromptSubmit{Text: text + d.excerpts.String(), Files: d.files}, tidy, nil
	}
	if name := strings.ToLower(strings.Fields(text)[0]); slices.Contains(editorsOwn, name) {
		return nil, tidy, fmt.Errorf("%s is not offered in an editor; start, open and close sessions there", name)
	}
	return &proto.CommandRun{Line: text + d.excerpts.String()}, tidy, nil
}

type draft struct {
	text, excerpts strings.Builder
	files, pasted  []string
	afterText      bool
}

func (d *draft) add(block sdk.ContentBlock) error {
	if d.afterText && block.Text != nil {
		d.text.WriteString("\n")
	}
	switch d.afterText = block.Text != nil; {
	case block.Text != nil:
		d.text.WriteString(block.Text.Text)
	case block.ResourceLink != nil:
		if path := d.mention(block.ResourceLink.Uri); path != "" {
			d.attach(path)
		}
	case block.Image != nil:
		return d.paste(block.Image.MimeType, block.Image.Data)
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		d.embed(block.Resource.Resource.TextResourceContents)
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		blob := block.Resource.Resource.BlobResourceContents
		if blob.MimeType != nil && strings.HasPrefix(*blob.MimeType, "image/") {
			return d.paste(*blob.MimeType, blob.Blob)
		}
		return fmt.Errorf("%.200s is neither text nor an image; name the file instead", blob.Uri)
	default:
		return errors.New("noob takes text, files and images only")
	}
	return nil
}

// mention names a resource in the text, and returns its path if it is a file.
func (d *draft) mention(uri string) (path string) {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		path, uri = u.Path, strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
	}
	if sofar := d.text.String(); sofar != "" && strings.TrimRight(sofar, " \t\n") == sofar {
		uri = " " + uri
	}
	d.text.WriteString(uri)
	return path
}

func (d *draft) attach(path string) {
	if !slices.Contains(d.files, path) {
		d.files = append(d.files, path)
	}
}

// embed lets the host read what is on disk, which masks secrets and saves the
// model a read before it edits. A selection or an unsaved buffer goes as it came.
func (d *draft) embed(resource *sdk.TextResourceContents) {
	if path := d.mention(resource.Uri); path != "" {
		if file, err := textfile.Read(path); policy.IsEnvFile(path) || (err == nil && textfile.LF(file.Text) == textfile.LF(resource.Text)) {
			d.attach(path)
			return
		}
	}
	fmt.Fprintf(&d.excerpts, "\n\n<excerpt from=%q>\n%s\n</excerpt>", resource.Uri, strings.TrimSuffix(resource.Text, "\n"))
}

// paste puts an image in a private file, so that the host checks and scales it like any other.
func (d *draft) paste(mediaType, encoded string) error {
	kind := strings.TrimPrefix(strings.ToLower(mediaType), "image/")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !slices.Contains([]string{"png", "jpeg", "jpg", "gif", "webp"}, kind) {
		return errors.New("an image must be a PNG, JPEG, GIF or WebP in base64")
	}
	file, err := os.CreateTemp("", "noob-pasted-*."+kind)
	if err == nil {
		d.pasted = append(d.pasted, file.Name())
		d.attach(file.Name())
		d.mention("[image]")
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot keep the image: %w; check TMPDIR", err)
	}
	return nil
}
