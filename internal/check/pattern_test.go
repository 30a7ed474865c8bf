package check

import (
	"fmt"
	"strings"
	"testing"
)

func TestHugePatternsAndExpressionsAreRefused(t *testing.T) {
	source := strings.Repeat("(", maxSource+1)
	_, patternErr := compilePattern(source)
	_, jqErr := compileExpression(source)
	for _, err := range []error{patternErr, jqErr} {
		if !strings.Contains(fmt.Sprint(err), "longer than the limit of 64 KiB") {
			t.Errorf("got %v", err)
		}
	}
}
