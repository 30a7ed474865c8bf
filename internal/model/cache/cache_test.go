package cache

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"github.com/driftstat/driftstat/internal/testenv"
)

const dimensions = 384

// entries returns the numbered entries from from up to to, the same each time.
func entries(from, to int) (all []Entry) {
	for n := from; n < to; n++ {
		values := slices.Repeat([]float32{float32(n)}, dimensions)
		all = append(all, Entry{sha256.Sum256([]byte(strconv.Itoa(n))), values})
	}
	return all
}

// hits counts the entries that a new process would find. A wrong value fails the test.
func hits(t *testing.T, c *Cache, want []Entry) (n int) {
	t.Helper()
	clear(c.memory)
	var keys []Key
	for _, e := range want {
		keys = append(keys, e.Key)
	}
	for i, values := range c.Get(keys) {
		if values == nil {
			continue
		}
		n++
		if !slices.Equal(values, want[i].Values) {
			t.Fatalf("entry %v has wrong values", want[i].Values[0])
		}
	}
	return n
}

func usage(t *testing.T, dir string) (files int, bytes int64) {
	t.Helper()
	list, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range list {
		info, err := entry.Info()
		if err != nil {
			t.Fatal(err)
		}
		bytes += info.Size()
	}
	return len(list), bytes
}

func TestVectorsTakeLittleMoreThanTheirBytes(t *testing.T) {
	testenv.OnlyInCI(t, "writes 350 MB")
	for _, tt := range []struct{ count, batch int }{{200_000, 2000}, {12_000, 16}} {
		dir := t.TempDir()
		c := New(dir, "v")
		for n := 0; n < tt.count; n += tt.batch {
			c.Put(entries(n, n+tt.batch))
		}
		files, bytes := usage(t, dir)
		ratio := float64(bytes) / float64(tt.count*dimensions*4)
		t.Logf("%d vectors in batches of %d: %d MB in %d file(s), %.2f× their bytes", tt.count, tt.batch, bytes/1e6, files, ratio)
		if ratio > 1.3 || files > 2 || c.memoryBytes > memoryLimit {
			t.Errorf("too much, or too much memory: %d bytes", c.memoryBytes)
		}
		for n := 0; n < tt.count; n += 4000 {
			if got := hits(t, c, entries(n, n+4000)); got != 4000 {
				t.Fatalf("only %d of the 4000 from %d on are there", got, n)
			}
		}
	}
}

func TestFullCacheDropsWhatIsUnusedAndKeepsTheRest(t *testing.T) {
	dir := t.TempDir()
	c := New(dir, "v")
	c.limit = 8 << 20
	used, unused := entries(0, 10), entries(10, 20)
	c.Put(slices.Concat(used, unused))
	for n := 1000; n < 13_000; n += 400 {
		c.Put(entries(n, n+400))
		if hits(t, c, used) != len(used) {
			t.Fatalf("entries in use were lost after %d", n)
		}
		if _, bytes := usage(t, dir); bytes > c.limit+4*growthBytes {
			t.Fatalf("%d bytes after %d", bytes, n)
		}
	}
	if hits(t, c, unused) > 0 || hits(t, c, entries(12_000, 13_000)) != 1000 {
		t.Error("the oldest entries should be gone, and the newest there")
	}
}

func TestDamageCostsOnlyMisses(t *testing.T) {
	all := entries(0, 200)
	sound := New(t.TempDir(), "v")
	sound.Put(all)
	original, err := os.ReadFile(string(sound.current))
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for name, damage := range map[string]func(data []byte, page int) []byte{
		"cut":    func(data []byte, page int) []byte { return data[:page] },
		"zeroed": func(data []byte, page int) []byte { clear(data[page:][:pageBytes]); return data },
		"scrambled": func(data []byte, page int) []byte {
			for i := range 4096 {
				data[page+i] = byte(rng.Uint32())
			}
			return data
		},
	} {
		t.Run(name, func(t *testing.T) {
			for page := 0; page < min(len(original), 20*pageBytes); page += pageBytes {
				c := New(t.TempDir(), "v")
				if err := os.WriteFile(string(c.current), damage(slices.Clone(original), page), 0o666); err != nil {
					t.Fatal(err)
				}
				hits(t, c, all)
				c.Put(all)
				if got := hits(t, c, all); got != len(all) {
					t.Errorf("at byte %d: only %d entries could be stored again", page, got)
				}
			}
		})
	}
}

func TestFolderMayBeDeletedBetweenCalls(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	c := New(dir, "v")
	c.Put(entries(0, 5))
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	c.Put(entries(5, 8))
	if got := hits(t, c, entries(0, 8)); got != 3 {
		t.Errorf("%d hits, want 3", got)
	}
}

func TestHeldLockCostsOneWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(t.TempDir(), "v")
		c.Put(entries(0, 5))
		holder, err := bbolt.Open(string(c.current), 0o600, nil)
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		for range 10 {
			hits(t, c, entries(0, 5))
			c.Put(entries(5, 6))
		}
		if waited := time.Since(start); waited == 0 || waited > lockTimeout {
			t.Errorf("waited %v", waited)
		}
		if err := holder.Close(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(busyPause)
		if hits(t, c, entries(0, 5)) != 5 {
			t.Error("the file was not used again")
		}
	})
}

// TestMain lets the test binary act as another process, which stores entries
// without end and prints how far it has come.
func TestMain(m *testing.M) {
	dir := os.Getenv("CACHE_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	from, _ := strconv.Atoi(os.Args[1])
	for n := from; ; n += 20 {
		// Cache.Put would not say that the lock was busy.
		for New(dir, "v").current.write(entries(n, n+20)) != nil {
			time.Sleep(time.Millisecond)
		}
		fmt.Println(n + 20)
		time.Sleep(rand.N(5 * time.Millisecond))
	}
}

func TestKilledProcessesLoseNothingThatTheyStored(t *testing.T) {
	if testing.Short() {
		t.Skip("starts this binary again, which an emulator cannot")
	}
	dir := t.TempDir()
	stored := make(chan []Entry)
	const processes = 6
	for i := range processes {
		from := i * 1_000_000
		child := exec.CommandContext(t.Context(), os.Args[0], strconv.Itoa(from))
		child.Env = append(os.Environ(), "CACHE_TEST_DIR="+dir)
		out, err := child.StdoutPipe()
		if err := errors.Join(err, child.Start()); err != nil {
			t.Fatal(err)
		}
		go func() {
			reached := from
			for lines := bufio.NewScanner(out); lines.Scan(); {
				reached, _ = strconv.Atoi(lines.Text())
				if reached == from+100 {
					time.AfterFunc(time.Duration(i)*3*time.Millisecond, func() { _ = child.Process.Kill() })
				}
			}
			_ = child.Wait()
			stored <- entries(from, reached)
		}()
	}
	var all []Entry
	for range processes {
		all = append(all, <-stored...)
	}
	if got := hits(t, New(dir, "v"), all); got != len(all) || got < processes*100 {
		t.Errorf("%d of %d entries are there", got, len(all))
	}
}
