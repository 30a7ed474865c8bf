// Package cache keeps what models have computed, as lists of float32 under a
// hash of the input. It touches only its own files in the folder it is given.
//
// A cache never fails: what it cannot read is a miss, and what it cannot write
// is lost. Processes may share a folder, be killed, or delete it at any time.
//
// On disk a cache is two generations, NAME.db and NAME.old.db. Entries go to the
// first. When that reaches half of the limit it replaces the second, and an entry
// that is read from the second is written to the first again. So what goes is
// what has not been used for a whole generation.
package cache

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	// diskLimit bounds the bytes of both generations, give or take one Put each.
	diskLimit = 1 << 30
	// memoryLimit bounds the bytes of the entries that are also kept in memory.
	memoryLimit = 8 << 20
	// busyPause is how long the disk is left alone after a lock could not be
	// had, so that a suspended process does not slow every call of the others.
	busyPause = time.Minute
)

// A Key is a hash of all that shapes an entry's values.
type Key [sha256.Size]byte

// An Entry's values are shared with the cache, and must not be changed.
type Entry struct {
	Key    Key
	Values []float32
}

// A Cache is safe for concurrent use.
type Cache struct {
	current, previous generation // "" if there is no folder
	limit             int64

	mu          sync.Mutex
	memory      map[Key][]float32
	memoryBytes int
	pausedUntil time.Time
}

// DefaultDir returns $DRIFTSTAT_CACHE, or else driftstat in the user's cache
// folder, or "" if the user has none.
func DefaultDir() string {
	if dir := os.Getenv("DRIFTSTAT_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "driftstat")
}

// New returns the cache of that name in dir, or one in memory alone if dir is "".
// It holds no file open between calls, so it needs no closing.
func New(dir, name string) *Cache {
	c := &Cache{limit: diskLimit, memory: map[Key][]float32{}}
	if dir != "" {
		c.current = generation(filepath.Join(dir, name+".db"))
		c.previous = generation(filepath.Join(dir, name+".old.db"))
	}
	return c
}

// Get returns each key's values, or nil. They must not be changed.
func (c *Cache) Get(keys []Key) [][]float32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	values := make([][]float32, len(keys))
	for i, key := range keys {
		values[i] = c.memory[key]
	}
	c.remember(c.fill(c.current, keys, values))
	c.put(c.fill(c.previous, keys, values))
	return values
}

// Put stores entries. Each call waits for the disk, so give it many at once.
func (c *Cache) Put(entries []Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(entries)
}

// fill looks in g for the values that are nil, and returns those that it found.
func (c *Cache) fill(g generation, keys []Key, values [][]float32) (found []Entry) {
	var missing []int
	for i, v := range values {
		if v == nil {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 || !c.usesDisk() {
		return nil
	}
	err := g.read(func(get func(Key) []float32) {
		for _, i := range missing {
			values[i] = get(keys[i])
			if values[i] != nil {
				found = append(found, Entry{keys[i], values[i]})
			}
		}
	})
	c.pauseIfBusy(err)
	return found
}

func (c *Cache) put(entries []Entry) {
	c.remember(entries)
	if len(entries) == 0 || !c.usesDisk() {
		return
	}
	// A process that has the file open meanwhile just writes to the older generation.
	if info, err := os.Stat(string(c.current)); err == nil && info.Size() >= c.limit/2 {
		_ = os.Rename(string(c.current), string(c.previous))
	}
	err := c.current.write(entries)
	if errors.Is(err, errDamaged) {
		err = c.current.write(entries) // to a new file
	}
	c.pauseIfBusy(err)
}

// remember keeps entries in memory, and starts afresh whenever that is full.
func (c *Cache) remember(entries []Entry) {
	const overhead = 100 // bytes that a map spends on an entry
	for _, e := range entries {
		size := overhead + 4*len(e.Values)
		if c.memoryBytes+size > memoryLimit {
			clear(c.memory)
			c.memoryBytes = 0
		}
		c.memory[e.Key] = e.Values
		c.memoryBytes += size
	}
}

func (c *Cache) usesDisk() bool { return c.current != "" && !time.Now().Before(c.pausedUntil) }

func (c *Cache) pauseIfBusy(err error) {
	if errors.Is(err, errBusy) {
		c.pausedUntil = time.Now().Add(busyPause)
	}
}
