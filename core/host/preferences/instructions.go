package preferences

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"noob/assets/prompts"
	"noob/core/textfile"
	"noob/proto"
)

const maxInstructions = 16 << 10

// Instructions returns the user's AGENTS.md, or else the built-in text.
func Instructions(configDir string) (proto.Instructions, error) {
	now, _, err := readInstructions(configDir)
	return now, err
}

func readInstructions(configDir string) (proto.Instructions, *textfile.File, error) {
	now := proto.Instructions{Path: filepath.Join(configDir, "AGENTS.md"), Text: prompts.Agent}
	file, err := textfile.Read(now.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return now, &textfile.File{}, nil
	} else if err != nil {
		return now, nil, proto.Fail(proto.KindError, fmt.Sprintf("cannot read %s: %v", now.Path, err), "save it as a text file, or remove it")
	}
	if now.Own = strings.TrimSpace(file.Text) != ""; now.Own {
		now.Text = textfile.LF(file.Text)
	}
	return now, file, nil
}

// WriteInstructions saves new ones. Empty text brings back the built-in ones, and keeps the old file.
func WriteInstructions(configDir string, cmd *proto.InstructionsWrite) (proto.Instructions, error) {
	old, file, err := readInstructions(configDir)
	text, kept := strings.TrimSpace(textfile.LF(cmd.Text)), ""
	switch {
	case err != nil:
		return old, err
	case cmd.Was != old.Text:
		return old, proto.Fail(proto.KindDenied, old.Path+" has changed since it was read", "copy your text, cancel, and edit it again")
	case len(text) > maxInstructions:
		return old, proto.Fail(proto.KindInvalidArgument, fmt.Sprintf("the instructions are %d bytes over the limit of 16 KiB", len(text)-maxInstructions), "shorten them, or move a part into a skill")
	case text != "":
		var data []byte
		if data, err = file.Encode(strings.ReplaceAll(text+"\n", "\n", textfile.Newline(file.Text))); err == nil {
			err = cmp.Or(os.MkdirAll(filepath.Dir(old.Path), 0o700), textfile.Write(old.Path, data, 0o600))
		}
	case old.Own:
		kept = unusedName(old.Path + ".bak")
		err = os.Rename(old.Path, kept)
	}
	if err != nil {
		return old, proto.Fail(proto.KindError, fmt.Sprintf("cannot save %s: %v", old.Path, err), "check that the folder is writable and has room")
	}
	now, err := Instructions(configDir)
	now.Kept = kept
	return now, err
}

func unusedName(path string) string {
	name := path
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprint(path, n)
	}
}
