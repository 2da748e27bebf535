package settings

import (
	"fmt"
	"image"
	"path/filepath"
	"testing"

	"gioui.org/io/key"
	"gioui.org/io/pointer"

	"noob/gui/conf"
	"noob/gui/theme"
	"noob/gui/uitest"
	"noob/proto"
)

func TestABadValueIsExplainedAndAGoodOneSaved(t *testing.T) {
	f := open(t, "Agent")
	f.Want("Set by NOOB_MODEL in the agent's environment")
	f.enter("Model name value", "ignored")
	f.enter("Context window value", "12")
	f.Want("4096 or more")
	if field, notice := f.Find("Context window value"), f.Find("4096 or more"); notice.Min.Y-field.Max.Y > 40 || f.setting("model").Source != "environment" {
		t.Errorf("the field is at %v, the notice at %v", field, notice)
	}
	f.Click("Address value")
	f.Type("http://gpu:8080/v1")
	f.click("Test") // with no Enter
	f.Want("http://gpu:8080/v1 answers", "the model made no call")
	f.review("agent")

	f.Key(key.NameEscape)
	f.WantNot("4096 or more")
	f.enter("Context window value", "8192")
	f.click("Switch Warm up")
	f.click("Responses")
	f.click("Off")
	f.click("Reset API key")
	if got := fmt.Sprint(f.setting("ctx").Value, f.setting("warmup").Value, f.setting("api-style").Value, f.setting("reasoning").Value, f.setting("api-key").Value); got != "8192offresponsesoff" {
		t.Errorf("saved %q", got)
	}
	f.Click("API key value")
	f.Type("sk-")
	f.Queue(key.EditEvent{Range: key.Range{Start: 3, End: 3}, Text: "dummy"}, key.Event{Name: key.NamePageDown, Modifiers: key.ModCtrl}) // in one frame
	f.reply()
	if f.click("Done"); f.pages.IsOpen() || f.setting("api-key").Value != "sk-dummy" {
		t.Errorf("leaving the page saved %q", f.setting("api-key").Value)
	}
}

func TestAValueThatIsRefusedOnTheWayOutBringsItsPageBack(t *testing.T) {
	for _, way := range []string{"Done", "Commands"} {
		f := open(t, "Agent")
		f.Click("Context window value")
		f.Type("12")
		if f.click(way); !f.pages.IsOpen() {
			t.Fatalf("after %s the pages are closed", way)
		}
		f.Want("4096 or more")
		if f.click("Done"); f.pages.IsOpen() {
			t.Error("there is no way out")
		}
	}
}

func TestAModelIsPickedFromMany(t *testing.T) {
	f := open(t, "Agent")
	for i := range 300 {
		f.servers[1].Models = append(f.servers[1].Models, proto.ServedModel{ID: fmt.Sprint("model-", i)})
	}
	f.click("Look again")
	f.Want("and 293 more")
	f.enter("Filter the models", "EL-299")
	f.click("Use")
	f.wantSent(&proto.ModelUse{URL: f.servers[1].URL, Model: "model-299"})
}

func TestInstructionsAreEditedAndRestored(t *testing.T) {
	f := open(t, "System prompt")
	f.Want("Built-in instructions", "cwd: /home/ada/shop")
	was := f.instructions.Text
	f.click("Edit")
	f.Type("too long ")
	f.click("Save")
	f.click("Commands")
	f.click("System prompt")
	f.Want("over the limit")
	f.review("prompt-editing")
	f.Click("Instructions")
	f.Key("A", key.ModShortcut)
	f.Queue(key.EditEvent{Range: f.Router.EditorState().Selection.Range, Text: "Be brief."}, key.Event{Name: "S", Modifiers: key.ModShortcut}) // in one frame
	f.reply()
	f.wantSent(&proto.InstructionsWrite{Text: "Be brief.", Was: was})
	f.Want("Your instructions", "Start a new session")
	f.review("prompt")
	f.click("Restore built-in")
	f.Want("Built-in instructions")
}

func TestSessionsAreDeletedOnlyOnceConfirmed(t *testing.T) {
	f := open(t, "Sessions")
	f.Want("4 sessions", "29% of 65.5k", "57.0k tokens", "open now")
	f.click("Mark all")
	f.click("Rename the invoice")
	f.Want("2 of 4 marked")
	at := uitest.Center(f.Find("Delete"))
	f.Tap(at, pointer.ButtonPrimary, 2)
	if f.reply(); len(f.sessions) != 4 {
		t.Fatal("a double click deleted")
	}
	f.ClickAt(uitest.Center(f.Find("Mark none")))
	f.click("Mark all")
	f.enter("Filter by first message", "COUPON")
	f.Want("1 of 1 marked") // what the filter hides is not deleted unseen
	f.enter("Filter by first message", " ")
	f.click("s3")
	f.click("Delete")
	f.review("sessions")
	f.click("Delete 2 sessions for good")
	f.wantSent(&proto.SessionDelete{IDs: []string{"s1", "s3"}})
	f.Want("2 sessions")
}

func TestSafety(t *testing.T) {
	f := open(t, "Safety")
	f.Want("sandbox full, network ask")
	f.review("safety")
	f.click("Strict")
	f.wantSent(&proto.ConfigSet{Key: "network", Value: "strict"})
	f.Click("Revoke github.com")
	f.click("Revoke all")
	f.wantSent(&proto.TrustRevoke{Project: "/home/ada/shop", Host: "github.com"})
	f.wantSent(&proto.TrustRevoke{Project: "/home/ada/shop"})
	f.Want("None yet")
	f.click("Advanced")
	f.Want("novelty")
}

func TestCommandsAreReadFromTheKeyboard(t *testing.T) {
	f := open(t, "Agent")
	for range 6 {
		f.Key(key.NameDownArrow)
	}
	f.reply()
	f.Key(key.NameTab)
	f.Key(key.NameTab)
	f.Key(key.NameDownArrow)
	f.Want("/undo [PATH]", "It asks first")
	f.review("commands")
	if f.Key(key.NameEscape); f.pages.IsOpen() {
		t.Error("Escape did not close the pages")
	}
}

func TestSkills(t *testing.T) {
	f := open(t, "Skills")
	f.Want("How to coding")
	f.enter("A git address", "nowhere")
	f.Want("holds no SKILL.md")
	f.enter("A git address", "ada/research")
	f.wantSent(&proto.SkillAdd{Source: "ada/research", Own: true})
	f.Want("Installed the skill research", "How to research")
	f.click("release")
	f.review("skills")
	f.click("Switch release")
	f.click("Remove")
	f.click("Delete it")
	f.wantSent(&proto.SkillSwitch{Name: "release"})
	f.wantSent(&proto.SkillRemove{Name: "release"})
	f.click("coding")
	f.WantNot("Remove")
}

func TestMCP(t *testing.T) {
	f := open(t, "MCP")
	f.click("Test")
	f.ClickAt(image.Pt(uitest.Center(f.Find("Test")).X, uitest.Center(f.Find("Switch docs")).Y))
	f.reply()
	f.Want("uvx is not installed", "with 2 tools", "search, fetch_page")
	f.review("mcp")
	f.enter("Its name", "git")
	f.Type("uvx mcp-git")
	f.Key(key.NameReturn)
	f.click("Switch db")
	f.click("Remove")
	f.click("Forget it")
	f.wantSent(&proto.MCPAdd{Name: "git", Spec: "uvx mcp-git", Own: true})
	f.wantSent(&proto.MCPSwitch{Name: "db", On: true})
	f.wantSent(&proto.MCPRemove{Name: "db"})
}

func TestAppearanceAppliesAtOnceAndNeedsNoCore(t *testing.T) {
	f := open(t, "Agent")
	f.state.Apply(&proto.SessionStart{})
	f.Settle()
	f.Want("too old")
	f.click("Appearance")
	f.click("Light")
	f.click("Conversation up")
	f.click("Opacity down")
	if f.Theme.Palette != theme.Light || f.Theme.TextSize != 15 || f.conf.WindowOpacity() != 1 {
		t.Errorf("%s at %v, opacity %v", f.Theme.Name, f.Theme.TextSize, f.conf.WindowOpacity())
	}
	f.pages.Appearance.CanFade = true
	f.click("Conversation down")
	f.click("Opacity down")
	f.click("Matrix")
	f.review("appearance")
	f.click("Custom")
	f.enter("Colour of accent", "teal")
	f.enter("Colour of dim", "#333")
	f.Want("a colour such as", "Dim is hard to read")
	if saved := conf.Open(filepath.Dir(f.conf.Path())); f.Theme.Accent != theme.Matrix.Accent || conf.Hex(saved.Look().Muted) != "#333333" || saved.WindowOpacity() != 0.95 {
		t.Errorf("saved %+v", saved.Look())
	}
	f.enter("Colour of dim", "#b9a9d0")
	f.enter("Colour of panel", "#1d1530")
	f.review("appearance-custom")
}

func TestManySkillsCanBeFiltered(t *testing.T) {
	f := open(t, "MCP")
	for n := range 200 {
		f.skills = append(f.skills, proto.Skill{Name: fmt.Sprint("skill-", n), Description: "Filler."})
	}
	f.click("Skills")
	f.Click("Filter 20")
	f.Type("CHANGELOG cut")
	f.reply()
	f.Want("release")
	f.WantNot("Filler.")
	f.review("skills-filtered")
	f.Type("x")
	f.Want("No skill matches")
}
