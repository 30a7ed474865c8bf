// Package notify tells Slack and Microsoft Teams of a result. It touches its
// settings file, a few environment variables, and the webhooks that they name.
package notify

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
)

// File is where agentcheck keeps its settings, in the working folder.
const File = ".agentcheckrc"

const maxFileSize = 1 << 20

// The values of notify.on.
const (
	onFailure = "failure"
	onSuccess = "success"
	onAlways  = "always"
	onNever   = "never"
)

// A Config says where to send, and when. The zero Config sends nothing.
type Config struct {
	// Slack and Teams are webhook URLs, which are secrets.
	Slack, Teams string
	on           string
}

// Load reads the file at path, if there is one. The variables SLACK_WEBHOOK_URL
// and TEAMS_WEBHOOK_URL take precedence over it.
func Load(path string) (c Config, err error) {
	if _, missing := os.Stat(path); !errors.Is(missing, fs.ErrNotExist) {
		c, err = read(path)
		if err != nil {
			return Config{}, err
		}
	}
	c.Slack = cmp.Or(variable("SLACK_WEBHOOK_URL"), c.Slack)
	c.Teams = cmp.Or(variable("TEAMS_WEBHOOK_URL"), c.Teams)
	return c, nil
}

func read(path string) (Config, error) {
	data, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return Config{}, err
	}
	return parse(path, data)
}

// variable takes "$(NAME)" for unset, which is how Azure Pipelines passes a variable that it lacks.
func variable(name string) string {
	if value := strings.TrimSpace(os.Getenv(name)); value != "$("+name+")" {
		return value
	}
	return ""
}

func parse(path string, data []byte) (c Config, err error) {
	root, err := node.ParseJSON(node.Pos{File: path, Line: 1}, data)
	if err != nil {
		return c, err
	}
	if root.Kind != node.Map {
		return c, root.Errorf(`it must hold an object, such as {"notify": {"slack": "URL"}}`)
	}
	// The usual message for a value of the wrong kind would quote it.
	webhook := func(into *string) node.Setter {
		return func(n *node.Node) error {
			switch n.Kind {
			case node.Null:
				*into = ""
			case node.Scalar:
				*into = strings.TrimSpace(n.Text)
			default:
				return n.Errorf("%s must be one webhook URL", n.Key)
			}
			return nil
		}
	}
	err = root.Get("notify").Decode("notify", node.Fields{
		"slack": webhook(&c.Slack),
		"teams": webhook(&c.Teams),
		"on":    node.Choice(&c.on, onFailure, onSuccess, onAlways, onNever),
	})
	return c, err
}

// HasWebhook reports whether there is anywhere to send to.
func (c Config) HasWebhook() bool { return c.Slack != "" || c.Teams != "" }

// Wants reports whether a result should be sent unasked. ok is false for one that someone should look at.
func (c Config) Wants(ok bool) bool {
	on := cmp.Or(c.on, onFailure)
	return on == onAlways || on == onFailure && !ok || on == onSuccess && ok
}
