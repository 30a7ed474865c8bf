package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

const directLineURL = "https://directline.botframework.com/v3/directline"

// A copilotTarget talks to a Copilot Studio agent over Direct Line 3.0.
type copilotTarget struct {
	endpoint
	secret string
	// Direct Line marks no end of a turn, so a turn ends after quietMS of silence.
	quietMS, pollMS int64
	// started holds the ids of the conversations so far.
	started sync.Map
	// sessions holds the *directLine of each request's Session.
	sessions sync.Map
}

func newCopilotConfig() config {
	return &copilotTarget{endpoint: newEndpoint(directLineURL, http.Header{}), quietMS: 3000, pollMS: 1000}
}

func (t *copilotTarget) fields() node.Fields {
	return node.Fields{
		"secret":   node.Text(&t.secret),
		"base_url": urlField(&t.url),
		"quiet":    node.Milliseconds(&t.quietMS),
		"poll":     node.Milliseconds(&t.pollMS),
	}
}

func (t *copilotTarget) open(o opening) (sampler.Target, error) {
	secret := o.credential(t.secret, copilotKey, t.url)
	if secret == "" {
		return nil, o.missingKey("copilot-studio needs the agent's Direct Line secret; " +
			"set config.secret, or export COPILOT_DIRECT_LINE_SECRET")
	}
	t.header.Set("Authorization", bearer(secret))
	return t, nil
}

func (t *copilotTarget) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	c, err := t.conversation(ctx, r.Session)
	if err != nil {
		return sampler.Reply{}, err
	}
	reply := sampler.Reply{ID: c.id, Finish: finishStop}
	for _, text := range userTurns(r) {
		turn, err := c.say(ctx, text)
		if err == nil {
			err = turn.addTo(&reply)
		}
		if err != nil {
			return sampler.Reply{}, err
		}
	}
	return reply, nil
}

// conversation returns the session's conversation, or else starts one.
func (t *copilotTarget) conversation(ctx context.Context, session string) (*directLine, error) {
	if known, ok := t.sessions.Load(session); ok {
		return known.(*directLine), nil
	}
	id, err := t.start(ctx)
	if err != nil {
		return nil, err
	}
	activities := httpcall.Join(t.url, "/conversations/"+url.PathEscape(id)+"/activities")
	c := &directLine{copilotTarget: t, id: id, activities: activities, user: newSessionID()}
	if session != "" {
		t.sessions.Store(session, c)
	}
	return c, nil
}

func (t *copilotTarget) start(ctx context.Context) (id string, err error) {
	raw, err := t.client.JSON(ctx, http.MethodPost, httpcall.Join(t.url, "/conversations"), t.header, nil)
	if fault.KindOf(err) == fault.Fatal {
		return "", fmt.Errorf("%w; an agent in Europe or India needs its region's config.base_url", err)
	}
	if err != nil {
		return "", err
	}
	var started struct{ ConversationID string }
	if json.Unmarshal(raw, &started) != nil || started.ConversationID == "" {
		// The body is not shown, as it may hold a token.
		return "", cmp.Or(httpcall.BodyFault(raw), errors.New("no conversation was started; check config.base_url"))
	}
	if _, used := t.started.LoadOrStore(started.ConversationID, true); used {
		return "", fault.New(fault.Fatal,
			"Direct Line gave the same conversation twice, as it does for a token; use the secret instead")
	}
	return started.ConversationID, nil
}

// A directLine is one conversation.
type directLine struct {
	*copilotTarget
	id string
	// activities is its URL.
	activities string
	// user is new for each conversation, as an agent may keep state by user.
	user      string
	watermark string
	// size counts the bytes of the activities read.
	size int
}

// say sends a message, and returns once the agent has answered and gone quiet.
func (c *directLine) say(ctx context.Context, said string) (*copilotTurn, error) {
	turn := &copilotTurn{user: c.user, sent: time.Now()}
	raw, err := c.client.JSON(ctx, http.MethodPost, c.activities, c.header, map[string]any{
		"type": "message", "from": map[string]string{"id": c.user}, "text": said,
	})
	if err != nil {
		return nil, err
	}
	turn.id = text.OfJSON(newDocument(raw).at("id"))
	if turn.id == "" {
		return nil, httpcall.Unexpected("id for the message", raw)
	}
	for lastNews := time.Now(); ; {
		page, err := c.poll(ctx)
		if err != nil {
			return nil, err
		}
		if turn.add(page) {
			lastNews = time.Now()
		} else if turn.answered() && time.Since(lastNews) >= time.Duration(c.quietMS)*time.Millisecond {
			return turn, nil
		}
		if err := fault.Sleep(ctx, time.Duration(c.pollMS)*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// poll returns the next page of activities. It retries by itself, as the
// answer is paid for and a new conversation would lose it.
func (c *directLine) poll(ctx context.Context) ([]activity, error) {
	address := c.activities
	if c.watermark != "" {
		address += "?watermark=" + url.QueryEscape(c.watermark)
	}
	var page struct {
		Activities []activity
		Watermark  json.RawMessage
	}
	err := fault.Retry(ctx, func() error {
		raw, err := c.client.JSON(ctx, http.MethodGet, address, c.header, nil)
		if err != nil {
			return err
		}
		if json.Unmarshal(raw, &page) != nil || page.Activities == nil {
			return httpcall.Unexpected("activities", raw)
		}
		if len(page.Activities) > 0 {
			c.size += len(raw)
		}
		return nil
	})
	if c.size > httpcall.MaxReply {
		return nil, tooLarge("conversation")
	}
	if watermark := text.OfJSON(page.Watermark); watermark != "" {
		c.watermark = watermark
	}
	return page.Activities, err
}
