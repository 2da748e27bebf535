// Package browse shows a client the files of a machine that it may not be on.
package browse

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"noob/core/policy"
	"noob/core/textfile"
	"noob/proto"
)

const maxShownFile = 4 << 20

// Read returns a file's text, with its secrets masked.
func Read(p *policy.Policy, mask *policy.Mask, path string) (proto.FileText, error) {
	result := proto.FileText{Path: path}
	resolved, err := p.CheckRead(path)
	if err != nil {
		return result, proto.Fail(proto.KindDenied, path+" is private", "open it in your editor")
	}
	file, info, err := textfile.Open(resolved)
	var raw []byte
	if err == nil {
		defer file.Close()
		raw, err = io.ReadAll(io.LimitReader(file, maxShownFile))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return result, proto.Fail(proto.KindNotFound, path+" does not exist", "")
	} else if err != nil {
		return result, proto.Fail(proto.KindError, path+": "+err.Error(), "")
	}
	result.Bytes, result.Truncated = info.Size(), info.Size() > maxShownFile
	text, err := textfile.Decode(raw)
	if result.Binary = err != nil; !result.Binary {
		mask.LearnFile(resolved)
		result.Text = mask.Hide(text.Text)
	}
	return result, nil
}

// Abs reads a path as a user types it: ~ and nothing at all mean the home folder.
func Abs(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "" || path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, strings.TrimPrefix(path, "~"))
	}
	absolute, _ := filepath.Abs(path)
	return absolute
}

const maxFolders = 10_000

// Folders lists the folders in one.
func Folders(path string) (proto.Folders, error) {
	list := proto.Folders{Path: Abs(path), Home: Abs("~"), Names: []string{}}
	entries, err := os.ReadDir(list.Path)
	if list.Missing = errors.Is(err, fs.ErrNotExist); err != nil && !list.Missing {
		return list, proto.Fail(proto.KindDenied, "cannot list the folder: "+err.Error(), "choose another")
	}
	for _, entry := range entries {
		isFolder := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(filepath.Join(list.Path, entry.Name()))
			isFolder = err == nil && info.IsDir()
		}
		if isFolder && len(list.Names) < maxFolders {
			list.Names = append(list.Names, entry.Name())
		}
	}
	return list, nil
}
