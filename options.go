package driftstat

import (
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/result"
)

// Options are the command line's flags, and the target and embedder of a
// program's own. The zero value is the default.
type Options = settings.Options

// Assumptions are what [Plan] supposes and asks.
type Assumptions = result.Assumptions
