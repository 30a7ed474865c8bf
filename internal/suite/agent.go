package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/agent/mock/script"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// Agent holds a case's settings for a target that takes steps.
type Agent struct {
	// Tools makes driftstat run the tool loop, for at most MaxSteps calls; 0 means the default.
	Tools    []Tool `json:"tools,omitempty"`
	MaxSteps int    `json:"max_steps,omitempty"`
	// Script is served to a command in place of its model.
	Script *script.Script `json:"script,omitempty"`
	// StepFactor times the calibrated steps is the most that a sample may take; 0 means the default.
	StepFactor float64 `json:"step_factor,omitempty"`
	// UsualPath is the calibration's commonest; nil if there is none.
	UsualPath *[]string `json:"usual_path,omitempty"`
}

// The defaults of an Agent.
const (
	defaultMaxSteps   = 10
	DefaultStepFactor = 1.5
)

// A Tool is offered to a chat model, and answered without running anything.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is a JSON Schema.
	Parameters json.RawMessage `json:"parameters"`
	// Results are tried in order.
	Results []ToolResult `json:"results"`
}

// A ToolResult answers the calls that have each argument in When.
type ToolResult struct {
	When   map[string]string `json:"when,omitempty"`
	Result string            `json:"result"`
}

// agentFields leaves tools and scripts for the loader, which reads each only once.
func (d *draft) agentFields() node.Fields {
	return node.Fields{
		"tools":       node.Keep(&d.tools),
		"script":      node.Keep(&d.script),
		"max_steps":   node.Int(&d.MaxSteps, 1, 1000),
		"step_factor": node.Number(&d.StepFactor, 1, 1000),
	}
}

// finishAgent gives the draft its tools and its script.
func (l *loader) finishAgent(d *draft) error {
	if d.tools != nil && l.toolsAt[d.tools] == nil {
		tools, err := parseTools(d.tools)
		if err != nil {
			return err
		}
		l.toolsAt[d.tools] = tools
	}
	if d.script != nil && l.scriptAt[d.script] == nil {
		parsed, err := l.parseScript(d.script)
		if err != nil {
			return err
		}
		l.scriptAt[d.script] = parsed
	}
	d.Tools = l.toolsAt[d.tools]
	d.Script = l.scriptAt[d.script]
	return nil
}

// parseScript takes a list of replies, or the path of a file of them.
func (l *loader) parseScript(value *node.Node) (*script.Script, error) {
	if value.Kind != node.Scalar {
		return script.Parse(value)
	}
	parsed, err := l.readScript(l.suite.Resolve(strings.TrimPrefix(value.Text, filePrefix)))
	if err != nil {
		return nil, value.Errorf("script: %w", err)
	}
	return parsed, nil
}

func (l *loader) readScript(path string) (*script.Script, error) {
	data, err := l.read(path, maxSuiteFile)
	if err != nil {
		return nil, err
	}
	replies, err := parseData(path, data)
	if err != nil {
		return nil, err
	}
	return script.Parse(replies)
}

// stepLimit returns the most steps that the case's own checks allow, or 0.
func (c *Case) stepLimit() (most int) {
	for _, spec := range c.AllChecks() {
		if spec.Kind == "max_steps" && !spec.Not && !spec.Calibrated {
			most = max(most, int(*spec.Max))
		}
	}
	return most
}

// ToolCalls returns how many calls the tool loop answers: by default, enough for a check on them to fail.
func (c *Case) ToolCalls() int { return cmp.Or(c.MaxSteps, max(defaultMaxSteps, c.stepLimit())) }

// RefuseIdleStepCheck refuses a check on the steps that the tool loop would never let fail.
func (c *Case) RefuseIdleStepCheck() error {
	if len(c.Tools) > 0 && c.stepLimit() > c.ToolCalls() {
		return c.Pos.Errorf("the tool loop ends after %d steps, so the check max_steps: %d cannot fail; "+
			"lower the check, or raise the setting", c.ToolCalls(), c.stepLimit())
	}
	return nil
}

const idleMaxSteps = "max_steps here bounds the tool loop, and there are no tools; " +
	"to check an agent's steps, move it into a list under assert"

// refuseIdleMaxSteps keeps the setting from being taken for the check of that name.
func (l *loader) refuseIdleMaxSteps() error {
	if l.idleMaxSteps != nil && len(l.toolsAt) == 0 {
		return l.idleMaxSteps.Pos.Errorf(idleMaxSteps)
	}
	return nil
}

// Both OpenAI and Anthropic take these names.
var toolName = lazy.Regexp(`^[a-zA-Z0-9_-]{1,64}$`)

func parseTools(list *node.Node) (tools []Tool, err error) {
	if list.Kind != node.List {
		return nil, list.Want("a list of tools, each with a name and a result")
	}
	for _, item := range list.Items {
		tool, err := parseTool(item)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == tool.Name }) {
			return nil, item.Errorf("there are two tools named %s; rename one", text.Quote(tool.Name))
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

func parseTool(item *node.Node) (Tool, error) {
	tool := Tool{Parameters: json.RawMessage(`{"type":"object","properties":{}}`)}
	var otherwise *node.Node
	// A file for fine-tuning has its tools as OpenAI's API takes them, with no result.
	if function := item.Get("function"); textAt(item, "type") == "function" && function != nil {
		item, otherwise = without(function, "strict"), scalar(item.Pos, "", "{}")
	}
	err := item.Decode("a tool", node.Fields{
		"name":        node.Text(&tool.Name),
		"description": node.Text(&tool.Description),
		"result":      node.Keep(&otherwise),
		"parameters": func(n *node.Node) (err error) {
			if kind := n.Get("type"); kind == nil || kind.Text != "object" {
				return n.Want("a JSON Schema with type: object")
			}
			tool.Parameters, err = json.Marshal(n.RequestValue())
			return err
		},
		"results": func(n *node.Node) error {
			var faults []error
			for _, entry := range n.OneOrMany() {
				result, err := parseToolResult(entry)
				tool.Results = append(tool.Results, result)
				faults = append(faults, err)
			}
			return errors.Join(faults...)
		},
	})
	if otherwise != nil {
		tool.Results = append(tool.Results, ToolResult{Result: variableText(otherwise)})
	}
	switch {
	case err != nil:
		return tool, err
	case !toolName().MatchString(tool.Name):
		return tool, item.Errorf("a tool needs a name of up to 64 letters, digits, _ and -, not %s",
			text.Quote(tool.Name))
	case len(tool.Results) == 0:
		return tool, item.Errorf("the tool %s has nothing to answer with; add result, or results",
			text.Quote(tool.Name))
	}
	return tool, nil
}

func parseToolResult(entry *node.Node) (ToolResult, error) {
	var when, result *node.Node
	fields := node.Fields{"when": node.Keep(&when), "result": node.Keep(&result)}
	if err := entry.Decode("a tool's result", fields); err != nil {
		return ToolResult{}, err
	}
	if when == nil || when.Kind != node.Map || result == nil {
		return ToolResult{}, entry.Errorf("each of results needs when, a map of arguments, and result")
	}
	r := ToolResult{When: map[string]string{}, Result: variableText(result)}
	for _, argument := range when.Items {
		r.When[argument.Key] = variableText(argument)
	}
	return r, nil
}
