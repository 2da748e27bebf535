package policy

// Credential stores, from the home folder.
var credentialStores = []string{
	".ssh", ".gnupg", ".password-store", ".local/share/keyrings", ".local/share/kwalletd", ".pki", ".Xauthority",
	".aws", ".azure", ".config/gcloud", ".kube", ".oci", ".config/doctl", ".config/rclone", ".s3cfg", ".boto",
	".terraform.d/credentials.tfrc.json", ".vault-token", ".config/op", ".config/sops",
	".git-credentials", ".config/git/credentials", ".netrc", ".config/gh", ".config/glab-cli", ".config/hub",
	".docker/config.json", ".config/containers/auth.json", ".npmrc", ".yarnrc.yml", ".pypirc",
	".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings-security.xml",
	".composer/auth.json", ".config/composer/auth.json", ".cache/huggingface/token", ".cache/huggingface/stored_tokens",
	".pgpass", ".my.cnf", ".bash_history", ".zsh_history", ".local/share/fish/fish_history",
	".mozilla", ".config/mozilla", ".thunderbird", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware",
	".config/microsoft-edge", ".config/vivaldi", ".config/opera", ".var/app", "snap/firefox", "snap/chromium",
	".codex/auth.json", ".claude/.credentials.json", ".kimi-code/credentials", ".kimi-code/config.toml",
	".claude.json", ".claude/backups", ".gemini/oauth_creds.json", ".qwen/oauth_creds.json",
	".local/share/opencode", ".local/state/opencode/service.json", ".config/opencode/service.json", ".config/noob",
}

// Credential stores that a variable moves: its name, and the path from where it points.
var movedStores = [...][2]string{
	{"CODEX_HOME", "auth.json"}, {"CLAUDE_CONFIG_DIR", ".credentials.json"}, {"CLAUDE_CONFIG_DIR", ".claude.json"}, {"CLAUDE_CONFIG_DIR", "backups"},
	{"KIMI_CODE_HOME", "credentials"}, {"KIMI_CODE_HOME", "config.toml"}, {"XDG_DATA_HOME", "opencode"}, {"XDG_STATE_HOME", "opencode/service.json"},
}

var systemSecrets = []string{"/etc/shadow", "/etc/gshadow", "/etc/ssl/private"}

// What the config directory keeps from the model when the project is inside it.
var configSecrets = []string{".env", "websearch.env", "mcp.json", "sessions", "projects", "checkpoints"}

// What a shell, a desktop or git runs by itself, from the home folder.
var startupFiles = []string{
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".bashrc.d", ".inputrc",
	".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".cshrc", ".tcshrc", ".kshrc", ".config/fish", ".config/nushell",
	".xinitrc", ".xprofile", ".xsession", ".xsessionrc", ".pam_environment", ".tmux.conf", ".vimrc",
	".config/autostart", ".config/systemd", ".config/environment.d", ".config/plasma-workspace",
	".config/i3", ".config/sway", ".config/hypr", ".local/share/applications", ".local/share/systemd",
	".local/share/dbus-1", ".local/bin", "bin", ".gitconfig", ".config/git", ".cargo/env",
}

var systemStartup = []string{"/etc", "/usr", "/boot", "/var/spool/cron"}

// OwnTools is the folder, in the config directory, of the custom tools for every project.
const OwnTools = "tools"

// SkillRoots are the folders of skills, from the project and from the home folder.
var SkillRoots = []string{".noob/skills", ".claude/skills", ".agents/skills"}

// Sockets through which a command could act outside the sandbox, as glob patterns.
var desktopSockets = []string{
	"/tmp/.X11-unix", "/tmp/.ICE-unix", "/tmp/ssh-*", "/tmp/tmux-*", "/tmp/dbus-*", "/tmp/vscode-*.sock",
	"/run/user", "/run/dbus", "/run/screen", "/run/systemd/private",
	"/run/docker.sock", "/run/docker", "/run/containerd", "/run/podman", "/run/crio", "/run/libvirt",
	"/var/snap/lxd/common/lxd/unix.socket", "/var/lib/incus/unix.socket", "/run/snapd.socket",
}
