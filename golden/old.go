package golden

import (
	"encoding/json"
	"errors"
	"fmt"
)

// decodeOld reads formats 1 and 2, which are never written. They have a [Baseline]'s own JSON form.
func decodeOld(data []byte) (*Baseline, error) {
	var b Baseline
	if err := json.Unmarshal(data, &b); err != nil {
		return nil, err
	}
	// A missing value would be read as 0, and so let almost anything pass.
	var probe struct {
		Tasks, Cases map[string]struct{ Threshold *float64 }
		Approvals    map[string]struct{ Passes *int }
	}
	_ = json.Unmarshal(data, &probe) // it has been decoded once
	for name, task := range probe.Tasks {
		if task.Threshold == nil {
			return nil, fmt.Errorf("the task %q has no threshold", name)
		}
	}
	for name, c := range probe.Cases {
		if c.Threshold == nil {
			return nil, noThreshold(name)
		}
	}
	for name, a := range probe.Approvals {
		if a.Passes == nil {
			return nil, noPasses(name)
		}
	}
	if b.Format == 2 && b.Approvals == nil {
		return nil, errors.New("it has format 2 but no approvals")
	}
	for name, task := range b.Tasks {
		if !task.consistent() {
			return nil, fmt.Errorf("the task %q is inconsistent", name)
		}
	}
	for name, c := range b.Cases {
		if len(c.Similarities) > 0 && b.Tasks[c.Task] == nil {
			return nil, fmt.Errorf("the case %q is inconsistent", name)
		}
	}
	return &b, nil
}
