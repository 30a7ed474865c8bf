package driftstat

import "github.com/driftstat/driftstat/internal/run/settings"

// Options are the command line's flags, and the target and embedder of a
// program's own. The zero value is the default. docs/go.md lists the fields.
type Options = settings.Options
