package embed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/driftstat/driftstat/internal/model/cache"
	"github.com/driftstat/driftstat/internal/model/encoder"
)

// cacheChunk bounds the work that an interruption loses.
const cacheChunk = 2048

// Cached returns an embedder that asks e for each distinct text once, and keeps
// the vectors under dir by e's fingerprint and a hash of the text. An empty dir
// means $DRIFTSTAT_CACHE, or else driftstat in [os.UserCacheDir].
//
// The vectors take about 1 GiB at most; those unused for longest go first.
// Processes may share dir, and it may be deleted at any time. Damaged entries
// are embedded again. If dir cannot be written, or e has no fingerprint, a
// bounded number of vectors is kept in memory instead.
func Cached(e Embedder, dir string) Embedder {
	identity := e.Identity()
	fingerprint := identity.Fingerprint
	if fingerprint == "" {
		dir = ""
	} else if dir == "" {
		dir = cache.DefaultDir()
	}
	// A vector that was rounded otherwise could put a sample on the other side of
	// a threshold, and the verdict would then depend on what the cache holds.
	if identity.Provider == localProvider {
		fingerprint += " " + encoder.Arithmetic()
	}
	return &cached{Embedder: e, fingerprint: fingerprint, store: cache.New(dir, "vectors"), claims: map[string]*claim{}}
}

type cached struct {
	Embedder
	fingerprint string
	store       *cache.Cache

	mu     sync.Mutex
	claims map[string]*claim // by text
}

// A claim is one call's promise to find a text's vector. Other calls wait for
// it, but only while they owe nothing themselves, so there is no deadlock.
type claim struct {
	text string
	done chan struct{}
	// These are read-only once done. err is a fault of the text itself. Both
	// are nil if the call as a whole failed.
	vector []float32
	err    error
}

func (c *cached) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	var pending []string
	settled := map[string]*claim{}
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			return nil, errBlankText
		}
		if _, seen := settled[text]; !seen {
			settled[text] = nil
			pending = append(pending, text)
		}
	}
	for len(pending) > 0 {
		claims, err := c.resolve(ctx, pending)
		if err != nil {
			return nil, err
		}
		pending = nil
		for _, cl := range claims {
			select {
			case <-cl.done:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
			settled[cl.text] = cl
			// Another call's fault, such as its cancellation, is not ours.
			if cl.vector == nil && cl.err == nil {
				pending = append(pending, cl.text)
			}
		}
	}
	vectors := make([][]float32, len(texts))
	errs := make([]error, len(texts))
	for i, text := range texts {
		vectors[i] = slices.Clone(settled[text].vector)
		errs[i] = settled[text].err
	}
	return vectorsOrPartialError(vectors, errs)
}

// resolve returns a claim for each text: its own, settled, or another call's.
func (c *cached) resolve(ctx context.Context, texts []string) ([]*claim, error) {
	var all []*claim
	for chunk := range slices.Chunk(texts, cacheChunk) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// Claim before looking, or a vector saved in between would be missed.
		claims, owed := c.claim(chunk)
		if err := c.fulfil(ctx, owed); err != nil {
			return nil, err
		}
		all = append(all, claims...)
	}
	return all, nil
}

// claim returns a claim for each text, and those of them that are new.
func (c *cached) claim(texts []string) (all, owed []*claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, text := range texts {
		cl := c.claims[text]
		if cl == nil {
			cl = &claim{text: text, done: make(chan struct{})}
			c.claims[text] = cl
			owed = append(owed, cl)
		}
		all = append(all, cl)
	}
	return all, owed
}

// fulfil finds the claims' vectors in the store or embeds them. Whatever
// happens, it settles every claim.
func (c *cached) fulfil(ctx context.Context, claims []*claim) error {
	defer c.settle(claims)
	keys := make([]cache.Key, len(claims))
	for i, cl := range claims {
		keys[i] = c.key(cl.text)
	}
	var missing []*claim
	var texts []string
	for i, vector := range c.store.Get(keys) {
		claims[i].vector = vector
		if vector == nil {
			missing = append(missing, claims[i])
			texts = append(texts, claims[i].text)
		}
	}
	if len(missing) == 0 {
		return nil
	}

	vectors, errs, err := embedChecked(ctx, c.Embedder, texts)
	if err != nil {
		return err
	}
	var entries []cache.Entry
	for i, cl := range missing {
		cl.err = errs[i]
		if cl.err == nil {
			cl.vector = vectors[i]
			entries = append(entries, cache.Entry{Key: c.key(cl.text), Values: cl.vector})
		}
	}
	c.store.Put(entries)
	return nil
}

func (c *cached) settle(claims []*claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cl := range claims {
		delete(c.claims, cl.text)
		close(cl.done)
	}
}

func (c *cached) key(text string) cache.Key {
	return sha256.Sum256(fmt.Appendf(nil, "%q%s", c.fingerprint, text))
}

// embedChecked returns a sound vector or an error for each text, or else the
// error of the whole call.
func embedChecked(ctx context.Context, e Embedder, texts []string) ([][]float32, []error, error) {
	vectors, err := e.Embed(ctx, texts)
	errs := make([]error, len(texts))
	if partial, ok := errors.AsType[*PartialError](err); ok && len(partial.Errs) == len(texts) {
		vectors, errs = partial.Vectors, partial.Errs
	} else if err != nil {
		return nil, nil, err
	}
	if len(vectors) != len(texts) {
		return nil, nil, fmt.Errorf("the embedder returned %d vectors for %d texts", len(vectors), len(texts))
	}
	for i, v := range vectors {
		// A copy, so that the vector stays the same bit for bit.
		if err := normalize(slices.Clone(v)); err != nil && errs[i] == nil {
			return nil, nil, err
		}
	}
	return vectors, errs, nil
}
