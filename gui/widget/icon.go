package widget

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"
	"sync"

	"gioui.org/f32"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"
	"gioui.org/op/paint"
	"gioui.org/unit"
)

// An Icon is a line drawing on a 16 by 16 grid. Strokes are separated by
// semicolons; each is a run of "x,y" points, or a circle written "ox,y,radius".
type Icon string

const ring = "o8,8,6;"

// The icons.
const (
	IconActivity     Icon = "1.5,8 4.5,8 6.5,3 9.5,13 11.5,8 14.5,8"
	IconAgents       Icon = "o8,3.8,2;o3.6,12.2,2;o12.4,12.2,2;7,5.8 4.6,10.2;9,5.8 11.4,10.2"
	IconAlert        Icon = "8,2.2 14.3,13.3 1.7,13.3 8,2.2;8,6.5 8,9;8,11.1 8,11.2"
	IconArrowDown    Icon = "8,3 8,13;4,9 8,13 12,9"
	IconArrowUp      Icon = "8,13 8,3;4,7 8,3 12,7"
	IconBack         Icon = "13,8 3,8;7,4 3,8 7,12"
	IconCanceled     Icon = ring + "3.9,12.1 12.1,3.9"
	IconChat         Icon = "2,3 14,3 14,11 7.5,11 4.5,13.8 4.5,11 2,11 2,3"
	IconCheck        Icon = "3.5,8.5 6.5,11.5 12.5,4.5"
	IconChevronDown  Icon = "4.5,6.3 8,9.8 11.5,6.3"
	IconChevronRight Icon = "6.3,4.5 9.8,8 6.3,11.5"
	IconChevronUp    Icon = "4.5,9.8 8,6.3 11.5,9.8"
	IconChip         Icon = "4,4 12,4 12,12 4,12 4,4;6.5,1.8 6.5,4;9.5,1.8 9.5,4;6.5,12 6.5,14.2;9.5,12 9.5,14.2;1.8,6.5 4,6.5;1.8,9.5 4,9.5;12,6.5 14.2,6.5;12,9.5 14.2,9.5"
	IconClock        Icon = ring + "8,4.8 8,8 10.3,9.5"
	IconClose        Icon = "4.5,4.5 11.5,11.5;11.5,4.5 4.5,11.5"
	IconContext      Icon = "8,2 14,5.3 8,8.6 2,5.3 8,2;2,8.2 8,11.5 14,8.2;2,11 8,14.3 14,11"
	IconCopy         Icon = "6,6 13.5,6 13.5,13.5 6,13.5 6,6;3.5,10 2.5,10 2.5,2.5 10,2.5 10,3.5"
	IconDone         Icon = ring + "5.4,8.2 7.2,10 10.6,6.2"
	IconEdit         Icon = "2.5,13.5 3.3,10.2 11,2.5 13.5,5 5.8,12.7 2.5,13.5;9.3,4.3 11.7,6.7"
	IconFailed       Icon = ring + "6,6 10,10;10,6 6,10"
	IconFile         Icon = "3.5,1.8 9.3,1.8 12.5,5 12.5,14.2 3.5,14.2 3.5,1.8;9,2 9,5.3 12.3,5.3"
	IconFolder       Icon = "1.8,3 6,3 7.6,5 14.2,5 14.2,13 1.8,13 1.8,3"
	IconFolderNew    Icon = IconFolder + ";8,7.3 8,10.7;6.3,9 9.7,9"
	IconGlobe        Icon = ring + "2,8 14,8;8,2 6.2,4.6 5.6,8 6.2,11.4 8,14 9.8,11.4 10.4,8 9.8,4.6 8,2"
	IconInfo         Icon = ring + "8,7.6 8,11;8,5.1 8,5.2"
	IconKey          Icon = "o5,11,2.8;7,9 13.5,2.5;11,5 13,7"
	IconLayout       Icon = "2,2.8 14,2.8 14,13.2 2,13.2 2,2.8;9,2.8 9,13.2;9,8 14,8"
	IconMaximise     Icon = "9.5,3 13,3 13,6.5;13,3 9.3,6.7;6.5,13 3,13 3,9.5;3,13 6.7,9.3"
	IconMinus        Icon = "3.5,8 12.5,8"
	IconMore         Icon = "o3.5,8,0.5;o8,8,0.5;o12.5,8,0.5"
	IconPause        Icon = "5.5,3.5 5.5,12.5;10.5,3.5 10.5,12.5"
	IconPending      Icon = "o8,8,6"
	IconPlan         Icon = "2,4.3 3.4,5.7 5.8,3;2,11 3.4,12.4 5.8,9.7;8.5,4.5 14,4.5;8.5,11.2 14,11.2"
	IconPlay         Icon = "5,3 13,8 5,13 5,3"
	IconPlot         Icon = "3.5,13 3.5,9;8,13 8,3;12.5,13 12.5,6.5"
	IconPlug         Icon = "6,1.8 6,5;10,1.8 10,5;4,5 12,5 12,8.5 9.5,11 6.5,11 4,8.5 4,5;8,11 8,14.2"
	IconPlus         Icon = "8,3.5 8,12.5;3.5,8 12.5,8"
	IconRestore      Icon = "9.3,3.2 9.3,6.7 12.8,6.7;13.2,2.8 9.3,6.7;6.7,12.8 6.7,9.3 3.2,9.3;2.8,13.2 6.7,9.3"
	IconRetry        Icon = "12.6,10.4 11,12.3 8,13.2 5,12.3 3.2,10 2.9,7 4.3,4.3 7,2.9 10,3.2 13,6;13.2,2.6 13.2,6.2 9.6,6.2"
	IconRunning      Icon = ring + "o8,8,1.9;o8,8,0.7"
	IconSearch       Icon = "o7,7,4.5;10.4,10.4 13.8,13.8"
	IconSettings     Icon = "2,4.5 8.2,4.5;o10,4.5,1.8;11.8,4.5 14,4.5;2,11.5 4.2,11.5;o6,11.5,1.8;7.8,11.5 14,11.5"
	IconShield       Icon = "8,1.8 13,3.6 13,8.2 11.6,11.6 8,14.2 4.4,11.6 3,8.2 3,3.6 8,1.8"
	IconSpark        Icon = "8,1.8 9.6,6.4 14.2,8 9.6,9.6 8,14.2 6.4,9.6 1.8,8 6.4,6.4 8,1.8"
	IconStop         Icon = "4.5,4.5 11.5,4.5 11.5,11.5 4.5,11.5 4.5,4.5"
	IconSun          Icon = "o8,8,2.8;8,1.5 8,2.8;8,13.2 8,14.5;1.5,8 2.8,8;13.2,8 14.5,8;3.4,3.4 4.3,4.3;11.7,11.7 12.6,12.6;3.4,12.6 4.3,11.7;11.7,4.3 12.6,3.4"
	IconTerminal     Icon = "3,4.3 6.8,8 3,11.7;8.5,12 13,12"
	IconTool         Icon = "8,1.8 13.4,4.9 13.4,11.1 8,14.2 2.6,11.1 2.6,4.9 8,1.8;o8,8,1.8"
	IconTrash        Icon = "2.5,4.3 13.5,4.3;6,4 6,2.2 10,2.2 10,4;4,4.5 4.6,13.8 11.4,13.8 12,4.5"
)

// IconSize is the size of an icon beside text.
const IconSize unit.Dp = 16

type sizedIcon struct {
	icon Icon
	px   int
}

// The renderer keeps a stroke's geometry for as long as its operations stay put.
var iconShapes sync.Map // of sizedIcon to clip.Op

// In returns the icon as a widget of IconSize.
func (ic Icon) In(c color.NRGBA) layout.Widget { return ic.Sized(IconSize, c) }

// Sized returns the icon as a widget of any size.
func (ic Icon) Sized(size unit.Dp, c color.NRGBA) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		key := sizedIcon{ic, gtx.Dp(size)}
		shape, ok := iconShapes.Load(key)
		if !ok {
			width := min(float32(key.px)/12, 1.6*gtx.Metric.PxPerDp)
			shape = clip.Stroke{Path: ic.path(float32(key.px) / 16), Width: width}.Op()
			iconShapes.Store(key, shape)
		}
		paint.FillShape(gtx.Ops, c, shape.(clip.Op))
		return layout.Dimensions{Size: image.Pt(key.px, key.px)}
	}
}

func (ic Icon) path(scale float32) clip.PathSpec {
	var p clip.Path
	p.Begin(new(op.Ops))
	for stroke := range strings.SplitSeq(string(ic), ";") {
		var at f32.Point
		var radius float32
		if _, err := fmt.Sscanf(stroke, "o%f,%f,%f", &at.X, &at.Y, &radius); err == nil {
			p.MoveTo(at.Add(f32.Pt(radius, 0)).Mul(scale))
			p.ArcTo(at.Mul(scale), at.Mul(scale), 2*math.Pi)
			continue
		}
		// Each segment gets its own round ends, which join more cleanly than a corner.
		var from f32.Point
		for i, point := range strings.Fields(stroke) {
			if _, err := fmt.Sscanf(point, "%f,%f", &at.X, &at.Y); err == nil && i > 0 {
				p.MoveTo(from.Mul(scale))
				p.LineTo(at.Mul(scale))
			}
			from = at
		}
	}
	return p.End()
}

// ToolIcon stands for a tool by its name.
func ToolIcon(name string) Icon {
	switch name {
	case "bash":
		return IconTerminal
	case "read":
		return IconFile
	case "write", "edit":
		return IconEdit
	case "grep", "glob":
		return IconSearch
	case "ls":
		return IconFolder
	case "plan", "todo":
		return IconPlan
	case "subagent":
		return IconAgents
	case "websearch":
		return IconGlobe
	case "context":
		return IconContext
	case "skill":
		return IconSpark
	}
	return IconTool
}
