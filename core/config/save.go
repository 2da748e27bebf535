package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"noob/core/textfile"
)

// Set checks and saves one setting; an empty value removes it. The rest of the
// file, comments included, stays as it is.
func (c *Config) Set(setting Setting, value string) error {
	if value = strings.TrimSpace(value); value != "" {
		if err := setting.apply(&Settings{}, value); err != nil {
			return errors.New(setting.refusal(value, err))
		}
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot create the config directory: %w", err)
	}
	release, err := textfile.LockFolder(context.Background(), c.Dir)
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", c.File(), err)
	}
	defer release()
	file, err := c.readFile()
	if err != nil {
		return err
	}
	text, err := setEnv(file.Text, setting.Key, value)
	if err == nil {
		text, err = keepKeyWithItsEndpoint(file.Text, text, setting.Key)
	}
	if err != nil || text == file.Text {
		return err
	}
	data, err := file.Encode(text)
	if err == nil && setting.Secret && len(file.Raw) > 0 {
		err = os.Chmod(c.File(), 0o600)
	}
	if err == nil {
		err = textfile.Write(c.File(), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", c.File(), err)
	}
	return nil
}

// Choose saves pairs of a setting's name and its value, which the user has just
// picked. For the rest of this process they win over flags and the environment.
func (c *Config) Choose(pairs ...[2]string) error {
	for _, pair := range pairs {
		setting, err := Find(pair[0])
		if err == nil {
			err = c.Set(setting, pair[1])
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		delete(c.overrides, setting.Key)
		c.settings = nil
		c.mu.Unlock()
	}
	return nil
}

// Change saves or removes the setting of this name, and says what is now in force.
func (c *Config) Change(name, value string, set bool) (string, error) {
	setting, err := Find(name)
	if err == nil && set && strings.TrimSpace(value) == "" {
		err = fmt.Errorf("%s needs a value; unset it to go back to the default", setting.Name)
	}
	if err == nil {
		err = c.Set(setting, value)
	}
	if err != nil {
		return "", err
	}
	entry := c.Settings().Entry(setting)
	switch entry.Source {
	case FromFile:
		return setting.Name + " = " + entry.Value, nil
	case FromDefault:
		return strings.TrimSuffix(setting.Name+" is back to its default, "+entry.Value, ", "), nil
	}
	return fmt.Sprintf("saved, but %s stays %s, from the %s", setting.Name, entry.Value, entry.Source), nil
}

// Init writes a settings file with every setting commented out, unless there is one.
func (c *Config) Init() (created bool, err error) {
	text := "# noob's settings. Remove the # ahead of one to use it, or run noob config set NAME VALUE.\n"
	for _, setting := range table {
		text += "# " + setting.Key + "=" + setting.Default + "\n"
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return false, fmt.Errorf("cannot create the config directory: %w", err)
	}
	file, err := os.OpenFile(c.File(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = file.WriteString(text)
	return true, errors.Join(err, file.Close())
}

// keepKeyWithItsEndpoint stops a saved key from following a change of base-url.
func keepKeyWithItsEndpoint(before, after, changed string) (string, error) {
	old, _ := ParseEnv(before)
	switch {
	case changed == keyAPIKey:
		return setEnv(after, keyKeyURL, "")
	case changed == keyBaseURL && old[keyAPIKey] != "":
		return setEnv(after, keyKeyURL, cmp.Or(old[keyKeyURL], old[keyBaseURL]))
	}
	return after, nil
}
