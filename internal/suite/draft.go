package suite

import (
	"maps"
	"math"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A draft is a case whose files are not yet loaded, and whose templates are not yet filled.
type draft struct {
	Case
	// base is what the defaults and the test's task gave it.
	base *base
	// fromFile marks a row of data, whose own text is not held to be a template.
	fromFile bool
	vars     map[string]*node.Node
	// spare holds the cells of its row that are no key of a test, and that no template uses.
	spare []*node.Node
	// input is the test's own prompt or messages.
	input                  *node.Node
	golden, context, turns *node.Node
	tools, script          *node.Node
	assert, require        []*node.Node
	// scores holds an entry for each name.
	scores []*node.Node
}

// sharedFields are the keys of defaults, which a task and a test have too.
// level names the layer, as the source of a threshold.
func (d *draft) sharedFields(level string) node.Fields {
	temperature := func(t *float64) node.Setter { return node.Number(t, 0, 2) }
	seed := func(s *int64) node.Setter { return node.Int(s, 0, 1<<53) }
	return d.agentFields().With(node.Fields{
		"samples":            d.setSamples,
		"min_pass_rate":      d.setMinimum,
		"gate":               d.setGate,
		"on_error":           d.setOnError,
		"on_timeout":         d.setOnTimeout,
		"max_error_rate":     node.Share(&d.MaxErrorRate),
		"timeout":            d.setTimeout,
		"max_tokens":         node.Int(&d.MaxTokens, 1, math.MaxInt32),
		"temperature":        node.Optional(&d.Temperature, temperature),
		"seed":               node.Optional(&d.Seed, seed),
		"retry":              node.Int(&d.Retry, 0, 100),
		"snapshot_tolerance": node.Optional(&d.SnapshotTolerance, node.Share),
		"golden":             node.Keep(&d.golden),
		"context":            node.Keep(&d.context),
		"turns":              node.Keep(&d.turns),
		"assert":             appendTo(&d.assert),
		"require":            appendTo(&d.require),
		"scores":             d.addScores,
		"no_contradiction":   d.addCheck,
		"golden_fields":      d.addCheck,
		"similarity": func(n *node.Node) error {
			d.ThresholdSource = level
			return setSimilarity(&d.Threshold)(n)
		},
	})
}

// taskFields are the keys of a task, which may have a prompt of its own.
func (d *draft) taskFields(level string) node.Fields {
	return d.sharedFields(level).With(node.Fields{
		"prompt":   keepInput(&d.input),
		"messages": keepInput(&d.input),
	})
}

func (d *draft) testFields() node.Fields {
	fields := d.taskFields(FromTest)
	maps.Copy(fields, node.Fields{
		"name":        d.setName,
		"id":          d.setName,
		"description": node.Text(new(string)),
		"task":        node.Text(&d.Task),
		"tags":        node.Texts(&d.Tags),
		"vars":        d.setVars,
		"skip":        d.setSkip,
		"was":         d.setWas,
	})
	return fields
}

func appendTo(list *[]*node.Node) node.Setter {
	return func(n *node.Node) error {
		*list = append(*list, n)
		return nil
	}
}

func setSimilarity(threshold *float64) node.Setter {
	return func(n *node.Node) error {
		if err := node.Share(threshold)(n); err != nil || *threshold > 0 {
			return err
		}
		return n.Errorf("a similarity of 0 lets almost any output pass; remove it and run driftstat calibrate")
	}
}

func (d *draft) setName(n *node.Node) error {
	if d.Name != "" {
		return n.Errorf("id is another word for name; keep one")
	}
	err := node.Text(&d.Name)(n)
	d.Name = text.Name(d.Name)
	return err
}

func (d *draft) setOnTimeout(n *node.Node) error {
	var outcome string
	err := node.Choice(&outcome, "error", "fail")(n)
	d.TimeoutFails = outcome == "fail"
	return err
}

func (d *draft) setGate(n *node.Node) error {
	return node.Choice(&d.Gate, gates...)(n)
}

func (d *draft) setSamples(n *node.Node) error {
	d.SamplesTyped = true
	return node.Int(&d.Samples, 1, MaxSamples)(n)
}

func (d *draft) setMinimum(n *node.Node) error {
	d.MinTyped = true
	return node.Share(&d.MinPassRate)(n)
}

func (d *draft) setTimeout(n *node.Node) error {
	d.TimeoutTyped = true
	return node.Milliseconds(&d.TimeoutMS)(n)
}

func (d *draft) setOnError(n *node.Node) error {
	err := node.Choice(&d.OnError, "redraw", FailOnError)(n)
	d.RedrawsCrashes = d.OnError != FailOnError
	if d.RedrawsCrashes {
		d.OnError = RedrawOnError
	}
	return err
}

// setSkip takes a reason. It also takes a truth value, so that a test with
// "skip: false" is not skipped for the reason "false".
func (d *draft) setSkip(n *node.Node) error {
	if len(n.Items) > 0 {
		return n.Want("the reason for skipping the test")
	}
	d.Skip = strings.TrimSpace(n.Text)
	switch strings.ToLower(d.Skip) {
	case "false", "no", "n", "off", "0":
		d.Skip = ""
	case "true", "yes", "y", "on", "1":
		d.Skip = "no reason given"
	}
	return nil
}

func (d *draft) setWas(n *node.Node) error {
	err := node.Text(&d.Was)(n)
	d.Was = text.Name(d.Was)
	return err
}

func keepInput(into **node.Node) node.Setter {
	return func(n *node.Node) error {
		if *into != nil {
			return n.Errorf("prompt and messages are both set; keep one")
		}
		*into = n
		return nil
	}
}

func (d *draft) setVars(vars *node.Node) error {
	if vars.Kind != node.Map && vars.Kind != node.Null {
		return vars.Want("a map of names to values")
	}
	for _, v := range vars.Items {
		if v.Key == "assert" || v.Key == "require" {
			return v.Errorf("%s is indented under vars, where it would check nothing; "+
				"move it directly under the test", v.Key)
		}
		d.vars[v.Key] = v
	}
	return nil
}
