package acp

import (
	"context"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"noob/core/policy"
	"noob/core/session"
	"noob/proto"
)

const sessionsPerPage = 100

func (a *agent) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (list sdk.ListSessionsResponse, err error) {
	store := session.NewStore(a.opts.Config.Dir)
	saved, err := store.List()
	if err != nil {
		return list, refuse(codeFailed, "%v", err)
	}
	passed, project := 0, ""
	if req.Cursor != nil {
		if passed, err = strconv.Atoi(*req.Cursor); err != nil || passed < 0 {
			return list, refuse(codeInvalid, "%.40q is not a cursor from an earlier page", *req.Cursor)
		}
	}
	if req.Cwd != nil {
		project = policy.Real(*req.Cwd)
	}
	var page []proto.SavedSession
	for s := range store.Placed(saved[min(passed, len(saved)):]) {
		if s.Workspace != "" && (project == "" || s.Workspace == project) {
			if len(page) == sessionsPerPage {
				list.NextCursor = new(strconv.Itoa(passed))
				break
			}
			page = append(page, s)
		}
		passed++
	}
	store.Describe(page)
	list.Sessions = []sdk.SessionInfo{}
	for _, s := range page {
		updated := time.UnixMilli(s.ModifiedMS).UTC().Format(time.RFC3339)
		list.Sessions = append(list.Sessions, sdk.SessionInfo{SessionId: sdk.SessionId(s.ID), Cwd: s.Workspace, Title: &s.Title, UpdatedAt: &updated})
	}
	return list, nil
}
