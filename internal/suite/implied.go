package suite

import (
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
)

// addCheck takes a check that a golden implies as a key of its own, which is how it is turned off.
func (d *draft) addCheck(n *node.Node) error {
	d.assert = append(d.assert, mapOf(n.Pos, "", n))
	return nil
}

// takeOutOffChecks moves items such as "no_contradiction: false" from the case's lists to its Off.
func (c *Case) takeOutOffChecks() {
	take := func(specs []check.Spec) []check.Spec {
		return slices.DeleteFunc(specs, func(spec check.Spec) bool {
			if spec.Off && !slices.Contains(c.Off, spec.Kind) {
				c.Off = append(c.Off, spec.Kind)
			}
			return spec.Off
		})
	}
	c.Assert, c.Require = take(c.Assert), take(c.Require)
	for i := range c.Turns {
		turn := &c.Turns[i]
		turn.Assert, turn.Require = take(turn.Assert), take(turn.Require)
	}
}
