package engine

import (
	"encoding/json"
	"testing"

	"github.com/driftstat/driftstat/internal/suite"
)

func TestAToolIsTheSameWithItsKeysSortedAsEarlierLogsHaveThem(t *testing.T) {
	with := func(parameters string) *suite.Suite {
		c := &suite.Case{Name: "a"}
		c.Tools = []suite.Tool{{Name: "look", Parameters: json.RawMessage(parameters)}}
		return &suite.Suite{Cases: []*suite.Case{c}}
	}
	logged := with(`{"properties":{"a":{},"z":{}}}`)
	if found := SuiteChanges(logged, with(`{"properties":{"z":{},"a":{}}}`)); len(found) != 0 {
		t.Error(found)
	}
	if found := SuiteChanges(logged, with(`{"properties":{"z":{}}}`)); len(found) != 1 {
		t.Errorf("a lost property gives %q", found)
	}
}
