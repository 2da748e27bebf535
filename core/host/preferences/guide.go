package preferences

import (
	"strings"

	"noob/proto"
)

// guide says how a page presents each setting, in the page's order.
// A Default here is a description, for one that is not a plain value.
func guide() (all []proto.Setting) {
	var group string
	add := func(name, label, about, choices, fallback string) {
		all = append(all, proto.Setting{Name: name, Group: group, Label: label, About: about, Choices: strings.Fields(choices), Default: fallback})
	}
	field := func(name, label, about, fallback string) { add(name, label, about, "", fallback) }
	choice := func(name, label, about, choices string) { add(name, label, about, choices, "") }
	const onOff = "on off"

	group = proto.GroupEndpoint
	field("base-url", "Address", "Any OpenAI-compatible server.", "found on this machine")
	field("api-key", "API key", "Sent only to the address that it is saved with.", "none")
	field("model", "Model", "Pick one below, or type a name that the server does not list.", "the server's")
	choice("api-style", "Request format", "Auto picks it by the server.", "auto chat responses ollama")

	group = proto.GroupModel
	field("ctx", "Context window", "An upper limit, in tokens.", "the server's")
	choice("reasoning", "Reasoning", "Whether the model thinks before it answers.", onOff)
	choice("warmup", "Warm up", "Have the server read the prompt while you type.", onOff)
	choice("mend", "Mend slips", "Repair a small model's malformed tool calls.", onOff)
	field("max-rounds", "Requests in a turn", "0 is no limit.", "")

	group = proto.GroupAgents
	field("task-concurrency", "At once", "A local server's slots may allow fewer.", "")
	choice("task-tools", "Tools", "For a task that names none.", "read-only web all")
	field("task-max-turns", "Requests each", "0 is no limit.", "")
	field("task-wall-clock", "Seconds each", "0 is no limit.", "")
	choice("project-agents", "Project roles", "Offer the roles that a project defines.", onOff)

	group = proto.GroupSpending
	field("budget-tokens", "Token budget", "The most that a session may use, such as 200k or 1.5M.", "none")
	field("budget-usd", "Dollar budget", "The most that a session may cost.", "none")
	field("prices", "Prices", "Dollars for a million tokens, as MODEL=INPUT/OUTPUT.", "the server's")
	choice("cache", "Response cache", "Answer a repeated request from disk. Semantic also takes a similar question.", "off exact semantic")
	field("cache-ttl", "Kept for", "Such as 12h or 7d.", "")
	field("cache-threshold", "Least similarity", "For the semantic cache, up to 1.", "")
	field("embed-url", "Embeddings address", "For the semantic cache.", "")
	field("embed-model", "Embeddings model", "", "")
	field("embed-key", "Embeddings key", "", "none")

	group = proto.GroupSandbox
	choice("sandbox", "Mode", "Container turns the sandbox off: commands can then change all that you can.", "workspace container")
	field("sandbox-write", "Also writable", "Paths, separated by colons.", "none")
	field("sandbox-hide", "Also hidden", "Keys and credentials are hidden already.", "none")
	field("sandbox-show", "Not hidden", "Hidden paths or sockets that commands need.", "none")
	field("sandbox-drop-env", "Variables to withhold", "Names, separated by commas. Secrets are withheld already.", "none")
	field("sandbox-pass-env", "Variables to pass", "Withheld ones that commands need.", "none")
	field("tool-rules", "Tool rules", "Such as bash=ask,write=deny.", "allow all")
	choice("checkpoints", "Checkpoints", "Keep what undo needs.", onOff)

	group = proto.GroupNetwork
	choice("network", "Mode", "Ask lets commands reach loopback and your package hosts, and asks about others. Strict allows only the hosts below.", "off strict ask open")
	field("network-allow", "Allowed hosts", "Separated by commas; * matches any text.", "none")

	group = proto.GroupOther
	field("harness", "Agent for new sessions", "noob, opencode, codex, claude-code, kimi-code or acp:COMMAND.", "")
	field("harness-model", "That agent's model", "Not for noob's own.", "the agent's")
	field("harness-effort", "That agent's effort", "Such as high. Not for noob's own.", "the agent's")
	choice("autodetect", "Look for servers", "On this machine's usual ports.", onOff)
	field("api-key-url", "The key's address", "Where the saved key belongs, if not at the address above.", "")
	field("local-model", "Model to run here", "A GGUF file. /model start downloads one.", "none")
	field("llama-server", "llama-server", "The program that runs it.", "looked for")
	field("llama-args", "Its flags", "Added to those that noob works out.", "none")
	field("searxng-url", "SearXNG", "Its address, for searching the web.", "none")
	field("skill-paths", "More skills", "Folders, separated by colons.", "none")
	choice("tool-caps", "Cap tool results", "Cut long output before the model reads it.", onOff)
	choice("read-dedup", "Skip repeated reads", "Answer briefly when an unchanged file is read again.", onOff)
	return all
}
