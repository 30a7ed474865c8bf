package bot

import (
	"context"
	"testing"

	"github.com/driftstat/driftstat/drifttest"
)

// answer stands for your own code. It is called concurrently.
func answer(ctx context.Context, prompt string) (string, error) {
	return "You can return it within 30 days.", nil
}

func TestAnswers(t *testing.T) {
	drifttest.Eval(t, "testdata/suite.yaml", answer)
}
