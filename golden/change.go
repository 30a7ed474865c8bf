package golden

import "github.com/driftstat/driftstat/embed"

// UseEmbedder makes it the baseline's embedder, and forgets what another one measured.
func (b *Baseline) UseEmbedder(identity embed.Identity) {
	other := identity.Fingerprint != b.Embedder.Fingerprint
	b.useEmbedder(identity)
	if other {
		b.poolTasks()
	}
}

// CopyThresholds gives the named case the thresholds and the trajectory that it has in another baseline, and no others.
func (b *Baseline) CopyThresholds(name string, from *Baseline) {
	copyEntry(b.Cases, from.Cases, name)
	copyEntry(b.Contradictions, from.Contradictions, name)
	copyEntry(b.Trajectories, from.Trajectories, name)
}

func copyEntry[Entry any](to, from map[string]*Entry, name string) {
	delete(to, name)
	if from[name] != nil {
		to[name] = from[name]
	}
}
