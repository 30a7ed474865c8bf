package score

import (
	"context"

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/worker"
)

// functionLoader returns a function that loads each of the suite's checks and scores once, however many cases
// have it. That function is not safe for concurrent use.
func functionLoader(ctx context.Context, s *suite.Suite) func(worker.Language, string) (*worker.Function, error) {
	loaded := map[[2]string]*worker.Function{}
	return func(language worker.Language, name string) (_ *worker.Function, err error) {
		key := [2]string{string(language), name}
		if loaded[key] == nil {
			loaded[key], err = provider.LoadFunction(ctx, s, language, name)
		}
		return loaded[key], err
	}
}
